"""Traces the calls of the `openai-codex` SDK, and reads the traces back.

The types of the lines are in `ctxtrace.lines`.
"""

from __future__ import annotations

import codecs
import io
import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import files
from pathlib import Path
from typing import TYPE_CHECKING, cast

from . import lines

if TYPE_CHECKING:
    from openai_codex import CodexConfig

__all__ = ["binary_path", "lines", "read_trace", "traced"]

_BINARY_NAME = "ctxtrace.exe" if os.name == "nt" else "ctxtrace"
_FORMAT_VERSION = 1
_LINE_START = f'{{"v":{_FORMAT_VERSION},"kind":'


def binary_path() -> Path:
    """Returns the path of the ctxtrace binary, which need not be on PATH."""
    # `pip install --target` moves the binary to `bin` beside this package, without correcting its
    # list of installed files. That list then points outside the target, so it is tried second.
    candidates = [Path(__file__).parent.parent / "bin" / _BINARY_NAME]
    candidates += (Path(file.locate()) for file in files("ctxtrace") or ())
    for path in candidates:
        if path.name == _BINARY_NAME and path.is_file():
            return path.resolve()
    raise FileNotFoundError(
        "the ctxtrace binary is missing: install the package again. With --target, install all "
        "packages in one command, since pip does not merge their bin folders"
    )


def read_trace(path: str | os.PathLike[str]) -> Iterator[lines.Line]:
    """Reads a file of ctxtrace's lines, such as `trace/context-trace.json`, one line at a time.

    Lines are returned as they were stored, so those of an older release lack the fields that were
    added later. A line that is not JSON, as when its writer was killed, is skipped with a warning.
    JSON that ctxtrace did not write, such as a record of a rollout, raises `ValueError`.

        calls = [line for line in read_trace(path) if line["kind"] == "call"]
    """
    for number, text in enumerate(_text_lines(Path(path)), start=1):
        # A byte order mark can start any line, if one file was joined to another.
        record = text.removeprefix("\ufeff").strip()
        if not record:
            continue
        place = f"{os.fspath(path)}:{number}"
        try:
            line = json.loads(record)
        except json.JSONDecodeError:
            warnings.warn(f"{place}: skipped a damaged line", stacklevel=2)
            # A torn line has no line feed, so a whole line may have been appended directly to it.
            try:
                line = json.loads(record[record.rindex(_LINE_START) :])
            except ValueError:
                continue
        if not (isinstance(line, dict) and line.get("v") == _FORMAT_VERSION and "kind" in line):
            raise ValueError(f"{place}: not a line of ctxtrace's format {_FORMAT_VERSION}")
        yield cast(lines.Line, line)


def _text_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        # The `>` of Windows PowerShell writes UTF-16 with this byte order mark.
        encoding = "utf-16-le" if file.peek().startswith(codecs.BOM_UTF16_LE) else "utf-8"
        # A line can be torn in the middle of a character, which must not stop the reading.
        with io.TextIOWrapper(file, encoding, errors="replace", newline="\n") as text:
            yield from text


def traced(
    config: CodexConfig | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    flags: Sequence[str] = (),
) -> CodexConfig:
    """Returns a copy of `config` whose Codex appends a line per turn to `trace/context-trace.json`.

    `labels` are put on every line, and `flags` are further options of `ctxtrace run`.

        with Codex(traced(labels={"step": "analysis"})) as codex: ...
    """
    # The rest of this package works without the SDK, so the SDK is imported only here.
    from openai_codex import CodexConfig

    config = config or CodexConfig()
    if config.launch_args_override is None and config.codex_bin is None:
        config = _with_bundled_codex(config)
    codex = config.launch_args_override or (
        str(config.codex_bin),
        *(word for setting in config.config_overrides for word in ("--config", setting)),
        *("app-server", "--listen", "stdio://"),
    )
    label_flags = (f"--label={key}={value}" for key, value in (labels or {}).items())
    command = (str(binary_path()), "run", *label_flags, *flags, "--", *codex)
    return replace(config, launch_args_override=command)


def _with_bundled_codex(config: CodexConfig) -> CodexConfig:
    """Selects the SDK's own Codex and puts its tools, such as rg, on PATH, as the SDK would."""
    from codex_cli_bin import bundled_codex_path, bundled_path_dir  # type: ignore[import-untyped]

    env = dict(config.env or {})
    folders = (bundled_path_dir(), env.get("PATH", os.environ.get("PATH")))
    env["PATH"] = os.pathsep.join(str(folder) for folder in folders if folder)
    return replace(config, codex_bin=str(bundled_codex_path()), env=env)
