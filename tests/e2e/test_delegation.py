"""Calls that make Codex start other threads, under each SDK. Their bill belongs to the call."""

import json
import subprocess
import tempfile
import unittest
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import model
from ctxtrace import traced
from openai_codex import Codex, CodexConfig, Sandbox

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "ticket-runner"

# The model's replies to each prompt, all on one thread. They sleep before the answer, since word
# that the subagent has ended would reopen the turn if it came later.
SCRIPT: dict[str, list[model.Reply]] = {
    "Delegate.": [
        model.spawn("call_1", "Count the plums."),
        model.wait("call_2"),
        model.run_if_approved("call_3", "sleep 1"),
        model.say("Three plums."),
    ],
    "Delegate again.": [
        model.resume("call_4"),
        model.follow_up("call_5", "Count the figs."),
        model.wait("call_6"),
        model.run_if_approved("call_7", "sleep 1"),
        model.say("Four figs."),
    ],
}
SUBAGENT = [model.say("Three."), model.say("Four.")]
REQUESTS = [{"main": len(main), "subagent": 1, "approval_review": 1} for main in SCRIPT.values()]

TYPESCRIPT_APP = """
import { Codex } from "@openai/codex-sdk";
import { traced } from "ctxtrace";

const [workingDirectory, ...prompts] = process.argv.slice(1);
const thread = new Codex(traced({ config: { approvals_reviewer: "auto_review" } })).startThread({
  workingDirectory,
  skipGitRepoCheck: true,
  approvalPolicy: "on-request",
  sandboxMode: "read-only",
});
for (const prompt of prompts) await thread.run(prompt);
"""

Sdk = Callable[[str, dict[str, str]], None]


def typescript_sdk(folder: str, env: dict[str, str]) -> None:
    command = ["node", "--input-type=module", "--eval", TYPESCRIPT_APP, folder, *SCRIPT]
    subprocess.run(command, cwd=EXAMPLE, env=env, timeout=100, check=True)


def python_sdk(folder: str, env: dict[str, str]) -> None:
    with Codex(traced(CodexConfig(cwd=folder, env=env))) as codex:
        thread = codex.thread_start(sandbox=Sandbox.read_only)
        for prompt in SCRIPT:
            thread.run(prompt)


@dataclass
class Outcome:
    calls: list[list[model.Exchange]]
    lines: list[model.Json]


@cache
def play(sdk: Sdk) -> Outcome:
    script = [reply for replies in SCRIPT.values() for reply in replies]
    with (
        tempfile.TemporaryDirectory() as home,
        model.playing(script, Path(home), SUBAGENT) as (env, ledger),
    ):
        sdk(home, env)
        trace = Path(home, "trace", "context-trace.json")
        lines = trace.read_text().splitlines() if trace.exists() else []
    first = sum(REQUESTS[0].values())
    return Outcome([ledger[:first], ledger[first:]], list(map(json.loads, lines)))


class Delegation(unittest.TestCase):
    def test_codex_starts_a_subagent_and_a_reviewer(self) -> None:
        for sdk in (typescript_sdk, python_sdk):
            with self.subTest(sdk.__name__):
                calls = play(sdk).calls
                roles = [Counter(exchange.role for exchange in call) for call in calls]
                self.assertEqual(roles, REQUESTS)
                children = {e.thread_id for call in calls for e in call if e.role == "subagent"}
                self.assertEqual(len(children), 1)

    def assert_billed(self, usage: model.Json, exchanges: list[model.Exchange]) -> None:
        bill = model.billed(exchanges)
        self.assertEqual({counter: usage[counter] for counter in bill}, bill)

    def assert_usage(self, outcome: Outcome) -> None:
        for line, call in zip(outcome.lines, outcome.calls, strict=True):
            own = [exchange for exchange in call if exchange.role == "main"]
            self.assert_billed(line["usage"], own)

    def assert_delegated(self, outcome: Outcome) -> None:
        for line, call in zip(outcome.lines, outcome.calls, strict=True):
            others = [exchange for exchange in call if exchange.role != "main"]
            self.assert_billed(line["delegated"]["usage"], others)
            threads = {exchange.thread_id for exchange in others}
            self.assertEqual(line["delegated"]["threads"], len(threads))

    def test_usage_is_the_main_threads_bill_under_typescript(self) -> None:
        self.assert_usage(play(typescript_sdk))

    def test_usage_is_the_main_threads_bill_under_python(self) -> None:
        self.assert_usage(play(python_sdk))

    def test_delegated_is_the_rest_of_the_bill_under_typescript(self) -> None:
        self.assert_delegated(play(typescript_sdk))

    def test_delegated_is_the_rest_of_the_bill_under_python(self) -> None:
        self.assert_delegated(play(python_sdk))
