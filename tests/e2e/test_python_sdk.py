"""The wheel's `traced` under the real Python SDK, which keeps one `codex app-server` running."""

import json
import os
import tempfile
import unittest
from collections.abc import Iterable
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

    def test_each_turn_has_its_line_when_it_returns(self) -> None:
        self.assertEqual([trace.count("\n") for trace in self.traces], [1, 2, 3])
        lines = [json.loads(line) for line in self.traces[-1].splitlines()]
        self.assertEqual([line["labels"] for line in lines], [{"step": "a b"}] * 3)
        sizes = [len(prompt.encode()) for prompt in PROMPTS]
        self.assertEqual([line["input_text_bytes"] for line in lines], sizes)
        billed = [exchange.bill["input_tokens"] for exchange in self.ledger if exchange.bill]
        used = [line["usage"]["input_tokens"] for line in lines]
        self.assertEqual(used, [billed[0] + billed[1], *billed[2:]])


class Threads(unittest.TestCase):
    def play(self, script: Iterable[model.Reply], subagents: Iterable[model.Reply] = ()) -> Codex:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        env, self.ledger = self.enterContext(model.playing(script, self.home, subagents))
        return self.enterContext(Codex(traced(CodexConfig(cwd=str(self.home), env=env))))

    def lines(self, workspace: str = "") -> list[model.Json]:
        trace = self.home / workspace / "trace" / "context-trace.json"
        return list(map(json.loads, trace.read_text().splitlines()))

    def assert_billed(self, usage: model.Json, exchanges: Iterable[model.Exchange]) -> None:
        bill = model.billed(exchanges)
        self.assertTrue(bill)
        self.assertEqual({counter: usage[counter] for counter in bill}, bill)

    def test_turns_that_overlap_keep_their_own_workspace_and_bill(self) -> None:
        block = "echo >input/late; echo >../began; until [ -e ../go ]; do sleep 0.1; done"
        codex = self.play([model.run("call_1", block), model.say("Quick."), model.say("Slow.")])
        for name in ("slow", "quick"):
            (self.home / name / "input").mkdir(parents=True)
        os.mkfifo(self.home / "began")
        slow = codex.thread_start(cwd=str(self.home / "slow")).turn("Wait.")
        (self.home / "began").read_text()
        codex.thread_start().run("Hurry.", cwd=str(self.home / "quick"))
        (self.home / "go").touch()
        slow.run()
        [slow_line], [quick_line] = self.lines("slow"), self.lines("quick")
        self.assert_billed(slow_line["usage"], self.ledger[::2])
        self.assert_billed(quick_line["usage"], self.ledger[1:2])
        self.assertEqual(slow_line["workspace"]["input"]["files"], 0)
        self.assertTrue(slow_line["context"] and quick_line["context"])

    def test_a_thread_with_no_rollout_is_billed_from_the_stream(self) -> None:
        script = [model.say("One."), model.run("call_1", "true"), model.say("Two.")]
        thread = self.play(script).thread_start(ephemeral=True)
        thread.run("First?")
        thread.run("Second?")
        first, second = self.lines()
        self.assert_billed(first["usage"], self.ledger[:1])
        self.assert_billed(second["usage"], self.ledger[1:])
        self.assertEqual((second["model"], second["context"]), ("scripted", None))

    def test_the_subagents_of_such_a_thread_are_billed_from_the_stream(self) -> None:
        script = [model.spawn("call_1", "Count."), model.wait("call_2")]
        script += [model.run("call_3", "sleep 1"), model.say("Three.")]
        self.play(script, [model.say("3")]).thread_start(ephemeral=True).run("Delegate.")
        [line] = self.lines()
        for usage, role in ((line["usage"], "main"), (line["delegated"]["usage"], "subagent")):
            self.assert_billed(usage, (e for e in self.ledger if e.role == role))

    def test_a_fork_is_not_billed_for_its_parent_and_a_failed_turn_is_for_itself(self) -> None:
        codex = self.play([model.say("One."), model.run("call_1", "true")])
        parent = codex.thread_start()
        parent.run("First?")
        with self.assertRaisesRegex(Exception, "The script has run out"):
            codex.thread_fork(parent.id).run("Second?")
        first, second = self.lines()
        self.assertEqual((first["status"], second["status"]), ("completed", "failed"))
        self.assert_billed(second["usage"], self.ledger[1:])

    def test_a_turn_that_is_open_when_the_client_closes_is_aborted(self) -> None:
        codex = self.play([model.run("call_1", "echo >began; sleep 5")])
        os.mkfifo(self.home / "began")
        codex.thread_start().turn("Wait.")
        (self.home / "began").read_text()
        codex.close()
        self.assertEqual([line["status"] for line in self.lines()], ["aborted"])
