"""What the benchmark reads: generated on first use, then kept."""

import json
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from generator import MB, write_rollout

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "target/bench"
RECORDED_TURNS = ROOT / "tests/fixtures/recordings/0.177.3/sdk-two-calls/turns.jsonl"
FOLDER_FILES = 100

Json = dict[str, Any]


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    truth: Json | None = None  # the generator's totals for one file; None for a user's own
    files: int = 1
    piped: bool = False


def rollout(profile: str, mb: float, seed: int) -> Input:
    path = CACHE / f"{profile}-{mb:g}mb-seed{seed}.jsonl"
    # Written last, so that an interrupted run leaves nothing that looks finished.
    truth = path.with_suffix(".json")
    if not (path.exists() and truth.exists()):
        print(f"generating {path.name}", file=sys.stderr)
        truth.unlink(missing_ok=True)
        with path.open("wb", buffering=MB) as out:
            totals = write_rollout(out, profile, int(mb * MB), seed)
        truth.write_text(json.dumps(asdict(totals)))
    return Input(f"`{profile}`", path, json.loads(truth.read_text()))


def folder(mb: float, seed: int, compressed: bool) -> Input:
    """Copies of one `tools` rollout, about `mb` in all before compression."""
    one = rollout("tools", mb / FOLDER_FILES, seed)
    kind, suffix = ("zstd", ".jsonl.zst") if compressed else ("plain", ".jsonl")
    path = CACHE / f"{kind}-folder-{mb:g}mb-seed{seed}"
    if not path.exists():
        content = one.path.read_bytes()
        if compressed:
            content = subprocess.check_output(["zstd", "-3", "-c"], input=content)
        unfinished = CACHE / "unfinished-folder"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        for number in range(FOLDER_FILES):
            (unfinished / f"rollout-{number:03}{suffix}").write_bytes(content)
        unfinished.rename(path)
    return Input(kind, path, one.truth, files=FOLDER_FILES)


def small_turn() -> Path:
    path = CACHE / "turn.json"
    path.write_bytes(RECORDED_TURNS.read_bytes().splitlines(keepends=True)[0])
    return path
