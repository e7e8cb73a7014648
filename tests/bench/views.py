"""What ctxtrace's other outputs cost beside its default one, and what a record costs."""

from pathlib import Path

import inputs
from inputs import Input
from measure import Command, Failure, cpu_ratio, in_rounds, instructions, output, output_and_peak
from table import markdown, mebibytes

VIEWS = ["--by request", "--by item", "--by thread", "--group origin,path", "report"]
THREADS = 17


def one_job(ctxtrace: str, *arguments: str | Path) -> Command:
    return Command([ctxtrace, *arguments, "--jobs", "1"])


def beside_default(ctxtrace: str, sources: list[Input], runs: int) -> str:
    def row(source: Input) -> list[str]:
        commands = [one_job(ctxtrace, *view.split(), source.path) for view in VIEWS]
        default, *others = in_rounds([one_job(ctxtrace, source.path), *commands], runs)
        peaks = [mebibytes(output_and_peak(command)[1]) for command in commands]
        cells = zip(others, peaks, strict=True)
        return [source.name, *(f"{cpu_ratio(times, default):.2f}{peak}" for times, peak in cells)]

    head = ["Input", *(f"`{view}`" for view in VIEWS)]
    caption = "CPU time as a multiple of the default output's; then peak memory."
    return markdown(head, [row(source) for source in sources], caption)


def with_sessions(ctxtrace: str, seed: int, runs: int) -> str:
    orders = ["in-order", "interleaved", "unmatched"]

    def row(turns: int) -> list[str]:
        path = inputs.sessions(THREADS, turns, seed)
        folder = path / "sessions"
        commands = [one_job(ctxtrace, "--sessions", folder, path / order) for order in orders]
        matched = [output(command).count(b'"usage_basis":"requests"') for command in commands]
        if matched != [turns, turns, 0]:
            raise Failure(f"--sessions matched {matched} of the {turns} Turns in {path}")
        reading, *others = in_rounds([one_job(ctxtrace, folder), *commands], runs)
        return [f"{turns:,}", *(f"{cpu_ratio(times, reading):.2f}" for times in others)]

    caption = f"`--sessions`: CPU time as a multiple of reading the {THREADS} threads' folder."
    return markdown(["Turns", *orders], [row(THREADS * each) for each in (120, 1200)], caption)


def per_record(ctxtrace: str, sources: list[Input]) -> str:
    def row(source: Input) -> list[str]:
        records = source.path.read_bytes().count(b"\n")
        size, count = source.path.stat().st_size, instructions(one_job(ctxtrace, source.path).argv)
        return [source.name, f"{size // records:,}", f"{count // records:,}"]

    caption = "For each record, in the default output."
    return markdown(["Input", "Bytes", "Instructions"], [row(it) for it in sources], caption)
