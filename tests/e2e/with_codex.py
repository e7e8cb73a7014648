"""What the tests that start the real `codex` themselves have in common."""

import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

import model

CODEX = Path(__file__).resolve().parents[2] / "examples/ticket-runner/node_modules/.bin/codex"


class WithCodex(unittest.TestCase):
    """Each test has a new home folder, and a model that answers every prompt with one request."""

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env, self.ledger = self.enterContext(model.playing([model.say("Yes.")] * 9, self.home))

    def run_at_home(self, command: Sequence[str | Path], *, check: bool, stdin: str = "") -> str:
        """Returns the command's stderr."""
        return subprocess.run(
            command,
            input=stdin,
            cwd=self.home,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=100,
            check=check,
        ).stderr
