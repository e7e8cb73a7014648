"""Time ctxtrace beside its peers and in large Codex homes, and print Markdown tables.

It needs Linux, GNU time and npm. It fails if an answer that can be checked is wrong.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import inputs
import peers
from generator import MB, PROFILES, Totals
from measure import Command, compare

ROUNDS = 11
LARGE_HOME = 50_000


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row("---", *["---:"] * (len(cells) - 1))


def require(condition: bool, what: str) -> None:
    if not condition:
        sys.exit(f"bench: {what}")


def ctxtrace_tokens(printed: bytes) -> int:
    usages = filter(None, (json.loads(line)["usage"] for line in printed.splitlines()))
    return sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages)


def time_with_peers(binary: Path, rollout: Path, truth: Totals | None, scratch: Path) -> None:
    """Only a generated rollout has a `truth`. On others the tools differ over repeated records."""
    tools = [
        (Command([binary, rollout]), ctxtrace_tokens),
        (peers.serde_reader(binary, rollout), peers.serde_reader_tokens),
        (peers.ccusage(rollout, scratch / "ccusage"), peers.ccusage_tokens),
    ]
    for command, read_tokens in tools:
        tokens = read_tokens(command.output())
        is_right = tokens == truth.usage.total_tokens if truth else tokens > 0
        require(is_right, f"{command.argv} counted {tokens:,} tokens")
    commands = [command for command, _ in tools]
    own, *others = compare(commands, ROUNDS)
    times = [f"{own.milliseconds:.0f} ms", *(f"{other.ratio:.1f} times" for other in others)]
    peaks = [command.peak_mebibytes() for command in commands]
    cells = [f"{time}, {peak:.1f} MiB" for time, peak in zip(times, peaks, strict=True)]
    print_row(f"`{rollout.name}`", f"{rollout.stat().st_size / MB:.0f}", *cells)


def time_rollouts(binary: Path, files: list[Path], megabytes: int, scratch: Path) -> None:
    print_heading("Input", "MB", "ctxtrace", "serde reader", "ccusage")
    inputs.join_recordings(scratch / "recordings", megabytes)
    for rollout in [scratch / "recordings", *files]:
        time_with_peers(binary, rollout, None, scratch)
    for profile in PROFILES:
        truth = inputs.generate(scratch / profile, profile, megabytes)
        time_with_peers(binary, scratch / profile, truth, scratch)
        (scratch / profile).unlink()


def time_pair(name: str, baseline: Command, command: Command) -> None:
    base, timing = compare([baseline, command], ROUNDS)
    times = [f"{it.milliseconds:.1f} ms" for it in (timing, base)]
    print_row(name, *times, f"{timing.ratio:.2f}")


def time_homes(binary: Path, scratch: Path) -> None:
    print_heading("Command, and its baseline", "CPU", "Baseline", "Ratio")
    year = scratch / "year"
    inputs.write_year(year)
    since = ["--since", f"{inputs.LAST_DAY:%Y-%m-%d}"]
    every_day = Command([binary, "--group", "day", year]).output().splitlines()
    last_day = Command([binary, "--group", "day", *since, year]).output().splitlines()
    require(len(every_day) == 365, "the year's home has another number of days")
    require(len(last_day) == 1 and last_day[0] in every_day, "--since changes the last day's sums")
    whole, last = (Command([binary, "report", *flags, year]) for flags in ([], since))
    time_pair("`report --since` on one day, and on the year", whole, last)

    homes = [scratch / "small", scratch / "large"]
    inputs.write_home_of_call(homes[0], 1)
    inputs.write_home_of_call(homes[1], LARGE_HOME)
    events = inputs.CALL / "exec.jsonl"
    thread = json.loads(events.read_text().splitlines()[0])["thread_id"]
    for name, arguments in [
        ("One exec call", [events]),
        ("`report TASK_ID`", ["report", thread]),
        ("`now THREAD_ID`", ["now", thread]),
        ("`now`", ["now"]),
    ]:
        small, large = (Command([binary, *arguments], {"CODEX_HOME": str(it)}) for it in homes)
        # Only the rollout names the model.
        require(b"gpt-" in large.output(), f"{name} did not find its rollout")
        time_pair(f"{name} among {LARGE_HOME:,} rollouts, and with one", small, large)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="ctxtrace, with examples/serde_reader beside it")
    parser.add_argument("files", nargs="*", type=Path, help="further rollouts to time")
    parser.add_argument("--mb", type=int, default=100, help="each input's size (default: 100)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        time_rollouts(args.binary.resolve(), args.files, args.mb, Path(scratch))
        time_homes(args.binary.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
