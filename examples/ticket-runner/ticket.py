"""The two calls of src/ticket.ts under the Python SDK. Usage: python ticket.py WORKSPACE TICKET"""

import shutil
import sys
from pathlib import Path

from ctxtrace import traced
from openai_codex import Codex
from openai_codex.models import JsonObject

REPLY_SCHEMA: JsonObject = {
    "type": "object",
    "properties": {
        "severity": {"enum": ["low", "high"], "type": "string"},
        "reply": {"type": "string"},
    },
    "required": ["severity", "reply"],
    "additionalProperties": False,
}


def ask(workspace: Path, step: str, prompt: str, schema: JsonObject | None = None) -> str:
    """Makes a call, which leaves one line in the workspace's trace/context-trace.json."""
    (workspace / "prompt" / f"{step}.md").write_text(prompt, "utf-8")
    with Codex(traced(labels={"step": step})) as codex:
        thread = codex.thread_start(cwd=str(workspace))
        answer = thread.run(prompt, output_schema=schema).final_response or ""
    (workspace / "output" / step).write_text(answer, "utf-8")
    return answer


def handle_ticket(workspace: Path, ticket: Path) -> None:
    for folder in ("input", "prompt", "output"):
        (workspace / folder).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(ticket, workspace / "input" / "ticket.md")
    shutil.copytree("skills", workspace / ".agents" / "skills", dirs_exist_ok=True)

    draft = ask(workspace, "analysis", "Use $triage on input/ticket.md and draft a reply.")
    (workspace / "input" / "draft.md").write_text(draft, "utf-8")
    ask(workspace, "normalise", f"Use $plain-words on this draft:\n\n{draft}", REPLY_SCHEMA)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [workspace, ticket]:
            handle_ticket(Path(workspace).resolve(), Path(ticket))
        case _:
            sys.exit("usage: python ticket.py WORKSPACE TICKET")
