import { Codex } from "@openai/codex-sdk";
import { traced } from "ctxtrace";
import { type Answer, type Call, threadFor } from "./call.js";

/** The SDK starts ctxtrace in place of Codex, and that does the rest. */
export async function throughWrapper(call: Call): Promise<Answer> {
  const codex = new Codex(
    traced({ labels: { step: call.step }, codexPathOverride: process.env.CTXTRACE_CODEX }),
  );
  const thread = threadFor(codex, call);
  const turn = await thread.run(call.prompt, { outputSchema: call.outputSchema });
  return { text: turn.finalResponse, threadId: thread.id };
}
