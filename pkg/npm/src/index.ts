import { delimiter } from "node:path";
import type { CodexOptions } from "@openai/codex-sdk";
import { binaryPath, sdkCodex } from "./binaries.js";

export { binaryPath };

export interface TracedOptions extends CodexOptions {
  /** Put on the line of every call. */
  labels?: Record<string, string>;
  /** Further options of `ctxtrace run`, such as `["--out", "trace.jsonl"]`. */
  flags?: string[];
}

/**
 * Options for a Codex that appends one line per call to `trace/context-trace.json` in the thread's
 * working directory. The SDK's own options mean what they always do.
 *
 * @example const codex = new Codex(traced({ labels: { step: "analysis" } }));
 */
export function traced({ labels = {}, flags = [], ...options }: TracedOptions = {}): CodexOptions {
  const { program, toolFolders } = options.codexPathOverride
    ? { program: options.codexPathOverride, toolFolders: [] }
    : sdkCodex();
  const labelFlags = Object.entries(labels).map(([key, value]) => `--label=${key}=${value}`);
  return {
    ...options,
    codexPathOverride: binaryPath(),
    env: {
      ...withOnPath(toolFolders, options.env ?? (process.env as Record<string, string>)),
      // The SDK takes no arguments for its program, and uses no shell.
      CTXTRACE_RUN: JSON.stringify([...labelFlags, ...flags, "--", program]),
    },
  };
}

function withOnPath(folders: string[], env: Record<string, string>): Record<string, string> {
  if (folders.length === 0) return env;
  // Windows spells it Path, as a rule.
  const spellings = process.platform === "win32" ? Object.keys(env) : [];
  const name = spellings.find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  return { ...env, [name]: [...folders, env[name]].filter(Boolean).join(delimiter) };
}
