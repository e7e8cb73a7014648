import type { Codex, Thread } from "@openai/codex-sdk";

/** One call to Codex. */
export interface Call {
  /** Its label in the trace. */
  step: string;
  workspace: string;
  prompt: string;
  outputSchema?: object;
  /** The thread to continue. Without one, the call is independent. */
  threadId?: string | null;
}

export interface Answer {
  text: string;
  threadId: string | null;
}

/** Makes a call, and leaves one line for it in the workspace's trace/context-trace.json. */
export type TracedRun = (call: Call) => Promise<Answer>;

export function threadFor(codex: Codex, { workspace, threadId }: Call): Thread {
  const options = { workingDirectory: workspace, skipGitRepoCheck: true };
  return threadId ? codex.resumeThread(threadId, options) : codex.startThread(options);
}
