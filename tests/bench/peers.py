"""The tools that a user might pick instead: how to run each, and how to read its answer."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inputs import CACHE, Input
from measure import Argv, Command, Failure, output, probe

CCUSAGE = "ccusage@20.0.24"
CCUSAGE_HOME = CACHE / "ccusage-home"

# The same sums as examples/serde_reader.rs, and streaming like it.
JQ_PROGRAM = """
def zero: {input_tokens: 0, cached_input_tokens: 0, output_tokens: 0};
foreach ((inputs | .payload | objects), {type: "task_complete"}) as $event ({sums: zero};
  if $event.type == "task_complete" then {sums: zero, finished: .sums}
  elif $event.type == "token_count" then
    {sums: (.sums | with_entries(.value += $event.info.last_token_usage[.key]))}
  else {sums} end;
  .finished // empty | select(. != zero))
"""


@dataclass(frozen=True)
class Peer:
    version: str
    command: Callable[[Input], Command]
    tokens: Callable[[bytes], int]  # input plus output tokens, from what the command printed
    slow: bool


def as_filter(*argv: str | Path) -> Callable[[Input], Command]:
    """A program that takes a path, or reads stdin without one."""
    return lambda source: (
        Command(argv, piped_from=source.path) if source.piped else Command([*argv, source.path])
    )


def tokens_of_turns(printed: bytes) -> int:
    turns = map(json.loads, printed.splitlines())
    return sum(turn["input_tokens"] + turn["output_tokens"] for turn in turns)


def jq() -> Peer:
    if not (version := probe("jq", "--version")):
        raise Failure("not installed")
    return Peer(version, as_filter("jq", "-nc", JQ_PROGRAM), tokens_of_turns, slow=True)


def serde_reader(ctxtrace: Path) -> Peer:
    program = ctxtrace.parent / "examples/serde_reader"
    if not program.exists():
        raise Failure("not built beside ctxtrace (`cargo build --release --examples`)")
    version = f"serde reader by {probe('rustc', '--version') or 'rustc'}"
    return Peer(version, as_filter(program), tokens_of_turns, slow=False)


def ccusage() -> Peer:
    program = install_ccusage()
    offline = without_network()

    def command(source: Input) -> Command:
        if source.piped:
            raise Failure("reads no pipe")
        make_only_session(source.path)
        env = {"HOME": str(CCUSAGE_HOME), "CODEX_HOME": str(CCUSAGE_HOME)}
        return Command([*offline, program, "codex", "session", "--json", "--offline"], env)

    def tokens(printed: bytes) -> int:
        return int(json.loads(printed)["totals"]["totalTokens"])

    version = f"{CCUSAGE} ({'in' if offline else 'without'} `unshare -n`)"
    return Peer(version, command, tokens, slow=True)


def install_ccusage() -> Path:
    """The native program inside the package, so that node's start-up is not charged to it."""
    prefix = CACHE / CCUSAGE
    native = "node_modules/@ccusage/*/bin/ccusage"
    if not any(prefix.glob(native)):
        if not (shutil.which("node") and shutil.which("npm")):
            raise Failure("needs node and npm")
        print(f"installing {CCUSAGE}", file=sys.stderr)
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        output(Command(["npm", "install", "--prefix", prefix, *quiet, CCUSAGE]))
    if not (program := next(prefix.glob(native), None)):
        raise Failure("has no build for this platform")
    program.chmod(0o755)
    return program


def without_network() -> Argv:
    """A prefix that takes the network away from a command, where the system allows that."""
    if unshare := shutil.which("unshare"):
        for flags in ["-n", "-rn"]:
            if probe(unshare, flags, "true") is not None:
                return [unshare, flags]
    return []


def make_only_session(path: Path) -> None:
    """ccusage reads a Codex home rather than a file, and passes over symbolic links."""
    session = CCUSAGE_HOME / "sessions/rollout-bench.jsonl"
    session.parent.mkdir(parents=True, exist_ok=True)
    session.unlink(missing_ok=True)
    try:
        os.link(path.resolve(), session)
    except OSError:
        shutil.copyfile(path, session)
