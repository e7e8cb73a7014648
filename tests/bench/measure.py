"""Runs one process and says what it cost."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median
from typing import IO

Argv = Sequence[str | Path]


class Failure(Exception):
    """A tool is missing, failed or gave a wrong answer. The message says which."""


@dataclass(frozen=True)
class Command:
    argv: Argv
    env: dict[str, str] | None = None
    piped_from: Path | None = None  # fed by `cat`, whose own cost is not counted


@dataclass(frozen=True)
class Seconds:
    cpu: float  # user plus system, of all threads
    wall: float


def timed(command: Command, stdout: IO[bytes] | int = subprocess.DEVNULL) -> Seconds:
    with ExitStack() as stack:
        stderr = stack.enter_context(tempfile.TemporaryFile())
        stdin: IO[bytes] | int | None = subprocess.DEVNULL
        if command.piped_from:
            cat = subprocess.Popen(["cat", command.piped_from], stdout=subprocess.PIPE)
            stdin = stack.enter_context(cat).stdout
        start = time.perf_counter()
        child = subprocess.Popen(
            command.argv, env=command.env, stdin=stdin, stdout=stdout, stderr=stderr
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            stderr.seek(0)
            cause = stderr.readline(200).decode(errors="replace").strip()
            raise Failure(f"exit status {child.returncode}: {cause}")
    return Seconds(usage.ru_utime + usage.ru_stime, wall)


def in_rounds(commands: Sequence[Command], runs: int) -> list[list[Seconds]]:
    """Each command's times. They take turns, after a round that warms their files."""
    rounds = [[timed(command) for command in commands] for _ in range(runs + 1)]
    return [list(times) for times in zip(*rounds[1:], strict=True)]


def cpu_ratio(times: list[Seconds], baseline: list[Seconds]) -> float:
    """Machines drift, so a run is compared with the baseline's run of the same round."""
    return median(it.cpu / base.cpu for it, base in zip(times, baseline, strict=True))


def instructions(argv: Argv) -> int:
    """As cachegrind counts them, which leaves out the kernel's."""
    with tempfile.NamedTemporaryFile() as counts:
        tool = ["--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts.name}"]
        timed(Command(["valgrind", *tool, *argv]))
        if not (total := re.search(rb"^summary: (\d+)", Path(counts.name).read_bytes(), re.M)):
            raise Failure("cachegrind gave no count")
        return int(total[1])


def output(command: Command) -> bytes:
    with tempfile.TemporaryFile() as stdout:
        timed(command, stdout)
        stdout.seek(0)
        return stdout.read()


def output_and_peak(command: Command) -> tuple[bytes, int | None]:
    """The output, and the peak resident size in KiB where GNU time is installed.

    A child's `ru_maxrss` starts from the size of the process that forked it, and Python is far
    larger than ctxtrace. GNU time forks the command from a process of about 1 MiB.
    """
    if not (program := gnu_time()):
        return output(command), None
    with tempfile.NamedTemporaryFile() as peak:
        argv = [program, "-f", "%M", "-o", peak.name, *command.argv]
        return output(replace(command, argv=argv)), int(peak.read())


@cache
def gnu_time() -> str | None:
    found = filter(None, map(shutil.which, ["time", "gtime"]))
    return next((path for path in found if "GNU" in (probe(path, "--version") or "")), None)


def probe(*argv: str | Path) -> str | None:
    """The first line that a command prints, or None if it is missing or fails."""
    try:
        return output(Command(argv)).decode(errors="replace").partition("\n")[0]
    except (OSError, Failure):
        return None
