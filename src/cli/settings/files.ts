// Reads and saves the files that a user writes. They may hold secrets, so no error quotes them.
import { isUtf8 } from "node:buffer";
import { createReadStream, existsSync } from "node:fs";
import { realpath, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { getNodeValue, type JSONVisitor, parseTree, stripComments, visit } from "jsonc-parser";
import type * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { makeFolder } from "../../util/paths.js";
import { writePrivateFile } from "../../util/private-file.js";
import { explain, usageError } from "../exit.js";
import { note } from "../output/progress.js";

export const MIB = 2 ** 20;

export async function readBytes(path: string, limit: number): Promise<Buffer> {
  const bytes = await buffer(createReadStream(path, { end: limit })).catch((error: unknown) => {
    throw usageError(`Cannot read ${path}. ${explain(error)}`);
  });
  if (bytes.length > limit) throw usageError(`${path} is over ${limit / MIB} MiB. Use a smaller file.`);
  return bytes;
}

export async function readText(path: string, limit = MIB): Promise<string> {
  const bytes = await readBytes(path, limit);
  // UTF-16 text can be valid UTF-8 too, and only its zero bytes tell it apart.
  if (!isUtf8(bytes) || bytes.includes(0)) throw usageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

/** Returns an empty text when the file does not exist. */
export async function readOptional(path: string): Promise<string> {
  return existsSync(path) ? (await readText(path)).trimEnd() : "";
}

/** Reads JSON as editors do, with comments and trailing commas. An error names the line and column. */
export function parseJsonFile<T>(path: string, text: string, schema: z.ZodType<T>): T {
  const refuse = (line: number, column: number, problem: string) => {
    throw usageError(`${path}:${line + 1}:${column + 1}: ${problem}`);
  };
  if (text.startsWith("```")) refuse(0, 0, "not valid JSON, but a Markdown fence. Remove the ``` lines.");
  const keysOfOpenObjects: Set<string>[] = [];
  const visitor: JSONVisitor = {
    onObjectBegin: () => void keysOfOpenObjects.push(new Set()),
    onObjectEnd: () => void keysOfOpenObjects.pop(),
    onObjectProperty(key, _offset, _length, line, column) {
      if (keysOfOpenObjects.at(-1)?.has(key)) refuse(line, column, "this key is set twice. Keep one.");
      keysOfOpenObjects.at(-1)?.add(key);
    },
    onError: (_code, _offset, _length, line, column) =>
      refuse(line, column, 'not valid JSON. Look there for a lone \\, or a missing comma, " or bracket.'),
  };
  visit(text, visitor, { allowTrailingComma: true });
  // Unlike the library's `parse`, its tree keeps a key named __proto__ as an ordinary one.
  const tree = parseTree(text);
  return checkFile(path, tree && structuredClone(getNodeValue(tree)), schema);
}

/** Reads a file of settings. One that does not exist sets nothing. */
export async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  return parseJsonFile(path, (await readOptional(path)) || "{}", schema);
}

export function checkFile<T>(path: string, value: unknown, schema: z.ZodType<T>): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 3).map(({ path, message }) => {
    return path.length > 0 ? `${toDotPath(path)}: ${message}` : message;
  });
  throw usageError(`${path}: ${problems.join("; ")}.`);
}

/** Replaces the file in one step, readable by its owner alone. A link to it stays a link. */
export async function saveJson(path: string, value: unknown): Promise<void> {
  makeFolder(dirname(path), 0o700);
  const before = await readOptional(path);
  if (stripComments(before) !== before) {
    const copy = `${path}.${Date.now()}.bak`;
    await writeFile(copy, `${before}\n`, { mode: 0o600, flag: "wx" });
    note(`Saving drops comments, so the file as it was is kept in ${copy}`, "yellow");
  }
  const target = existsSync(path) ? await realpath(path) : path;
  await writePrivateFile(target, `${JSON.stringify(value, null, 2)}\n`, "update");
}
