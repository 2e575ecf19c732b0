import { appendFileSync, closeSync, fdatasync, fstatSync, ftruncateSync, mkdirSync, openSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { FORMAT_VERSION } from "./paths.js";
import type { LogRecord } from "./records.js";

const syncFile = promisify(fdatasync);

const lineOf = (record: LogRecord, seq: number) =>
  `${JSON.stringify({ v: FORMAT_VERSION, seq, ...record })}\n`;

/** A log on disk. Writes are synchronous: they cost microseconds, and cannot overtake each other. */
export class LogFile {
  #descriptor: number;
  #size: number;

  /** `count` is the number of records that the file already holds. */
  constructor(
    readonly path: string,
    private count = 0,
  ) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.#descriptor = openSync(path, "a", 0o600);
    this.#size = fstatSync(this.#descriptor).size;
  }

  append(record: LogRecord): void {
    const line = Buffer.from(lineOf(record, this.count + 1));
    try {
      appendFileSync(this.#descriptor, line);
    } catch (error) {
      // On a full disk, the next opener would have no room to copy a torn line aside.
      ftruncateSync(this.#descriptor, this.#size);
      throw error;
    }
    this.#size += line.length;
    this.count++;
  }

  sync(): Promise<void> {
    return syncFile(this.#descriptor);
  }

  /** A crash leaves either the old records or the new. */
  async replace(records: readonly LogRecord[]): Promise<void> {
    const draft = `${this.path}.new`;
    const text = records.map((record, index) => lineOf(record, index + 1)).join("");
    try {
      await writeFile(draft, text, { mode: 0o600, flush: true });
      await rename(draft, this.path);
    } finally {
      await rm(draft, { force: true });
    }
    const previous = this.#descriptor;
    this.#descriptor = openSync(this.path, "a");
    closeSync(previous);
    this.#size = Buffer.byteLength(text);
    this.count = records.length;
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
