"""A time counts only if the answer was right."""

import json

from inputs import Input, Json
from measure import Failure

COUNTERS = ["input_tokens", "cached_input_tokens", "output_tokens", "reasoning_output_tokens"]


def totals_of_calls(printed: bytes) -> dict[str, int]:
    """ctxtrace's call lines, summed under the generator's names."""
    calls: list[Json] = [json.loads(line) for line in printed.splitlines()]

    def total(*keys: str) -> int:
        return sum(number_at(call, *keys) for call in calls)

    return {
        "turns": len(calls),
        "commands": total("item_counts", "command_execution"),
        "command_output_bytes": total("command_output_bytes"),
        "compactions": total("context", "compactions"),
        "skipped_lines": total("skipped_lines"),
        **{counter: total("usage", counter) for counter in COUNTERS},
    }


def number_at(line: Json, key: str, *deeper: str) -> int:
    value = line.get(key)
    return 0 if value is None else number_at(value, *deeper) if deeper else int(value)


def check_ctxtrace(source: Input, printed: bytes) -> int:
    """Fails unless the totals are the generator's. Returns the input plus output tokens."""
    found = totals_of_calls(printed)
    if source.truth:
        truth = {"skipped_lines": 0, **source.truth, **source.truth["usage"]}
        wrong = [
            f"{name} {value}, not {truth[name] * source.files}"
            for name, value in found.items()
            if value != truth[name] * source.files
        ]
        if wrong:
            raise Failure(f"ctxtrace is wrong on {source.path}: {'; '.join(wrong)}")
    return found["input_tokens"] + found["output_tokens"]


def check_peer(source: Input, tokens: int, expected: int) -> str | None:
    """Fails unless the peer read the input. Returns a caveat if its total is only plausible.

    A user's file has no known truth, and tools differ on repeated and inherited records.
    """
    if tokens == 0:
        raise Failure("found no tokens")
    if tokens == expected:
        return None
    if source.truth:
        raise Failure(f"counted {tokens:,} tokens, not {expected:,}")
    return f"counted {tokens:,} tokens, and ctxtrace {expected:,}"
