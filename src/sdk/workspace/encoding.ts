import { attempt } from "../../util/paths.js";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

const BYTE_ORDER_MARKS: Record<string, Encoding> = { fffe: "utf-16le", feff: "utf-16be" };

/** A file is UTF-16 only if its byte-order mark says so. */
export function encodingOf(start: Buffer): Encoding {
  return BYTE_ORDER_MARKS[start.toString("hex", 0, 2)] ?? "utf-8";
}

/** Keeps a byte-order mark. Returns undefined unless `encode` would give the same bytes back. */
export function decode(bytes: Buffer, encoding: Encoding): string | undefined {
  return attempt(() => new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes));
}

export function encode(text: string, encoding: Encoding = "utf-8"): Buffer {
  const bytes = Buffer.from(text, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
