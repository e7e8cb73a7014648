"""`ctxtrace run` in front of the real `codex`, as a person would type it."""

import json
import subprocess

import ctxtrace
import model
from with_codex import CODEX, WithCodex


class CommandLine(WithCodex):
    def exec(self, *arguments: str, stdin: str = "") -> str:
        """Gives stderr."""
        codex = [str(CODEX), "exec", "--skip-git-repo-check", *arguments]
        wrapped = [str(ctxtrace.binary_path()), "run", "--", *codex]
        return self.run_at_home(wrapped, check=True, stdin=stdin)

    def lines(self) -> list[model.Json]:
        trace = self.home / "trace" / "context-trace.json"
        return list(map(json.loads, trace.read_text().splitlines())) if trace.exists() else []

    def test_the_prompt_is_the_size_that_the_server_got(self) -> None:
        self.exec("--json", "Is it so?", stdin="This is appended.")
        self.exec("--json", "resume", "--last", "And now?", stdin="This is ignored.")
        self.exec("--json", "resume", "--last", stdin="This is the prompt.")
        self.exec("--json", "--ephemeral", "With no rollout?")
        self.assertEqual(
            [line["input_text_bytes"] for line in self.lines()],
            [len(exchange.prompt) for exchange in self.ledger],
        )

    def test_a_call_in_a_new_worktree_is_traced_where_it_was_started(self) -> None:
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for arguments in (["init"], ["commit", "--allow-empty", "--message", "Start"]):
            subprocess.run([*git, *arguments], cwd=self.home, capture_output=True, check=True)
        self.exec("--json", "--worktree", "Is it so?")
        [line] = self.lines()
        self.assertIn("worktrees", line["project"])
        self.assertEqual(line["usage_basis"], "requests")
        self.assertEqual(line["usage"]["input_tokens"], model.billed(self.ledger)["input_tokens"])

    def test_without_json_there_is_a_warning_and_no_line(self) -> None:
        self.assertIn("is --json missing?", self.exec("Is it so?"))
        self.assertEqual(self.lines(), [])

    def test_a_fork_with_no_prompt_is_no_call(self) -> None:
        self.exec("--json", "Is it so?")
        [line] = self.lines()
        self.assertNotIn("ctxtrace:", self.exec("--json", "fork", line["thread_id"]))
        self.assertEqual(self.lines(), [line])
