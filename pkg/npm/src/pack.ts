// Packs the npm package, with every binary that pkg/build has left in a folder.
//
// The binaries are inside the one package. If each platform had its own optional package, a lock
// file would lack those that npm could not find, and npm 11 would then refuse to run `npm ci`.
import { execSync } from "node:child_process";
import { chmodSync, cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const BINARY_NAME =
  /^ctxtrace-(?<version>.+)-(?<platform>(?:darwin|linux|win32)-(?:arm64|x64))(?<exe>\.exe)?$/;

interface Crate {
  version: string;
  description: string;
  license: string;
  keywords: string[];
}

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

function readCrate(): Crate {
  const json = execSync("cargo metadata --no-deps --format-version 1", { cwd: here(".") });
  return (JSON.parse(json.toString()) as { packages: [Crate] }).packages[0];
}

function manifest(crate: Crate): object {
  return {
    name: "ctxtrace",
    version: crate.version,
    description: crate.description,
    license: crate.license,
    keywords: crate.keywords,
    type: "module",
    engines: { node: ">=20.6" },
    bin: { ctxtrace: "cli.js" },
    exports: { types: "./index.d.ts", default: "./index.js" },
    preferUnplugged: true,
    peerDependencies: { "@openai/codex-sdk": "*" },
    peerDependenciesMeta: { "@openai/codex-sdk": { optional: true } },
  };
}

function copyBinaries(crate: Crate, folder: string, stage: string): void {
  for (const name of readdirSync(folder)) {
    const { version, platform, exe = "" } = BINARY_NAME.exec(name)?.groups ?? {};
    if (version !== crate.version || platform === undefined) continue;
    const binary = join(stage, "bin", platform, `ctxtrace${exe}`);
    cpSync(join(folder, name), binary);
    // A binary that was built on another machine may have lost its mode on the way here.
    chmodSync(binary, 0o755);
  }
}

const [folder] = process.argv.slice(2);
if (folder === undefined) {
  console.error("usage: pack.js FOLDER");
  process.exit(2);
}
const crate = readCrate();
const stage = mkdtempSync(join(tmpdir(), "ctxtrace-"));
try {
  const modules = readdirSync(here(".")).filter((name) => !name.startsWith("pack."));
  for (const file of [...modules, "../../../README.md", "../../../LICENSE"]) {
    cpSync(here(file), join(stage, basename(file)));
  }
  copyBinaries(crate, folder, stage);
  writeFileSync(join(stage, "package.json"), `${JSON.stringify(manifest(crate), null, 2)}\n`);
  const env = { ...process.env, npm_config_pack_destination: resolve(folder) };
  execSync("npm pack --loglevel error", { cwd: stage, env, stdio: "inherit" });
} finally {
  rmSync(stage, { recursive: true });
}
