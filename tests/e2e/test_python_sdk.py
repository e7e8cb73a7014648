"""The wheel's `traced` under the real Python SDK, which keeps one `codex app-server` running."""

import json
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar

import model
from ctxtrace import traced
from openai_codex import Codex, CodexConfig

PROMPTS = ["Where is rg?", "Are you sure?", "Something else, naïvely."]
REPLIES = ["In Codex's package.", "Yes.", "Done."]
SCRIPT = [model.run("call_1", "command -v rg"), *map(model.say, REPLIES)]


class PythonSdk(unittest.TestCase):
    ledger: ClassVar[list[model.Exchange]]
    replies: ClassVar[list[str | None]]
    traces: ClassVar[list[str]]
    """The trace as it was when each turn returned."""

    @classmethod
    def setUpClass(cls) -> None:
        cls.replies, cls.traces = [], []
        with tempfile.TemporaryDirectory() as home, model.playing(SCRIPT, Path(home)) as played:
            env, cls.ledger = played
            trace = Path(home, "trace", "context-trace.json")
            config = CodexConfig(cwd=home, env=env, config_overrides=('model="overridden"',))
            with Codex(traced(config, labels={"step": "a b"})) as codex:
                first, second = codex.thread_start(), codex.thread_start()
                for thread, prompt in zip([first, first, second], PROMPTS, strict=True):
                    cls.replies.append(thread.run(prompt).final_response)
                    cls.traces.append(trace.read_text() if trace.exists() else "")

    def test_the_sdk_works_as_it_does_untraced(self) -> None:
        self.assertEqual(self.replies, REPLIES)
        self.assertEqual({exchange.request["model"] for exchange in self.ledger}, {"overridden"})
        self.assertIn("codex-path/rg", self.ledger[1].request["input"][-1]["output"])

    @unittest.expectedFailure  # The wrapper does not read the app server's events.
    def test_each_turn_has_its_line_when_it_returns(self) -> None:
        self.assertEqual([trace.count("\n") for trace in self.traces], [1, 2, 3])
        lines = [json.loads(line) for line in self.traces[-1].splitlines()]
        self.assertEqual([line["labels"] for line in lines], [{"step": "a b"}] * 3)
        sizes = [len(prompt.encode()) for prompt in PROMPTS]
        self.assertEqual([line["input_text_bytes"] for line in lines], sizes)
        billed = [exchange.bill["input_tokens"] for exchange in self.ledger if exchange.bill]
        used = [line["usage"]["input_tokens"] for line in lines]
        self.assertEqual(used, [billed[0] + billed[1], *billed[2:]])
