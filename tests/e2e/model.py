"""A Responses API on loopback that plays a script, and keeps what it was asked and billed."""

import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import repeat
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Reply = Json | Callable[[Json], Json]
"""An output item, or a function from the request to one."""

ROLES = {None: "main", "collab_spawn": "subagent", "guardian": "approval_review"}
"""By the request's `x-openai-subagent` header."""


def say(text: str) -> Json:
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content}


def run(call_id: str, command: str, **options: str) -> Json:
    return _call(call_id, "exec_command", cmd=command, login=False, yield_time_ms=30_000, **options)


def run_if_approved(call_id: str, command: str) -> Json:
    """Where Codex reviews approvals itself, this costs a request of its reviewer, who allows it."""
    return run(call_id, command, sandbox_permissions="require_escalated", justification="May I?")


def spawn(call_id: str, task: str) -> Json:
    return _agent_call(call_id, "spawn_agent", message=task)


def resume(call_id: str) -> Reply:
    """Loads the last subagent that was spawned, which a new Codex process does not know."""
    return lambda request: _agent_call(call_id, "resume_agent", id=_agent(request))


def follow_up(call_id: str, task: str) -> Reply:
    """Gives the last subagent that was spawned another turn."""
    return lambda request: _agent_call(call_id, "send_input", target=_agent(request), message=task)


def wait(call_id: str) -> Reply:
    """Waits for the last subagent that was spawned."""
    return lambda request: _agent_call(call_id, "wait_agent", targets=[_agent(request)])


def _call(call_id: str, name: str, **arguments: object) -> Json:
    call = {"name": name, "call_id": call_id, "arguments": json.dumps(arguments)}
    return {"type": "function_call", **call}


def _agent_call(call_id: str, name: str, **arguments: object) -> Json:
    return {**_call(call_id, name, **arguments), "namespace": "multi_agent_v1"}


def _agent(request: Json) -> str:
    outputs = [str(item.get("output")) for item in request["input"]]
    spawned = [json.loads(output) for output in outputs if output.startswith('{"agent_id"')]
    return str(spawned[-1]["agent_id"])


@dataclass
class Exchange:
    request: Json
    bill: dict[str, int] | None
    """None if the request was refused."""
    role: str
    thread_id: str

    @property
    def prompt(self) -> str:
        """The text that ends the request, skills aside, if it is the first of a call."""
        texts = (str(item["content"][0]["text"]) for item in reversed(self.request["input"]))
        return next(text for text in texts if not text.startswith("<skill>"))


def billed(exchanges: Iterable[Exchange]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for exchange in exchanges:
        total.update(exchange.bill or {})
    return dict(total)


@contextmanager
def serving(
    script: Iterable[Reply], subagents: Iterable[Reply] = ()
) -> Iterator[tuple[str, list[Exchange]]]:
    """Gives the base URL and the ledger. A request gets its script's next item, or an error.

    Subagents have a script of their own, since their requests race with the parent's.
    """
    ledger: list[Exchange] = []
    replies: dict[str, Iterator[Reply]] = {
        "main": iter(script),
        "subagent": iter(subagents),
        "approval_review": repeat(say('{"outcome":"allow"}')),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            request = json.loads(body)
            role = ROLES[self.headers["x-openai-subagent"]]
            reply = next(replies[role], None)
            item = reply(request) if callable(reply) else reply
            number = len(ledger) + 1
            bill = _bill(number, len(body)) if item else None
            ledger.append(Exchange(request, bill, role, self.headers["thread-id"]))
            self.send_response(200 if bill else 400)
            self.send_header("content-type", "text/event-stream" if bill else "application/json")
            self.end_headers()
            refusal = json.dumps({"error": {"message": "The script has run out."}})
            answer = _events(f"resp_{number}", item, bill) if item and bill else refusal
            self.wfile.write(answer.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", ledger
        finally:
            server.shutdown()


@contextmanager
def playing(
    script: Iterable[Reply], home: Path, subagents: Iterable[Reply] = ()
) -> Iterator[tuple[dict[str, str], list[Exchange]]]:
    """Like `serving`, but gives the whole environment for a Codex that lives in `home`."""
    codex_home = home / "codex"
    codex_home.mkdir()
    with serving(script, subagents) as (url, ledger):
        config = Path(__file__).with_name("config.toml").read_text()
        (codex_home / "config.toml").write_text(f'{config}base_url = "{url}"\n')
        yield {"HOME": str(home), "CODEX_HOME": str(codex_home), "PATH": os.environ["PATH"]}, ledger


def _bill(number: int, request_bytes: int) -> dict[str, int]:
    """No two requests cost the same, so a sum of the wrong ones cannot pass for the right one."""
    return {
        "input_tokens": request_bytes // 4,
        "cached_input_tokens": 16 * number**2,
        "cache_write_input_tokens": 8 * number**2,
        "output_tokens": 3 << number,
        "reasoning_output_tokens": 1 << number,
    }


def _events(response_id: str, item: Json, bill: dict[str, int]) -> str:
    usage = {
        "input_tokens": bill["input_tokens"],
        "input_tokens_details": {
            "cached_tokens": bill["cached_input_tokens"],
            "cache_write_tokens": bill["cache_write_input_tokens"],
        },
        "output_tokens": bill["output_tokens"],
        "output_tokens_details": {"reasoning_tokens": bill["reasoning_output_tokens"]},
        "total_tokens": bill["input_tokens"] + bill["output_tokens"],
    }
    events: list[Json] = [
        {"type": "response.created", "response": {"id": response_id}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": response_id, "usage": usage}},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
