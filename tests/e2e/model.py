"""A Responses API on loopback that plays a script, and keeps what it was asked and billed."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def say(text: str) -> Json:
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content}


def run(call_id: str, command: str) -> Json:
    arguments = json.dumps({"cmd": command, "login": False, "yield_time_ms": 30_000})
    call = {"name": "exec_command", "call_id": call_id, "arguments": arguments}
    return {"type": "function_call", **call}


@dataclass
class Exchange:
    request: Json
    bill: dict[str, int] | None
    """None if the request was refused."""

    @property
    def prompt(self) -> str:
        """The text that ends the request, if it is the first of a call."""
        return str(self.request["input"][-1]["content"][0]["text"])


@contextmanager
def serving(script: list[Json]) -> Iterator[tuple[str, list[Exchange]]]:
    """Gives the base URL and the ledger. A request gets the script's next item, or an error."""
    ledger: list[Exchange] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            number = len(ledger) + 1
            bill = _bill(number, len(body)) if number <= len(script) else None
            ledger.append(Exchange(json.loads(body), bill))
            self.send_response(200 if bill else 400)
            self.send_header("content-type", "text/event-stream" if bill else "application/json")
            self.end_headers()
            refusal = json.dumps({"error": {"message": "The script has run out."}})
            answer = _events(f"resp_{number}", script[number - 1], bill) if bill else refusal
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
def playing(script: list[Json], home: Path) -> Iterator[tuple[dict[str, str], list[Exchange]]]:
    """Like `serving`, but gives the whole environment for a Codex that lives in `home`."""
    codex_home = home / "codex"
    codex_home.mkdir()
    with serving(script) as (url, ledger):
        config = Path(__file__).with_name("config.toml").read_text()
        (codex_home / "config.toml").write_text(f'{config}base_url = "{url}"\n')
        yield {"HOME": str(home), "CODEX_HOME": str(codex_home), "PATH": os.environ["PATH"]}, ledger


def _bill(number: int, request_bytes: int) -> dict[str, int]:
    """No two requests cost the same, so a sum of the wrong ones cannot pass for the right one."""
    return {
        "input_tokens": request_bytes // 4,
        "cached_input_tokens": 16 << number,
        "cache_write_input_tokens": 8 << number,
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
