"""The records of a session, in the classic layout: no `ordinal` or `token_usage_record`."""

import base64
import random
import time
import uuid
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import BinaryIO

from .corpus import WORDS, Corpus, dumps
from .profiles import MB, Profile
from .totals import Totals, Usage

EPOCH = 1_767_225_600  # 2026-01-01T00:00:00Z
CONTEXT_WINDOW = 258_400
BASE_CONTEXT_TOKENS = 9_000
MODEL = "gpt-5-codex"
CWD = "/home/user/project"


@lru_cache(maxsize=1)
def iso_seconds(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


class Session:
    """Writes records and keeps the totals in step with them."""

    def __init__(self, out: BinaryIO, profile: Profile, seed: int) -> None:
        self.out = out
        self.profile = profile
        self.rng = random.Random(seed)
        self.corpus = Corpus(self.rng)
        self.base64 = base64.b64encode(self.rng.randbytes(6 * MB))
        self.images: list[tuple[int, int]] = []  # spans of self.base64
        self.totals = Totals()
        self.clock_ms = EPOCH * 1000
        self.context_tokens = BASE_CONTEXT_TOKENS
        self.cached_tokens = 0

    def size(self, bounds: tuple[int, int]) -> int:
        """A log-uniform size: mostly small, sometimes large."""
        low, high = bounds
        return int(low * (high / low) ** self.rng.random()) if low else 0

    def new_uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def base64_span(self, size: int) -> tuple[int, int]:
        start = self.rng.randrange(len(self.base64) - size)
        return start, start + size // 4 * 4

    def timestamp(self) -> str:
        self.clock_ms += self.rng.randrange(1, 900)
        seconds, millis = divmod(self.clock_ms, 1000)
        return f"{iso_seconds(seconds)}.{millis:03}Z"

    def stream(self, kind: str, payload: Iterable[bytes]) -> None:
        """Write one record whose payload arrives in serialised pieces."""
        head = f'{{"timestamp":"{self.timestamp()}","type":"{kind}","payload":'
        length = self.out.write(head.encode())
        length += sum(map(self.out.write, payload))
        length += self.out.write(b"}\n")
        self.totals.bytes += length
        self.totals.lines += 1
        self.totals.longest_line_bytes = max(self.totals.longest_line_bytes, length)

    def record(self, kind: str, **payload: object) -> None:
        self.stream(kind, [dumps(payload).encode()])

    def start(self) -> str:
        """Begin a thread, whose totals start from nothing, and give its id."""
        self.totals = Totals()
        self.context_tokens, self.cached_tokens = BASE_CONTEXT_TOKENS, 0
        thread_id = self.new_uuid()
        self.record(
            "session_meta",
            session_id=thread_id,
            id=thread_id,
            timestamp=self.timestamp(),
            cwd=CWD,
            originator="codex_cli_rs",
            cli_version="0.0.0",
            source="cli",
            model_provider="openai",
            base_instructions={"text": self.corpus.text(20_000)},
        )
        return thread_id

    def turn(self, output_size: int | None = None) -> None:
        turn_id = self.new_uuid()
        self.totals.turns += 1
        self.record(
            "event_msg",
            type="task_started",
            turn_id=turn_id,
            model_context_window=CONTEXT_WINDOW,
            collaboration_mode_kind="default",
        )
        self.record(
            "turn_context",
            turn_id=turn_id,
            cwd=CWD,
            approval_policy="never",
            sandbox_policy={"type": "danger-full-access"},
            permission_profile={"type": "disabled"},
            model=MODEL,
            effort="medium",
            summary="auto",
        )
        self.user_message()
        for _ in range(self.rng.randint(*self.profile.calls_per_turn)):
            self.reasoning()
            self.command(output_size or self.size(self.profile.output_size))
        answer = self.corpus.text(self.size(self.profile.message_size))
        self.record("event_msg", type="agent_message", message=answer)
        content = [{"type": "output_text", "text": answer}]
        self.record("response_item", type="message", role="assistant", content=content)
        self.token_count()
        if self.context_tokens > CONTEXT_WINDOW * 0.7:
            self.compact()
        self.record("event_msg", type="task_complete", turn_id=turn_id, last_agent_message=answer)

    def user_message(self) -> None:
        prompt = self.corpus.text(self.size(self.profile.message_size))
        if self.profile.images_kept:
            for _ in range(3):
                self.images.append(self.base64_span(self.size((200_000, 4 * MB))))
                self.stream("response_item", self.image_message(self.images[-1]))
            del self.images[: -self.profile.images_kept]
        content = [{"type": "input_text", "text": prompt}]
        self.record("response_item", type="message", role="user", content=content)
        self.record("event_msg", type="user_message", message=prompt, images=[], local_images=[])

    def image_message(self, span: tuple[int, int]) -> Iterator[bytes]:
        yield b'{"type":"message","role":"user","content":[{"type":"input_image",'
        yield b'"image_url":"data:image/png;base64,'
        yield self.base64[slice(*span)]
        yield b'"}]}'

    def reasoning(self) -> None:
        summary = "**" + " ".join(self.rng.choices(WORDS, k=5)) + "**"
        secret = self.base64[slice(*self.base64_span(self.size(self.profile.reasoning_size)))]
        self.record("event_msg", type="agent_reasoning", text=summary)
        self.record(
            "response_item",
            type="reasoning",
            summary=[{"type": "summary_text", "text": summary}],
            content=None,
            encrypted_content="gAAAAABp" + secret.decode(),
        )

    def command(self, output_size: int) -> None:
        call_id = f"call_{self.rng.getrandbits(96):024x}"
        cmd = "\n".join(
            'rg -n "{}_{}" src/{}'.format(*self.rng.choices(WORDS, k=3))
            for _ in range(self.profile.lines_per_command)
        )
        self.totals.commands += 1
        self.record(
            "response_item",
            type="function_call",
            name="exec_command",
            arguments=dumps({"cmd": cmd, "workdir": CWD}),
            call_id=call_id,
        )
        self.stream("response_item", self.command_output(call_id, output_size))
        self.token_count()
        self.context_tokens += min(output_size // 4, 10_000)

    def command_output(self, call_id: str, size: int) -> Iterator[bytes]:
        seconds = self.rng.random()
        banner = f"Wall time: {seconds:.4f} seconds\nProcess exited with code 0\nOutput:\n"
        self.totals.command_output_bytes += len(banner)
        head = dumps({"type": "function_call_output", "call_id": call_id, "output": banner})
        yield head.removesuffix('"}').encode()
        while size > 0:
            run, decoded = self.corpus.escaped_text(min(size, MB))
            self.totals.command_output_bytes += decoded
            size -= MB
            yield run
        yield b'"}'

    def token_count(self) -> None:
        reasoning = self.rng.randrange(400)
        output = reasoning + self.rng.randrange(20, 300)
        context = self.context_tokens
        last = Usage(context, self.cached_tokens, output, reasoning, context + output)
        self.totals.usage.add(last)
        self.cached_tokens = context // 128 * 128
        self.context_tokens += output
        resets_at = self.clock_ms // 1000 + 9_000
        self.record(
            "event_msg",
            type="token_count",
            info={
                "total_token_usage": vars(self.totals.usage),
                "last_token_usage": vars(last),
                "model_context_window": CONTEXT_WINDOW,
            },
            rate_limits={
                "limit_id": "codex",
                "limit_name": None,
                "primary": {"used_percent": 12.0, "window_minutes": 300, "resets_at": resets_at},
                "secondary": {"used_percent": 4.0, "window_minutes": 10080, "resets_at": resets_at},
                "credits": None,
                "plan_type": "pro",
            },
        )

    def compact(self) -> None:
        self.totals.compactions += 1
        self.stream("compacted", self.replacement_history())
        self.record("event_msg", type="context_compacted")
        self.context_tokens = BASE_CONTEXT_TOKENS + 1_000 * len(self.images)
        self.cached_tokens = 0

    def replacement_history(self) -> Iterator[bytes]:
        yield b'{"message":"","replacement_history":['
        for span in self.images:
            yield from self.image_message(span)
            yield b","
        secret = self.base64[slice(*self.base64_span(12_000))].decode()
        yield dumps({"type": "compaction", "encrypted_content": "gAAAAABp" + secret}).encode()
        yield b"]}"
