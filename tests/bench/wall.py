"""The figures that are about waiting rather than work: start-up, and reading in parallel."""

import json
from pathlib import Path
from statistics import median

from check import check_ctxtrace, totals_of_calls
from inputs import Input
from measure import Command, Failure, cpu_ratio, in_rounds, output, output_and_peak, timed
from table import markdown, mebibytes

START_UP_RUNS = 101


def start_up(ctxtrace: str, turn: Path) -> str:
    command = Command([ctxtrace, turn])
    expected = json.loads(turn.read_bytes())["usage"]["input_tokens"]
    if totals_of_calls(output(command))["input_tokens"] != expected:
        raise Failure(f"ctxtrace is wrong on {turn}")
    seconds = median(timed(command).wall for _ in range(START_UP_RUNS))
    return f"A Turn of {turn.stat().st_size:,} bytes, start to exit: {seconds * 1000:.2f} ms"


def two_jobs(ctxtrace: str, sources: list[Input], runs: int) -> str:
    def row(source: Input) -> list[str]:
        commands = [Command([ctxtrace, "--jobs", jobs, source.path]) for jobs in "12"]
        printed, peak = output_and_peak(commands[1])
        check_ctxtrace(source, printed)
        if printed != output(commands[0]):
            raise Failure(f"the output for {source.path} depends on --jobs")
        one, two = in_rounds(commands, runs)
        speed = median(a.wall / b.wall for a, b in zip(one, two, strict=True))
        walls = [f"{median(it.wall for it in times) * 1000:.0f} ms" for times in (one, two)]
        return [source.name, *walls, f"{speed:.2f}", f"{cpu_ratio(two, one):.2f}{mebibytes(peak)}"]

    head = ["Input", "One job", "Two jobs", "Speed", "CPU"]
    caption = "Wall time; then the speed and the CPU time of two jobs as multiples of one's."
    return markdown(head, [row(source) for source in sources], caption)
