"""Synthetic Codex rollouts whose totals are known.

The same profile, size and seed give the same bytes on the same Python version.
"""

from typing import BinaryIO

from .profiles import MB, PROFILES
from .session import Session
from .totals import Totals

__all__ = ["MB", "PROFILES", "Totals", "write_rollout"]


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
