// The real SDK and ctxtrace, with a stand-in for Codex. tests/e2e/ uses the real Codex too.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { readTrace } from "ctxtrace";
import { throughFilter } from "../src/through-filter.js";
import { throughWrapper } from "../src/through-wrapper.js";
import { handleTicket } from "../src/ticket.js";

const scratch = mkdtempSync(join(tmpdir(), "ticket-runner-"));
process.on("exit", () => {
  rmSync(scratch, { recursive: true });
});
process.env.CTXTRACE_CODEX = resolve("test/stand-in-codex");
process.env.CODEX_HOME = scratch;

for (const run of [throughWrapper, throughFilter]) {
  await test(`${run.name} leaves one line for each call`, async () => {
    const workspace = join(scratch, run.name);
    await assert.rejects(handleTicket(run, workspace, "ticket.md", ["fail"]), /refused/);
    const facts = [];
    for await (const line of readTrace(join(workspace, "trace/context-trace.json"))) {
      assert.equal(line.kind, "call");
      const inputFiles = line.workspace?.input?.files;
      facts.push([line.labels.step, line.status, inputFiles, line.usage?.uncached_input_tokens]);
    }
    assert.deepEqual(facts, [
      ["analysis", "completed", 1, 5],
      ["normalise", "completed", 2, 5],
      ["question-1", "failed", 2, undefined],
    ]);
  });

  await test(`${run.name} answers even if the trace cannot be written`, async () => {
    const workspace = join(scratch, `${run.name}-blocked`);
    mkdirSync(join(workspace, "trace/context-trace.json"), { recursive: true });
    await handleTicket(run, workspace, "ticket.md");
    assert.equal(readFileSync(join(workspace, "output/normalise"), "utf8"), "A draft.");
  });
}
