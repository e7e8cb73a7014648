"""Time ctxtrace beside `wc -l` and its peers, and print a Markdown table.

Inputs are generated from a seed under target/bench/ and kept; they take about 16 times --mb.
The run fails if ctxtrace's totals differ from the generator's.
"""

import argparse
import platform
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import inputs
import machine
import peers
import wall
from generator import PROFILES
from measure import Failure, probe
from table import Table


def positive(text: str) -> int:
    if int(text) <= 0:
        raise ValueError(text)
    return int(text)


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"not a file: {text}")
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("files", nargs="*", type=existing_file, metavar="FILE", help="further rollouts to time")
    option("--mb", type=positive, default=200, help="size of each input (default: %(default)s)")
    option("--runs", type=positive, default=9, help="timed rounds (default: %(default)s)")
    option("--seed", type=int, default=1, help="for the generator (default: %(default)s)")
    option(
        "--binary",
        type=existing_file,
        default=str(inputs.ROOT / "target/release/ctxtrace"),
        help="ctxtrace, with examples/serde_reader beside it (default: the release build)",
    )
    option("--no-slow-peers", action="store_true", help="leave out jq and ccusage")
    return parser.parse_args()


def find_peers(ctxtrace: Path, no_slow_peers: bool) -> dict[str, peers.Peer | Failure]:
    def find(finder: Callable[[], peers.Peer]) -> peers.Peer | Failure:
        try:
            return finder()
        except Failure as why:
            return why

    left_out = Failure("left out by `--no-slow-peers`")
    return {
        "jq": left_out if no_slow_peers else find(peers.jq),
        "serde reader": find(lambda: peers.serde_reader(ctxtrace)),
        "ccusage": left_out if no_slow_peers else find(peers.ccusage),
    }


def rows(mb: int, seed: int, files: list[Path]) -> list[inputs.Input]:
    profiles = {name: inputs.rollout(name, mb, seed) for name in PROFILES}
    return [
        *profiles.values(),
        replace(inputs.rollout("tools", 10 * mb, seed), name="`tools`, ten times the size"),
        replace(profiles["tools"], name="`tools`, through a pipe", piped=True),
        *(inputs.Input(f"`{path.name}`", path) for path in files),
    ]


def report(args: argparse.Namespace) -> str:
    ctxtrace = str(args.binary)
    inputs.CACHE.mkdir(parents=True, exist_ok=True)
    table = Table(ctxtrace, find_peers(args.binary, args.no_slow_peers), args.runs)
    for source in rows(args.mb, args.seed, args.files):
        table.measure(source)

    def speed_up(compressed: bool) -> str:
        return wall.speed_up(ctxtrace, inputs.folder(args.mb, args.seed, compressed), args.runs)

    versions = [
        probe(ctxtrace, "--version"),
        probe("wc", "--version") or "the system's wc",
        *(peer.version for peer in table.peers.values() if isinstance(peer, peers.Peer)),
        f"Python {platform.python_version()}",
    ]
    table.notes += [
        wall.start_up(ctxtrace, inputs.small_turn()),
        speed_up(compressed=False),
        speed_up(compressed=True) if shutil.which("zstd") else "zstd files: needs the zstd command",
        f"Machine: {machine.describe()}",
        f"Versions: {'; '.join(filter(None, versions))}",
    ]
    return str(table)


if __name__ == "__main__":
    try:
        print(report(parse_arguments()))
    except (Failure, OSError) as failure:
        sys.exit(f"bench: {failure}")
    finally:
        # It holds a link to the last input, which may be the user's own.
        shutil.rmtree(peers.CCUSAGE_HOME, ignore_errors=True)
