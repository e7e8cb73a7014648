"""The two figures that are about waiting rather than work: start-up, and reading in parallel."""

import json
from pathlib import Path
from statistics import median

from check import check_ctxtrace, totals_of_calls
from generator import MB
from inputs import Input
from measure import Command, Failure, output, timed

START_UP_RUNS = 101


def start_up(ctxtrace: str, turn: Path) -> str:
    command = Command([ctxtrace, turn])
    expected = json.loads(turn.read_bytes())["usage"]["input_tokens"]
    if totals_of_calls(output(command))["input_tokens"] != expected:
        raise Failure(f"ctxtrace is wrong on {turn}")
    seconds = median(timed(command).wall for _ in range(START_UP_RUNS))
    return f"A Turn of {turn.stat().st_size:,} bytes, start to exit: {seconds * 1000:.2f} ms"


def speed_up(ctxtrace: str, folder: Input, runs: int) -> str:
    commands = [Command([ctxtrace, *jobs, folder.path]) for jobs in (["--jobs", "1"], [])]
    for command in commands:
        check_ctxtrace(folder, output(command))
    rounds = [[timed(command).wall for command in commands] for _ in range(runs)]
    ratio = median(serial / parallel for serial, parallel in rounds)
    seconds = median(parallel for _, parallel in rounds)
    size = sum(path.stat().st_size for path in folder.path.iterdir())
    return (
        f"A folder of {folder.files} {folder.name} files ({size / MB:,.0f} MB): "
        f"{seconds * 1000:.0f} ms, {ratio:.2f} times the wall speed of `--jobs 1`"
    )
