import { fileURLToPath } from "node:url";
import { Codex } from "@openai/codex-sdk";
import { type Answer, type Call, threadFor } from "./call.js";

/** This file runs from dist/src/. */
const TRACED_CODEX = fileURLToPath(new URL("../../traced-codex", import.meta.url));

/** The SDK starts `ctxtrace run` in place of Codex, and that does the rest. */
export async function throughWrapper(call: Call): Promise<Answer> {
  const codex = new Codex({
    codexPathOverride: TRACED_CODEX,
    // `env` replaces the whole environment. Without the spread there is no PATH or CODEX_HOME.
    env: { ...process.env, STEP: call.step },
  });
  const thread = threadFor(codex, call);
  const turn = await thread.run(call.prompt, { outputSchema: call.outputSchema });
  return { text: turn.finalResponse, threadId: thread.id };
}
