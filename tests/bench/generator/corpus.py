"""Text that looks like source code and tool output, with as many escapes as the real thing."""

import json
import random
from itertools import accumulate

WORDS = (
    "a i id ok fn of to the len buf key err item path name value index count state "
    "result config buffer reader parser request context timeout response iterator"
).split()
# (weight, template): each {} is a word. About 4.5 escapes per 100 bytes once serialised.
LINE_SHAPES = (
    (120, ""),
    (120, "}}"),
    (160, "let {}_{} = {}.{}({}, &{})?;"),
    (100, "// {} {} {} {} {} {} {} {} {} {}."),
    (80, "pub fn {}_{}({}: &str, {}: usize) -> Result<{}> {{"),
    (80, "if {}.{}() != {} {{"),
    (90, 'assert_eq!({}.{}("{}"), Some("{} {}"));'),
    (50, '"{}_{}": "{}",'),
    (90, "src/{}/{}.rs:128:\t{}::{}({}, {})"),
    (30, 'println!("{} {}\\n", {});'),
    (10, 'Regex::new(r"^\\s*{}\\\\{}\\d+$")'),
    (10, "\x1b[32m{}\x1b[0m {} {} ... ok"),
    (8, "│ ✓ {} — {} {} café"),
    (2, "# {} 処理が完了しました 🚀"),
)

# Serialises as Codex does: compact, with non-ASCII left as UTF-8.
dumps = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Corpus:
    """Source-like lines, escaped once and then served as random runs."""

    def __init__(self, rng: random.Random, line_count: int = 200_000) -> None:
        weights, templates = zip(*LINE_SHAPES, strict=True)
        self.rng = rng
        self.lines = [
            "    " * rng.randrange(4) + template.format(*rng.choices(WORDS, k=10)) + "\n"
            for template in rng.choices(templates, weights, k=line_count)
        ]
        escaped = [dumps(line)[1:-1].encode() for line in self.lines]
        self.escaped = b"".join(escaped)
        self.escaped_at = [0, *accumulate(map(len, escaped))]
        self.decoded_at = [0, *accumulate(len(line.encode()) for line in self.lines)]

    def _run(self, size: int) -> tuple[int, int]:
        count = max(1, size * len(self.lines) // len(self.escaped))
        start = self.rng.randrange(len(self.lines) - count)
        return start, start + count

    def text(self, size: int) -> str:
        start, end = self._run(size)
        return "".join(self.lines[start:end])

    def escaped_text(self, size: int) -> tuple[bytes, int]:
        """About `size` bytes of a JSON string's inside, and their decoded length."""
        start, end = self._run(size)
        run = self.escaped[self.escaped_at[start] : self.escaped_at[end]]
        return run, self.decoded_at[end] - self.decoded_at[start]
