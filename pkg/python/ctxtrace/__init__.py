"""Tracing the calls of the `openai-codex` SDK with the ctxtrace binary in this wheel."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import files
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from openai_codex import CodexConfig

__all__ = ["binary_path", "traced"]


def binary_path() -> Path:
    """The path of the ctxtrace binary, which need not be on PATH."""
    for file in files("ctxtrace") or ():
        if file.name in ("ctxtrace", "ctxtrace.exe"):
            return Path(file.locate()).resolve()
    raise FileNotFoundError("the ctxtrace package has no binary: install it from a wheel")


def traced(
    config: CodexConfig | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    flags: Sequence[str] = (),
) -> CodexConfig:
    """A copy of `config` whose Codex appends one line per turn to `trace/context-trace.json`.

    `labels` are put on every line, and `flags` are further options of `ctxtrace run`.

        with Codex(traced(labels={"step": "analysis"})) as codex: ...
    """
    # The binary is of use without the SDK, so that is imported only here.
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
    """As the SDK does by itself: its own Codex, with that one's tools, such as rg, on PATH."""
    from codex_cli_bin import bundled_codex_path, bundled_path_dir  # type: ignore[import-untyped]

    env = dict(config.env or {})
    folders = (bundled_path_dir(), env.get("PATH", os.environ.get("PATH")))
    env["PATH"] = os.pathsep.join(str(folder) for folder in folders if folder)
    return replace(config, codex_bin=str(bundled_codex_path()), env=env)
