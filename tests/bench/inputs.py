"""The rollouts and the Codex homes that are measured."""

import io
import shutil
from datetime import datetime, timedelta
from pathlib import Path

from generator import MB, Totals, write_rollout

ROOT = Path(__file__).resolve().parents[2]
RECORDINGS = ROOT / "tests/fixtures/recordings/0.177.3"
SEED = 1

# This recording has the events of one `codex exec --json` call, and that call's rollout.
CALL = RECORDINGS / "tools"
CALL_BEGAN = datetime.fromisoformat("2026-12-25T17:32:34+00:00")

# The generator's first record is stamped with this day.
FIRST_DAY = datetime.fromisoformat("2026-01-01T00:00:00+00:00")
LAST_DAY = FIRST_DAY + timedelta(days=364)
ROLLOUTS_PER_DAY = 3


def generate(path: Path, profile: str, megabytes: int) -> Totals:
    with path.open("wb", buffering=MB) as out:
        return write_rollout(out, profile, megabytes * MB, SEED)


def join_recordings(path: Path, megabytes: int = 0) -> None:
    """Writes the rollouts that Codex recorded, joined, and repeated to about this size."""
    joined = b"".join(file.read_bytes() for file in sorted(RECORDINGS.rglob("rollout-*.jsonl")))
    path.write_bytes(joined * max(1, round(megabytes * MB / len(joined))))


def thread_id(born: datetime) -> str:
    """Returns a version 7 UUID, whose first twelve digits are the time."""
    digits = f"{int(born.timestamp() * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def add_rollout(home: Path, born: datetime, text: bytes, is_archived: bool = False) -> None:
    folder = home / ("archived_sessions" if is_archived else f"sessions/{born:%Y/%m/%d}")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"rollout-{born:%Y-%m-%dT%H-%M-%S}-{thread_id(born)}.jsonl").write_bytes(text)


def write_year(home: Path) -> None:
    """Fills a home with the same few `tools` rollouts on each day from FIRST_DAY to LAST_DAY."""
    out = io.BytesIO()
    write_rollout(out, "tools", MB // 4, SEED)
    text = out.getvalue()
    original_id = text.partition(b'"id":"')[2][:36]
    for day in range((LAST_DAY - FIRST_DAY).days + 1):
        for number in range(ROLLOUTS_PER_DAY):
            born = FIRST_DAY + timedelta(days=day, seconds=number)
            dated = text.replace(f"{FIRST_DAY:%Y-%m-%d}T".encode(), f"{born:%Y-%m-%d}T".encode())
            add_rollout(home, born, dated.replace(original_id, thread_id(born).encode()))


def write_home_of_call(home: Path, rollouts: int) -> None:
    """Fills a home with the rollout of CALL and older, empty ones. A fifth of those are archived."""
    day = home / f"sessions/{CALL_BEGAN:%Y/%m/%d}"
    day.mkdir(parents=True)
    for number in range(1, rollouts):
        add_rollout(home, CALL_BEGAN - timedelta(minutes=20 * number), b"", number % 5 == 0)
    for rollout in CALL.glob("rollout-*"):
        shutil.copyfile(rollout, day / rollout.name)
