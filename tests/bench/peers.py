"""The tools that a user might pick instead: how to run each, and how to read its answer."""

import json
import shutil
import subprocess
from pathlib import Path

from inputs import ROOT
from measure import Command

CCUSAGE = "ccusage@20.0.24"


def serde_reader(ctxtrace: Path, rollout: Path) -> Command:
    return Command([ctxtrace.parent / "examples/serde_reader", rollout])


def serde_reader_tokens(printed: bytes) -> int:
    turns = map(json.loads, printed.splitlines())
    return sum(turn["input_tokens"] + turn["output_tokens"] for turn in turns)


def ccusage(rollout: Path, home: Path) -> Command:
    """Copies the rollout to `home`, because ccusage reads only Codex homes. It gets no network."""
    (home / "sessions").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(rollout, home / "sessions/rollout-bench.jsonl")
    argv = ["unshare", "-rn", str(install_ccusage()), "codex", "session", "--json", "--offline"]
    return Command(argv, {"HOME": str(home), "CODEX_HOME": str(home)})


def ccusage_tokens(printed: bytes) -> int:
    return int(json.loads(printed)["totals"]["totalTokens"])


def install_ccusage() -> Path:
    """Returns the native program inside the package, so that node's start-up is not timed."""
    prefix = ROOT / "target/tools" / CCUSAGE
    native = "node_modules/@ccusage/*/bin/ccusage"
    if not any(prefix.glob(native)):
        quiet = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        subprocess.run(["npm", "install", "--prefix", str(prefix), *quiet, CCUSAGE], check=True)
    program = next(prefix.glob(native))
    program.chmod(0o755)
    return program
