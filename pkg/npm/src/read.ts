import { createReadStream } from "node:fs";
import { TextDecoder } from "node:util";
import type { Line } from "./lines.js";

const FORMAT_VERSION = 1;
const LINE_START = `{"v":${String(FORMAT_VERSION)},"kind":`;

/**
 * Reads a file of ctxtrace's lines, such as `trace/context-trace.json`, one line at a time.
 *
 * Lines are returned as they were stored, so those of an older release lack the fields that were
 * added later. A line that is not JSON, as when its writer was killed, is skipped with a process
 * warning. JSON that ctxtrace did not write, such as a record of a rollout, is an error.
 *
 * @example for await (const line of readTrace(path)) if (line.kind === "call") use(line.usage);
 */
export async function* readTrace(path: string | URL): AsyncGenerator<Line, void> {
  let number = 0;
  for await (const text of textLines(path)) {
    number += 1;
    // Besides white space, this drops the byte order mark of a file that was joined to another.
    const json = text.trim();
    if (json === "") continue;
    const place = `${String(path)}:${String(number)}`;
    let line = parse(json);
    if (line === undefined) {
      process.emitWarning(`${place}: skipped a damaged line`, "CtxtraceWarning");
      // A torn line has no line feed, so a whole line may have been appended directly to it.
      const start = json.lastIndexOf(LINE_START);
      if (start > 0) line = parse(json.slice(start));
      if (line === undefined) continue;
    }
    if (!isLine(line)) {
      throw new Error(`${place}: not a line of ctxtrace's format ${String(FORMAT_VERSION)}`);
    }
    yield line;
  }
}

/** Returns undefined if the text is not JSON. */
function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function isLine(value: unknown): value is Line {
  if (typeof value !== "object" || value === null) return false;
  return "v" in value && value.v === FORMAT_VERSION && "kind" in value;
}

/** Splits a file at its line feeds. Some releases of `readline` would also split it at U+2028. */
async function* textLines(path: string | URL): AsyncGenerator<string, void> {
  let decoder: TextDecoder | undefined;
  let unfinished = "";
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    // The `>` of Windows PowerShell writes UTF-16 with this byte order mark.
    decoder ??= new TextDecoder(chunk[0] === 0xff && chunk[1] === 0xfe ? "utf-16le" : "utf-8");
    const [first = "", ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    unfinished += first;
    for (const next of others) {
      yield unfinished;
      unfinished = next;
    }
  }
  yield unfinished;
}
