"""Runs a command whose Codex gets one scripted reply, and prints the input tokens billed."""

import subprocess
import sys
import tempfile
from pathlib import Path

import model

with tempfile.TemporaryDirectory() as home, model.playing([model.say("Hi.")], Path(home)) as played:
    env, ledger = played
    subprocess.run(sys.argv[1:], env=env, stdout=sys.stderr, timeout=100, check=True)
    print(model.billed(ledger)["input_tokens"])
