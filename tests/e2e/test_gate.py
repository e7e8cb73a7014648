"""The example's whole loop, in each language: run, change the skills, run again, and `diff`."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar

import ctxtrace
import model

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "ticket-runner"

SCRIPT = {
    "analysis": [model.run("call_1", "cat input/ticket.md"), model.say("One row is lost.")],
    "normalise": [model.say('{"severity":"high","reply":"We are fixing it."}')],
}
GUIDE = "".join(f"Rule {number}: say what happened, and then why.\n" for number in range(400))
# The skill that holds the guide in each run. It is sent twice in the analysis, and once after that.
RUNS = {"baseline": "triage", "unchanged": "triage", "changed": "plain-words"}
GATE = ("--group", "label.step", "--max", "change.input_tokens=20")


def percent(old: int, new: int) -> float:
    return 100 * (new - old) / old


class TypeScript(unittest.TestCase):
    application: ClassVar[list[str]] = ["node", str(EXAMPLE / "dist/src/main.js"), "wrapper"]

    folder: ClassVar[Path]
    steps: ClassVar[dict[str, dict[str, list[model.Exchange]]]]
    """By run and step."""

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.steps = {run: cls.play(cls.folder / run, skill) for run, skill in RUNS.items()}

    @classmethod
    def play(cls, home: Path, skill: str) -> dict[str, list[model.Exchange]]:
        shutil.copytree(EXAMPLE / "skills", home / "skills")
        with (home / "skills" / skill / "SKILL.md").open("a") as file:
            file.write(GUIDE)
        script = [reply for replies in SCRIPT.values() for reply in replies]
        with model.playing(script, home) as (env, ledger):
            command = [*cls.application, "run", str(EXAMPLE / "ticket.md")]
            subprocess.run(command, cwd=home, env=env, timeout=300, check=True)
        shutil.copytree(home / "codex/sessions", cls.folder / "sessions", dirs_exist_ok=True)
        exchanges = iter(ledger)
        return {step: [next(exchanges) for _ in replies] for step, replies in SCRIPT.items()}

    def billed(self, run: str, *steps: str) -> int:
        return sum(model.billed(self.steps[run][step])["input_tokens"] for step in steps)

    def diff(self, run: str, *flags: str) -> subprocess.CompletedProcess[str]:
        command = [str(ctxtrace.binary_path()), "diff", *flags]
        command += ["baseline/run/trace", f"{run}/run/trace"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def test_each_call_has_one_line_with_what_the_server_got_and_billed(self) -> None:
        trace = self.folder / "baseline/run/trace/context-trace.json"
        lines = map(json.loads, trace.read_text().splitlines())
        calls = zip(lines, self.steps["baseline"].items(), strict=True)
        for files, (line, (step, exchanges)) in enumerate(calls, start=1):
            bill = model.billed(exchanges)
            self.assertEqual({counter: line["usage"][counter] for counter in bill}, bill)
            self.assertEqual(line["labels"], {"step": step})
            self.assertEqual(line["input_text_bytes"], len(exchanges[0].prompt))
            self.assertEqual(line["workspace"]["input"]["files"], files)
        schema = exchanges[0].request["text"]["format"]["schema"]
        size = len(json.dumps(schema, separators=(",", ":")))
        self.assertEqual(line["output_schema_bytes"], size)

    def test_the_gate_passes_on_an_unchanged_run(self) -> None:
        gate = self.diff("unchanged", *GATE)
        self.assertEqual(gate.returncode, 0, gate.stderr)

    def test_the_gate_fails_on_the_step_that_grew_while_the_total_fell(self) -> None:
        self.assertLess(self.billed("changed", *SCRIPT), self.billed("baseline", *SCRIPT))
        self.assertEqual(self.diff("changed", "--max", "change.input_tokens=0").returncode, 0)
        gate = self.diff("changed", *GATE)
        self.assertEqual(gate.returncode, 1)
        self.assertEqual([step for step in SCRIPT if step in gate.stderr], ["normalise"])

    def test_each_steps_change_is_that_of_its_bill(self) -> None:
        output = self.diff("changed", "--json", "--group", "label.step").stdout
        lines = map(json.loads, output.splitlines())
        changes = {line["group"]["label.step"]: line["change"]["input_tokens"] for line in lines}
        self.assertEqual(changes.keys(), SCRIPT.keys())
        for step, change in changes.items():
            expected = percent(self.billed("baseline", step), self.billed("changed", step))
            self.assertAlmostEqual(change, expected, delta=0.051)

    def test_the_diff_names_the_skills_that_moved(self) -> None:
        shown = self.diff("changed", "--sessions", "sessions").stdout
        for skill in set(RUNS.values()):
            self.assertIn(f"skill {skill}", shown)


class Python(TypeScript):
    application: ClassVar[list[str]] = [sys.executable, str(EXAMPLE / "ticket.py")]
