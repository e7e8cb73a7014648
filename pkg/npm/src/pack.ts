// Packs `ctxtrace`, and the package that holds one platform's binary. pkg/build runs it.
import { execSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** Node's name for the platform of each Rust target. */
const PLATFORMS = new Map([
  ["aarch64-apple-darwin", "darwin-arm64"],
  ["x86_64-apple-darwin", "darwin-x64"],
  ["aarch64-unknown-linux-gnu", "linux-arm64"],
  ["x86_64-unknown-linux-gnu", "linux-x64"],
  ["aarch64-pc-windows-msvc", "win32-arm64"],
  ["x86_64-pc-windows-msvc", "win32-x64"],
]);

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

function pack(out: string, files: string[], manifest: object): void {
  const cwd = mkdtempSync(join(tmpdir(), "ctxtrace-"));
  try {
    for (const file of [...files, here("../../../LICENSE")]) {
      copyFileSync(file, join(cwd, basename(file)));
    }
    writeFileSync(join(cwd, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    const env = { ...process.env, npm_config_pack_destination: resolve(out) };
    execSync("npm pack --loglevel error", { cwd, env, stdio: "inherit" });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const [target = "", binary, out] = process.argv.slice(2);
const platform = PLATFORMS.get(target);
if (!platform || !binary || !out) {
  console.error(`usage: pack.js ${[...PLATFORMS.keys()].join("|")} BINARY FOLDER`);
  process.exit(2);
}
const { version, description, license, keywords } = readCrate();
const [os, cpu] = platform.split("-");

pack(out, [binary], {
  name: `ctxtrace-${platform}`,
  version,
  description: `The ctxtrace binary for ${platform}`,
  license,
  os: [os],
  cpu: [cpu],
  preferUnplugged: true,
});

const modules = ["binaries.js", "binaries.d.ts", "cli.js", "index.js", "index.d.ts"];
pack(out, [...modules, "../../../README.md"].map(here), {
  name: "ctxtrace",
  version,
  description,
  license,
  keywords,
  type: "module",
  engines: { node: ">=20.6" },
  bin: { ctxtrace: "cli.js" },
  exports: { types: "./index.d.ts", default: "./index.js" },
  optionalDependencies: Object.fromEntries(
    [...PLATFORMS.values()].map((each) => [`ctxtrace-${each}`, version]),
  ),
  peerDependencies: { "@openai/codex-sdk": "*" },
  peerDependenciesMeta: { "@openai/codex-sdk": { optional: true } },
});
