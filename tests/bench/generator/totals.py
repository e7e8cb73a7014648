"""The truth about a generated rollout, counted as it is written."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Usage:
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0
    reasoning_output_tokens: int = 0
    total_tokens: int = 0

    def add(self, other: Usage) -> None:
        for name, tokens in vars(other).items():
            setattr(self, name, getattr(self, name) + tokens)


@dataclass
class Totals:
    """What a correct reader of the rollout must find."""

    bytes: int = 0
    lines: int = 0
    longest_line_bytes: int = 0
    turns: int = 0
    commands: int = 0
    command_output_bytes: int = 0  # decoded UTF-8 length of function_call_output.output
    compactions: int = 0
    usage: Usage = field(default_factory=Usage)
