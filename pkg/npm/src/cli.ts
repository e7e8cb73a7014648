#!/usr/bin/env node
// The `npx ctxtrace` command. It runs the binary with this process's arguments, streams and signals.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { binaryPath } from "./binaries.js";

function fail(error: unknown): never {
  console.error(`ctxtrace: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(2);
}

try {
  const child = spawn(binaryPath(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    // On Windows the console signals the binary too, and `kill` would end it before it is done.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (code, signal) => {
    process.exit(signal ? 128 + constants.signals[signal] : code);
  });
} catch (error) {
  fail(error);
}
