import { execFileSync } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Codex } from "@openai/codex-sdk";
import { binaryPath } from "ctxtrace";
import { type Answer, type Call, threadFor } from "./call.js";

/** The application takes a snapshot, calls Codex, and pipes both through the filter. */
export async function throughFilter(call: Call): Promise<Answer> {
  const thread = threadFor(new Codex({ codexPathOverride: process.env.CTXTRACE_CODEX }), call);
  const snapshot = warnOnFailure(() => takeSnapshot(call)) ?? "";
  // `run` throws if the call fails, and then there is no Turn.
  let turn: object = { items: [], status: "failed" };
  try {
    const result = await thread.run(call.prompt, { outputSchema: call.outputSchema });
    turn = result;
    return { text: result.finalResponse, threadId: thread.id };
  } finally {
    // A Turn does not name its thread. With the id, ctxtrace is sure to find the right rollout.
    const input = snapshot + JSON.stringify({ ...turn, thread_id: thread.id });
    warnOnFailure(() => {
      const line = ctxtrace([], input);
      appendFileSync(join(call.workspace, "trace", "context-trace.json"), line);
    });
  }
}

function takeSnapshot({ step, workspace, prompt, outputSchema }: Call): string {
  const flags = ["--label", `step=${step}`, "--workspace", workspace];
  const given = { prompt, schema: outputSchema && JSON.stringify(outputSchema) };
  for (const [name, text] of Object.entries(given)) {
    if (text === undefined) continue;
    const path = join(workspace, "work", `${step}.${name}`);
    writeFileSync(path, text);
    flags.push(`--${name}`, path);
  }
  return ctxtrace(["snapshot", ...flags]);
}

function ctxtrace(args: string[], input?: string): string {
  return execFileSync(binaryPath(), args, { input, encoding: "utf8" });
}

/** A failure to trace is not worth the loss of an answer that has been paid for. */
function warnOnFailure<T>(trace: () => T): T | undefined {
  try {
    return trace();
  } catch (error) {
    console.warn(`cannot trace the call: ${String(error)}`);
    return undefined;
  }
}
