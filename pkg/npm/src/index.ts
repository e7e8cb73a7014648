import { delimiter } from "node:path";
import type { CodexOptions } from "@openai/codex-sdk";
import { binaryPath, sdkCodex } from "./binaries.js";

export * from "./lines.js";
export { readTrace } from "./read.js";
export { binaryPath };

export interface TracedOptions extends CodexOptions {
  /** Labels to put on the line of every call. */
  labels?: Record<string, string>;
  /** Further options of `ctxtrace run`, such as `["--out", "trace.jsonl"]`. */
  flags?: string[];
}

/**
 * Returns options for a Codex that appends one line per call to `trace/context-trace.json` in the
 * thread's working directory. The SDK's own options keep their meaning.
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
      // The SDK cannot pass extra arguments to its program, so they travel in the environment.
      CTXTRACE_RUN: JSON.stringify([...labelFlags, ...flags, "--", program]),
    },
  };
}

function withOnPath(folders: string[], env: Record<string, string>): Record<string, string> {
  if (folders.length === 0) return env;
  // On Windows the variable may have any letter case, and is usually spelt Path.
  const spellings = process.platform === "win32" ? Object.keys(env) : [];
  const name = spellings.find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  return { ...env, [name]: [...folders, env[name]].filter(Boolean).join(delimiter) };
}
