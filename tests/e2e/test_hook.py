"""`ctxtrace hook`, run by the real Codex."""

import json
import shlex
import subprocess

import ctxtrace
import model
from with_codex import CODEX, WithCodex

PRICES = {"*": {"uncached_input_tokens": 100, "cached_input_tokens": 100, "output_tokens": 100}}


class Hook(WithCodex):
    def setUp(self) -> None:
        super().setUp()
        (self.home / "prices.json").write_text(json.dumps(PRICES))

    def install(self, event: str, *arguments: str) -> None:
        command = shlex.join([str(ctxtrace.binary_path()), *arguments])
        hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
        (self.home / "codex" / "hooks.json").write_text(json.dumps({"hooks": hooks}))

    def exec(self, *arguments: str) -> None:
        """The second flag stands in for the user who trusts the hook."""
        flags = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
        self.run_at_home([CODEX, "exec", *flags, *arguments], check=False)

    def converse(self, *prompts: str) -> list[str]:
        """Talks to Codex as its terminal interface does, and returns what hooks had it show."""
        shown: list[str] = []
        with subprocess.Popen(
            [str(CODEX), "app-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.home,
            env=self.env,
            text=True,
        ) as server:

            def ask(method: str, params: model.Json, until: str | None = None) -> model.Json:
                request = {"id": 1, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                for message in map(json.loads, server.stdout or ()):
                    if message.get("method") == "hook/completed":
                        shown.extend(entry["text"] for entry in message["params"]["run"]["entries"])
                    if message.get("method") == until:
                        return dict(message)
                raise EOFError(method)

            ask("initialize", {"clientInfo": {"name": "test", "version": "1"}})
            started = ask("thread/start", {"config": {"bypass_hook_trust": True}})
            for prompt in prompts:
                turn = {"input": [{"type": "text", "text": prompt}]}
                turn_in_thread = {**turn, "threadId": started["result"]["thread"]["id"]}
                ask("turn/start", turn_in_thread, until="turn/completed")
        return shown

    def test_the_message_is_shown_and_is_not_sent_to_the_model(self) -> None:
        self.install("Stop", "hook", "--prices", "prices.json", "--out", "calls.json")
        shown = self.converse("Is it so?", "And now?")
        self.assertEqual(["for 1 request" in message for message in shown], [True, True])
        self.assertEqual(len(self.ledger), 2)
        self.assertNotIn("for 1 request", json.dumps(self.ledger[1].request))
        lines = list(map(json.loads, (self.home / "calls.json").read_text().splitlines()))
        self.assertEqual(
            [(line["status"], line["usage"]["input_tokens"]) for line in lines],
            [("completed", model.billed([exchange])["input_tokens"]) for exchange in self.ledger],
        )

    def test_a_prompt_over_the_budget_makes_no_request(self) -> None:
        self.install(
            "UserPromptSubmit", "hook", "--prices", "prices.json", "--max", "cost_usd=0.01"
        )
        self.exec("Is it so?")
        self.assertEqual(len(self.ledger), 1)
        self.exec("resume", "--last", "And now?")
        self.assertEqual(len(self.ledger), 1)

    def test_a_hook_that_fails_causes_no_further_request(self) -> None:
        mistakes = [[], ["report", "--no-such-flag"], ["hook", "--prices", "missing.json"]]
        for calls, arguments in enumerate(mistakes, start=1):
            self.install("Stop", *arguments)
            self.exec("Is it so?")
            self.assertEqual(len(self.ledger), calls)
