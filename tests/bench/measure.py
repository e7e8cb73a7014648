"""Runs one process and says what it cost."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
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
