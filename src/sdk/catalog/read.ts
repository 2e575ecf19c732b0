import { constants } from "node:fs";
import { open, realpath } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { hasCode, messageOf } from "../core/errors.js";
import { isProtectedPath } from "../workspace/protected.js";

const MAX_FILE_BYTES = 64 * 1024;

/** A folder to stay in, and the Mino home to stay out of. */
export interface Bounds {
  root: string;
  home?: string;
}

/** The real path of `path`. Throws if that is out of bounds or protected. */
export async function realPathWithin({ root, home }: Bounds, path: string): Promise<string> {
  const real = await realpath(resolve(root, path));
  const inner = relative(await realpath(root), real);
  if (leaves(inner)) throw new Error("It leads outside the project. Put a copy in its place.");
  const inHome = home !== undefined && !leaves(relative(await realpath(home).catch(() => home), real));
  if (inHome || isProtectedPath(inner)) throw new Error("It leads to a protected path.");
  return real;
}

function leaves(relativePath: string): boolean {
  return relativePath.split(sep)[0] === ".." || isAbsolute(relativePath);
}

/** The text of a small regular file, with LF line ends and no byte-order mark. */
export async function readText(bounds: Bounds, path: string): Promise<string> {
  const real = await realPathWithin(bounds, path);
  const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new Error("It is not a regular file.");
    if (stats.size > MAX_FILE_BYTES) throw new Error("It is over 64 KiB. Shorten it.");
    return new TextDecoder("utf-8", { fatal: true }).decode(await file.readFile()).replace(/\r\n?/g, "\n");
  } finally {
    await file.close();
  }
}

/** Why a file cannot be used, as a sentence. */
export function reasonOf(error: unknown): string {
  if (hasCode(error, "ENOENT")) return "It does not exist, or links to nothing.";
  if (hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA")) return "It is not UTF-8 text. Save it as UTF-8.";
  return messageOf(error);
}
