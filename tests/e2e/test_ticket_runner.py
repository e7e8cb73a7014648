"""One ticket, both ways in. What the trace says is checked against what the model server saw."""

import json
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Any, ClassVar

import model

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "ticket-runner"

TOKEN = "ghp_" + "Zq7x" * 9
OUTPUT_WORD = "overflow"
OUTPUT_LINES = 20_000
DRAFT = "The export loop stops one row early — sorry."
QUESTIONS = ["Which release was it, naïvely?", "And who else is affected?"]
# The model's replies in each call. The script runs out in the last, after one billed request.
SCRIPT = {
    "analysis": [
        # The word is split, so that it is in the output and not in the command.
        model.run("call_1", f"yes {OUTPUT_WORD[:4]}''{OUTPUT_WORD[4:]} | head -n {OUTPUT_LINES}"),
        model.run("call_2", f"GITHUB_TOKEN={TOKEN} ls input"),
        model.say(DRAFT),
    ],
    "normalise": [model.say('{"severity":"high","reply":"We are fixing it."}')],
    "question-1": [model.run("call_3", "ls prompt"), model.say("The last one.")],
    "question-2": [model.run("call_4", "ls output")],
}


def run_example(way: str, home: Path) -> list[model.Exchange]:
    with model.playing([reply for replies in SCRIPT.values() for reply in replies], home) as played:
        env, ledger = played
        ran = subprocess.run(
            ["node", "dist/src/main.js", way, str(home / "run"), "ticket.md", *QUESTIONS],
            cwd=EXAMPLE,
            env=env,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
    if ran.returncode != 1 or "The script has run out" not in ran.stderr:
        raise AssertionError(f"the example left the script, with {ran.returncode}: {ran.stderr}")
    return ledger


def text_bytes(text: str) -> int:
    return len(text.encode())


class ThroughWrapper(unittest.TestCase):
    way = "wrapper"

    trace: ClassVar[str]
    lines: ClassVar[list[model.Json]]
    calls: ClassVar[list[list[model.Exchange]]]

    @classmethod
    def setUpClass(cls) -> None:
        with tempfile.TemporaryDirectory() as home:
            ledger = iter(run_example(cls.way, Path(home)))
            cls.trace = Path(home, "run", "trace", "context-trace.json").read_text("utf-8")
        cls.lines = [json.loads(line) for line in cls.trace.splitlines()]
        cls.calls = [[next(ledger) for _ in replies] for replies in SCRIPT.values()]

    def column(self, field: str) -> list[Any]:
        return [line[field] for line in self.lines]

    def test_each_call_has_one_line_in_order(self) -> None:
        self.assertEqual(self.column("labels"), [{"step": step} for step in SCRIPT])
        self.assertEqual(self.column("status"), ["completed"] * 3 + ["failed"])

    def test_the_questions_resume_the_analysis(self) -> None:
        threads = [call[0].request["prompt_cache_key"] for call in self.calls]
        self.assertEqual(self.column("thread_id"), threads)
        self.assertEqual([thread == threads[0] for thread in threads], [True, False, True, True])

    def test_the_workspace_is_measured_before_each_call(self) -> None:
        ticket = {"path": "ticket.md", "bytes": (EXAMPLE / "ticket.md").stat().st_size}
        draft = {"path": "draft.md", "bytes": text_bytes(DRAFT)}
        inputs = [workspace["input"]["largest"] for workspace in self.column("workspace")]
        self.assertEqual(inputs[:2], [[ticket], [ticket, draft]])

    def test_usage_is_what_the_server_billed(self) -> None:
        billed = []
        for call in self.calls:
            total = sum((Counter(exchange.bill) for exchange in call), Counter[str]())
            uncached = total["input_tokens"] - total["cached_input_tokens"]
            billed.append({**total, "uncached_input_tokens": uncached})
        self.assertEqual(self.column("usage"), billed)
        # The resumed call is a real test only while the SDK's own figure is not the answer.
        self.assertGreater(*(self.lines[2][of]["input_tokens"] for of in ("sdk_usage", "usage")))

    def test_prompt_and_schema_are_the_size_that_the_server_got(self) -> None:
        requests = [call[0].request for call in self.calls]
        prompts = [call[0].prompt for call in self.calls]
        self.assertEqual(prompts[2:], QUESTIONS)
        self.assertEqual(self.column("input_text_bytes"), [text_bytes(text) for text in prompts])
        schema = json.dumps(requests[1]["text"]["format"]["schema"], separators=(",", ":"))
        self.assertEqual(self.column("output_schema_bytes"), [None, len(schema), None, None])

    def test_a_large_output_is_measured_and_named(self) -> None:
        largest = self.lines[0]["top_items"][0]
        self.assertEqual(largest["output_bytes"], len(f"{OUTPUT_WORD}\n") * OUTPUT_LINES)
        self.assertEqual(self.lines[0]["context"]["top"][0]["preview"], largest["preview"])

    def test_no_payload_or_secret_is_in_the_trace(self) -> None:
        sent = json.dumps(self.calls[2][0].request, ensure_ascii=False)
        for private in (OUTPUT_WORD, TOKEN[-8:], DRAFT, QUESTIONS[0]):
            self.assertIn(private, sent)
            self.assertNotIn(private, self.trace)
        self.assertIn("GITHUB_TOKEN=", self.trace)


class ThroughFilter(ThroughWrapper):
    way = "filter"
