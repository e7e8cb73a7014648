"""Time ctxtrace beside `wc -l` and its peers, and print Markdown tables.

Inputs are generated from a seed under target/bench/ and kept; they take about 25 times --mb.
The run fails if ctxtrace's totals differ from the generator's.
"""

import argparse
import platform
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import inputs
import machine
import peers
import views
import wall
from generator import PROFILES
from measure import Failure, probe
from table import Table

# Under cachegrind, a program runs some twenty times slower.
COUNTED_MB = 10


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


def report(args: argparse.Namespace) -> Iterator[str]:
    ctxtrace, mb, seed, runs = str(args.binary), args.mb, args.seed, args.runs
    inputs.CACHE.mkdir(parents=True, exist_ok=True)
    profiles = {name: inputs.rollout(name, mb, seed) for name in PROFILES}
    tools, events = profiles["tools"], profiles["events"]
    files = [inputs.Input(f"`{path.name}`", path) for path in args.files]
    written_by_codex = [inputs.recordings(mb), *files]

    table = Table(ctxtrace, find_peers(args.binary, args.no_slow_peers), runs)
    for source in [
        *profiles.values(),
        replace(inputs.rollout("tools", 10 * mb, seed), name="`tools`, ten times the size"),
        replace(tools, name="`tools`, through a pipe", piped=True),
        *written_by_codex,
    ]:
        table.measure(source)
    yield str(table)

    sources = [tools, events, *written_by_codex]
    yield views.beside_default(ctxtrace, [*sources, inputs.turns(500 * mb)], runs)
    yield views.with_sessions(ctxtrace, seed, runs)

    small = [inputs.rollout("tools", mb / inputs.FOLDER_FILES, seed)]
    if shutil.which("zstd"):
        sources += [inputs.compressed(source) for source in [tools, events, *files]]
        small.append(inputs.compressed(small[0]))
    else:
        table.notes.append("zstd files: needs the zstd command")
    yield wall.two_jobs(ctxtrace, [*sources, *map(inputs.folder, small)], runs)

    if shutil.which("valgrind"):
        counted = [inputs.rollout(it, COUNTED_MB, seed) for it in ["tools", "events", "commands"]]
        yield views.per_record(ctxtrace, [*counted, inputs.recordings(COUNTED_MB), *files])
    else:
        table.notes.append("Instructions: needs valgrind")

    versions = [
        probe(ctxtrace, "--version"),
        probe("wc", "--version") or "the system's wc",
        *(peer.version for peer in table.peers.values() if isinstance(peer, peers.Peer)),
        f"Python {platform.python_version()}",
    ]
    for note in [
        *table.notes,
        wall.start_up(ctxtrace, inputs.small_turn()),
        f"Machine: {machine.describe()}",
        f"Versions: {'; '.join(filter(None, versions))}",
    ]:
        yield f"- {note}"


if __name__ == "__main__":
    try:
        for part in report(parse_arguments()):
            print(part, flush=True)
    except (Failure, OSError) as failure:
        sys.exit(f"bench: {failure}")
    finally:
        # It holds a link to the last input, which may be the user's own.
        shutil.rmtree(peers.CCUSAGE_HOME, ignore_errors=True)
