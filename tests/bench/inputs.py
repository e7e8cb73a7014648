"""What the benchmark reads: generated on first use, then kept."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from generator import MB, write_rollout, write_sessions

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "target/bench"
RECORDINGS = ROOT / "tests/fixtures/recordings/0.177.3"
RECORDED_TURNS = RECORDINGS / "sdk-two-calls/turns.jsonl"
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


def kept(name: str, make: Callable[[Path], object]) -> Path:
    """A file or folder that gets its name only once it is whole."""
    path = CACHE / name
    if not path.exists():
        print(f"generating {name}", file=sys.stderr)
        unfinished = CACHE / f"unfinished-{name}"
        shutil.rmtree(unfinished, ignore_errors=True)
        make(unfinished)
        unfinished.rename(path)
    return path


def recordings(mb: float) -> Input:
    """What Codex itself wrote, joined, and repeated to about `mb`."""
    once = b"".join(path.read_bytes() for path in sorted(RECORDINGS.rglob("rollout-*.jsonl")))
    times = max(1, round(mb * MB / len(once)))
    path = kept(f"recordings-{mb:g}mb.jsonl", lambda path: path.write_bytes(once * times))
    return Input("`recordings`", path)


def compressed(source: Input) -> Input:
    """At Codex's level."""

    def compress(path: Path) -> None:
        subprocess.run(["zstd", "-3qf", source.path, "-o", path], check=True)

    return replace(
        source, name=f"{source.name}, zstd", path=kept(f"{source.path.name}.zst", compress)
    )


def folder(one: Input) -> Input:
    """Copies of one rollout."""
    suffix = "".join(one.path.name.partition(".jsonl")[1:])

    def fill(path: Path) -> None:
        path.mkdir()
        for number in range(FOLDER_FILES):
            shutil.copyfile(one.path, path / f"rollout-{number:03}{suffix}")

    path = kept(f"folder-of-{one.path.name}", fill)
    return Input(f"{FOLDER_FILES} files of {one.name}", path, one.truth, files=FOLDER_FILES)


def sessions(threads: int, turns: int, seed: int) -> Path:
    """A folder of `sessions`, their Turns `in-order` and `interleaved`, and `unmatched` Turns."""

    def fill(path: Path) -> None:
        (path / "sessions").mkdir(parents=True)
        lines = write_sessions(path / "sessions", threads, turns // threads, seed)
        interleaved = "".join(chain(*zip(*lines, strict=True)))
        (path / "in-order").write_text("".join(chain(*lines)))
        (path / "interleaved").write_text(interleaved)
        (path / "unmatched").write_text(interleaved.replace('"input_tokens":', '"input_tokens":9'))

    return kept(f"{turns}-turns-of-{threads}-threads-seed{seed}", fill)


def turns(count: int) -> Input:
    """The recorded Turn, over and over."""
    turn = small_turn().read_bytes()
    path = kept(f"{count}-turns.jsonl", lambda path: path.write_bytes(turn * count))
    return Input(f"{count:,} Turns", path)


def small_turn() -> Path:
    path = CACHE / "turn.json"
    path.write_bytes(RECORDED_TURNS.read_bytes().splitlines(keepends=True)[0])
    return path
