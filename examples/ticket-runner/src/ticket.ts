import { copyFile, cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Answer, Call, TracedRun } from "./call.js";

const FOLDERS = ["input", "prompt", "work", "output", "trace"];

const REPLY_SCHEMA = {
  type: "object",
  properties: { severity: { enum: ["low", "high"], type: "string" }, reply: { type: "string" } },
  required: ["severity", "reply"],
  additionalProperties: false,
};

/**
 * Analyses a ticket, then normalises the reply in an independent call. Each question after that
 * goes to the thread of the analysis. Each step's answer is saved in output/.
 */
export async function handleTicket(
  run: TracedRun,
  workspace: string,
  ticket: string,
  questions: string[] = [],
): Promise<void> {
  async function ask(step: string, prompt: string, more: Partial<Call> = {}): Promise<Answer> {
    await writeFile(join(workspace, "prompt", `${step}.md`), prompt);
    const answer = await run({ step, workspace, prompt, ...more });
    await writeFile(join(workspace, "output", step), answer.text);
    return answer;
  }

  for (const folder of FOLDERS) await mkdir(join(workspace, folder), { recursive: true });
  await copyFile(ticket, join(workspace, "input", "ticket.md"));
  // Codex finds skills here, and reads one when a prompt names it with a dollar sign.
  await cp("skills", join(workspace, ".agents", "skills"), { recursive: true });

  const analysis = await ask("analysis", "Use $triage on input/ticket.md and draft a reply.");
  await writeFile(join(workspace, "input", "draft.md"), analysis.text);
  await ask("normalise", `Use $plain-words on this draft:\n\n${analysis.text}`, {
    outputSchema: REPLY_SCHEMA,
  });
  for (const [index, question] of questions.entries()) {
    await ask(`question-${String(index + 1)}`, question, { threadId: analysis.threadId });
  }
}
