import { createReadStream } from "node:fs";
import { messageOf } from "../../util/errors.js";
import { describeIssues } from "../core/check.js";
import { MinoError } from "../core/errors.js";
import { FORMAT_VERSION } from "./paths.js";
import { type LogRecord, logRecord } from "./records.js";

const LF = 0x0a;
const utf8 = new TextDecoder("utf-8", { fatal: true });

export interface LogEnd {
  /** How many records were read, and the bytes up to the last line feed. */
  count: number;
  size: number;
  /** What follows the last line feed: nothing, a record that lacks only that, or a torn line. */
  tail: Buffer;
  torn: boolean;
}

/** Hands each record to `visit`, until that returns "stop". Its throws are reported as damage at that line. */
export async function readLog(path: string, visit: (record: LogRecord) => unknown): Promise<LogEnd> {
  const end: LogEnd = { count: 0, size: 0, tail: Buffer.alloc(0), torn: false };
  for await (const line of linesOf(path)) {
    const json = decode(line);
    if (line.at(-1) === LF) end.size += line.length;
    else end.tail = line;
    if (json === undefined && end.tail === line) return { ...end, torn: true };
    try {
      if (visit(toRecord(json, ++end.count)) === "stop") break;
    } catch (cause) {
      const problem = `Line ${end.count} of ${path} cannot be read: ${messageOf(cause)}.`;
      const advice = "The file is untouched. Mend it, or start a new session.";
      throw new MinoError("session_corrupt", `${problem} ${advice}`, { cause });
    }
  }
  return end;
}

/** Splits on LF alone and keeps it. `readline` would also split on U+2028, which JSON leaves raw. */
async function* linesOf(path: string): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end + 1)]);
      pieces = [];
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
  }
  if (pieces.length > 0) yield Buffer.concat(pieces);
}

function decode(line: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(line));
  } catch {
    return undefined;
  }
}

function toRecord(json: unknown, line: number): LogRecord {
  if (!(json instanceof Object && "v" in json && "seq" in json)) throw new Error("it is not a JSON record");
  if (json.v !== FORMAT_VERSION) throw new Error(`format version ${Number(json.v)} needs a newer mino-sdk`);
  if (json.seq !== line) throw new Error("a record before it is missing or repeated");
  const { data, error } = logRecord.safeParse(json);
  if (error) throw new Error(describeIssues(error));
  if ((data.kind === "session") !== (line === 1)) throw new Error("only the first record is the header");
  return data;
}
