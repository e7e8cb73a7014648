import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const PLATFORM = `${process.platform}-${process.arch}`;
const EXE = process.platform === "win32" ? ".exe" : "";

/** Returns the path of the ctxtrace binary, for running it without npx. */
export function binaryPath(): string {
  const path = fileURLToPath(new URL(`bin/${PLATFORM}/ctxtrace${EXE}`, import.meta.url));
  if (!existsSync(path)) throw new Error(`this ctxtrace package has no binary for ${PLATFORM}`);
  return path;
}

export interface CodexInstall {
  program: string;
  /** Folders of the tools that come with Codex, such as rg, which belong on its PATH. */
  toolFolders: string[];
}

/** Finds the Codex that the SDK would start by itself. */
export function sdkCodex(): CodexInstall {
  try {
    const sdk = import.meta.resolve("@openai/codex-sdk");
    const launcher = createRequire(sdk).resolve("@openai/codex/package.json");
    const native = createRequire(launcher).resolve(`@openai/codex-${PLATFORM}/package.json`);
    const vendor = join(dirname(native), "vendor");
    const [target = ""] = readdirSync(vendor);
    const existing = (...paths: string[]): string[] =>
      paths.map((path) => join(vendor, target, path)).filter((path) => existsSync(path));
    // In both pairs of paths, the second is where older releases of Codex keep it.
    const [program] = existing(`bin/codex${EXE}`, `codex/codex${EXE}`);
    if (program === undefined) throw new Error(`no Codex in ${vendor}`);
    return { program, toolFolders: existing("codex-path", "path") };
  } catch (cause) {
    throw new Error("cannot find the Codex of @openai/codex-sdk: set codexPathOverride", { cause });
  }
}
