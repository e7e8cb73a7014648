"""What a large sessions folder adds to each of the wrapper's lines. Needs the `zstd` command.

Usage: python3 tests/bench/finish.py BINARY
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

RECORDING = Path(__file__).resolve().parents[1] / "fixtures/delegation/app-server"
RECORDED = datetime(2026, 12, 26, 6, tzinfo=timezone.utc)
TURNS = 4
ROUNDS = 21
OLDER_ROLLOUTS = 50_000


def add_older_rollouts(home: Path) -> None:
    """One for every twenty minutes. A fifth of them are archived."""
    for number in range(1, OLDER_ROLLOUTS + 1):
        born = RECORDED - timedelta(minutes=20 * number)
        digits = f"{int(born.timestamp() * 1000):012x}"
        thread = f"{digits[:8]}-{digits[8:]}-7000-8000-{number:012x}"
        folder = home / (f"sessions/{born:%Y/%m/%d}" if number % 5 else "archived_sessions")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"rollout-{born:%Y-%m-%dT%H-%M-%S}-{thread}.jsonl").touch()
    past = (RECORDED - timedelta(days=1)).timestamp()
    os.utime(home / "archived_sessions", (past, past))


def milliseconds_per_turn(binary: Path, home: Path) -> float:
    server = ["sh", "-c", "cat ../stream", "codex", "app-server"]
    command = [str(binary), "run", "--sessions", "sessions", "--workspace", ".", "--", *server]
    started = time.perf_counter()
    subprocess.run(command, cwd=home, input=b"", stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - started) * 1000 / TURNS


def main(binary: Path, scratch: Path) -> None:
    stream = RECORDING / "stream.jsonl.zst"
    subprocess.run(["zstd", "-dq", stream, "-o", scratch / "stream"], check=True)
    homes = [scratch / "small", scratch / "large"]
    for home in homes:
        day = home / f"sessions/{RECORDED:%Y/%m/%d}"
        day.mkdir(parents=True)
        for rollout in RECORDING.glob("rollout-*"):
            shutil.copyfile(rollout, day / rollout.name)
    add_older_rollouts(homes[1])
    rounds = [[milliseconds_per_turn(binary, home) for home in homes] for _ in range(ROUNDS)]
    for home, times in zip(homes, zip(*rounds, strict=True), strict=True):
        print(f"{home.name}: {statistics.median(times):.1f} ms a turn")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
