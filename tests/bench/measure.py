"""Runs a program and reports what it cost."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

# No setting of the person who runs this may reach the program. `UTC0` needs no zone database.
ENVIRONMENT = {"PATH": os.defpath, "TZ": "UTC0", "HOME": "/nonexistent"}


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    env: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None

    def under(self, *launcher: str | Path) -> "Command":
        return replace(self, argv=[*launcher, *self.argv])

    def output(self) -> bytes:
        return subprocess.check_output(
            self.argv, env=ENVIRONMENT | self.env, cwd=self.folder, stdin=subprocess.DEVNULL
        )

    def cpu_seconds(self) -> float:
        """Returns the user and system time of all its threads."""
        child = subprocess.Popen(
            self.argv,
            env=ENVIRONMENT | self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise subprocess.CalledProcessError(child.returncode, self.argv)
        return usage.ru_utime + usage.ru_stime

    def peak_mebibytes(self) -> float:
        """Asks GNU time, because a child's own figure starts at the size of this large process."""
        with tempfile.NamedTemporaryFile() as peak:
            self.under("time", "-f", "%M", "-o", peak.name).output()
            return int(peak.read()) / 1024

    def instructions(self) -> int:
        """Returns cachegrind's count, which leaves out the operating system's."""
        with tempfile.TemporaryDirectory() as scratch:
            counts = Path(scratch, "counts")
            files = [f"--cachegrind-out-file={counts}", f"--log-file={scratch}/log"]
            self.under("valgrind", "--tool=cachegrind", "--cache-sim=no", *files).output()
            return int(re.findall(rb"^summary: (\d+)", counts.read_bytes(), re.MULTILINE)[0])


@dataclass(frozen=True)
class Timing:
    milliseconds: float
    # The CPU time as a multiple of the first command's.
    ratio: float


def compare(commands: Sequence[Command], rounds: int) -> list[Timing]:
    """Times the commands in turns, after one round that warms their files.

    A machine's speed drifts, so each ratio is taken within a round. Both figures are medians.
    """
    times = [[command.cpu_seconds() for command in commands] for _ in range(rounds + 1)][1:]
    return [
        Timing(1000 * median(row[at] for row in times), median(row[at] / row[0] for row in times))
        for at in range(len(commands))
    ]
