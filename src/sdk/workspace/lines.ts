import { readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { openFile, pathFailure } from "./files.js";
import type { Opened } from "./open.js";
import type { ProjectPath } from "./paths.js";

export interface LineReader {
  /** Only this much of each line is kept. */
  maxBytes: number;
  /** Other lines are counted but never decoded. */
  wants(number: number): boolean;
  /** `text` has no line ending, and lacks `cutBytes` of the line. Returning false ends the scan. */
  take(number: number, text: string, cutBytes: number): boolean;
}

const CHUNK_BYTES = 256 * 1024;
/** As in git, a file is binary when it has a NUL this early. */
export const SNIFFED_BYTES = 8000;
const LF = 10;
const decoder = new TextDecoder();

/** Goes through a text file of any size in bounded memory. Returns the number of the last line seen. */
export async function scanLines(path: ProjectPath, reader: LineReader, signal: AbortSignal): Promise<number> {
  using file = openFile(path);
  const line = new PendingLine(reader);
  let isFirst = true;
  for (const chunk of chunksOf(file)) {
    if (!isFirst) await setImmediate(undefined, { signal });
    else if (chunk.subarray(0, SNIFFED_BYTES).includes(0)) {
      throw pathFailure(path, `is binary or UTF-16 (${file.stats.size} bytes), and cannot be shown.`);
    }
    isFirst = false;
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      line.add(chunk, start, end);
      if (!line.end()) return line.ended;
      start = end + 1;
    }
    line.add(chunk, start, chunk.length);
  }
  if (line.bytes > 0) line.end();
  return line.ended;
}

/** Each chunk overwrites the last. A small file costs one read, with no trip to the thread pool. */
function* chunksOf({ fd, stats }: Opened): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(stats.size, CHUNK_BYTES));
  for (let left = stats.size; left > 0; ) {
    const length = readSync(fd, buffer);
    if (length === 0) return;
    left -= length;
    yield buffer.subarray(0, length);
  }
}

/** The line being read, which may span many chunks. */
class PendingLine {
  ended = 0;
  bytes = 0;
  private readonly kept: Buffer;

  constructor(private readonly reader: LineReader) {
    this.kept = Buffer.allocUnsafe(reader.maxBytes);
  }

  add(chunk: Buffer, start: number, end: number): void {
    if (this.reader.wants(this.ended + 1)) chunk.copy(this.kept, this.bytes, start, end);
    this.bytes += end - start;
  }

  end(): boolean {
    const { bytes, kept, reader } = this;
    this.bytes = 0;
    if (!reader.wants(++this.ended)) return true;
    const text = decoder.decode(kept.subarray(0, bytes)).replace(/\r$/, "");
    return reader.take(this.ended, text, Math.max(0, bytes - kept.length));
  }
}
