"""Synthetic Codex rollouts whose totals are known.

The same profile, size and seed give the same bytes on the same Python version.
"""

import io
from pathlib import Path
from typing import BinaryIO

from .corpus import dumps
from .profiles import MB, PROFILES
from .session import Session
from .totals import Totals

__all__ = ["MB", "PROFILES", "write_rollout", "write_sessions"]


def write_rollout(out: BinaryIO, profile: str, size: int, seed: int) -> Totals:
    """Write about `size` bytes: the last turn is always finished."""
    session = Session(out, PROFILES[profile], seed)
    session.start()
    if profile == "oneline":
        session.turn(output_size=size)
    else:
        session.turn()
        while session.totals.bytes < size:
            session.turn()
    return session.totals


def write_sessions(folder: Path, threads: int, turns: int, seed: int) -> list[list[str]]:
    """Write a rollout of `turns` for each thread, and give each thread's SDK Turns."""
    out = io.BytesIO()
    session = Session(out, PROFILES["events"], seed)

    def turn(thread_id: str) -> str:
        session.turn()
        items = [{"id": "item_0", "type": "agent_message", "text": session.corpus.text(100)}]
        return dumps({"thread_id": thread_id, "items": items, "usage": vars(session.totals.usage)})

    def thread() -> list[str]:
        out.seek(out.truncate(0))
        thread_id = session.start()
        lines = [turn(thread_id) + "\n" for _ in range(turns)]
        (folder / f"rollout-2026-01-01T00-00-00-{thread_id}.jsonl").write_bytes(out.getvalue())
        return lines

    return [thread() for _ in range(threads)]
