import { readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { encodingOf } from "./encoding.js";
import { openFile, pathFailure } from "./files.js";
import type { Opened } from "./open.js";
import type { ProjectPath } from "./paths.js";

export interface LineReader {
  /** Only this much of each line is kept. */
  maxBytes: number;
  /** Other lines are counted but never decoded. */
  wants(number: number): boolean;
  /** How many bytes at the start of a line to pass over. Default: none. */
  skips?(number: number): number;
  /**
   * `text` is `bytes` decoded, without a line ending. `cutBytes` more of the line follow it.
   * Returning false ends the scan.
   */
  take(number: number, text: string, cutBytes: number, bytes: Buffer): boolean;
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
  for (const chunk of asUtf8(chunksOf(file))) {
    if (!isFirst) await setImmediate(undefined, { signal });
    else if (chunk.subarray(0, SNIFFED_BYTES).includes(0)) {
      throw pathFailure(
        path,
        `is binary, or UTF-16 with no byte-order mark (${file.stats.size} bytes), and cannot be shown.`,
      );
    }
    isFirst = false;
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      line.add(chunk, start, end);
      if (!line.end()) return line.linesEnded;
      start = end + 1;
    }
    line.add(chunk, start, chunk.length);
  }
  if (line.bytes > 0) line.end();
  return line.linesEnded;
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

function* asUtf8(chunks: Iterable<Buffer>): Generator<Buffer> {
  let source: InstanceType<typeof TextDecoder> | undefined;
  for (const chunk of chunks) {
    source ??= new TextDecoder(encodingOf(chunk));
    yield source.encoding === "utf-8" ? chunk : Buffer.from(source.decode(chunk, { stream: true }));
  }
}

/** The line being read, which may span many chunks. */
class PendingLine {
  linesEnded = 0;
  bytes = 0;
  private readonly kept: Buffer;

  constructor(private readonly reader: LineReader) {
    this.kept = Buffer.allocUnsafe(reader.maxBytes);
  }

  add(chunk: Buffer, start: number, end: number): void {
    if (this.reader.wants(this.linesEnded + 1)) {
      const at = this.bytes - (this.reader.skips?.(this.linesEnded + 1) ?? 0);
      chunk.copy(this.kept, Math.max(0, at), Math.min(end, start + Math.max(0, -at)), end);
    }
    this.bytes += end - start;
  }

  end(): boolean {
    const { bytes, kept, reader } = this;
    this.bytes = 0;
    if (!reader.wants(++this.linesEnded)) return true;
    const length = Math.max(0, bytes - (reader.skips?.(this.linesEnded) ?? 0));
    const part = kept.subarray(0, length);
    return reader.take(this.linesEnded, decoder.decode(part).replace(/\r$/, ""), length - part.length, part);
  }
}
