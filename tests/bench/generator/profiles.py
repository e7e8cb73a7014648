"""The shapes of session that the generator can write."""

from dataclasses import dataclass

MB = 1_000_000


@dataclass(frozen=True)
class Profile:
    """Inclusive ranges that shape a session. Sizes are in bytes."""

    calls_per_turn: tuple[int, int]
    output_size: tuple[int, int]
    reasoning_size: tuple[int, int]
    message_size: tuple[int, int]
    images_kept: int = 0
    lines_per_command: int = 1


PROFILES = {
    # An ordinary session: escape-dense, source-like command output.
    "tools": Profile((3, 30), (300, 40_000), (900, 4_000), (100, 2_000)),
    # Mostly `compacted` records that repeat base64 images.
    "images": Profile((3, 30), (300, 40_000), (900, 4_000), (100, 2_000), images_kept=60),
    # Many small records.
    "events": Profile((1, 8), (10, 120), (40, 120), (10, 100)),
    # Scripts of 4 KB in long turns, so that few of them are previewed.
    "commands": Profile((100, 300), (10, 120), (40, 120), (10, 100), lines_per_command=130),
    # One command whose output is the whole requested size.
    "oneline": Profile((1, 1), (0, 0), (900, 4_000), (100, 2_000)),
}
