// The files that a user writes for the command. They may hold secrets, so no error quotes them.
import { isUtf8 } from "node:buffer";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, realpath, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { repeatedKey } from "../util/repeated-key.js";
import { explain, usageError } from "./exit.js";

export const MIB = 2 ** 20;

export function home(): string {
  return resolve(process.env.MINO_HOME || join(homedir(), ".mino"));
}

export async function readBytes(path: string, limit: number): Promise<Buffer> {
  const bytes = await buffer(createReadStream(path, { end: limit })).catch((error: unknown) => {
    throw usageError(`Cannot read ${path}. ${explain(error)}`);
  });
  if (bytes.length > limit) throw usageError(`${path} is over ${limit / MIB} MiB. Use a smaller file.`);
  return bytes;
}

export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path, MIB);
  // UTF-16 can pass for UTF-8, but for its zeros.
  if (!isUtf8(bytes) || bytes.includes(0)) throw usageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

/** Empty when the file does not exist. */
export async function readOptional(path: string): Promise<string> {
  return existsSync(path) ? (await readText(path)).trimEnd() : "";
}

export function parseJson<T>(path: string, text: string, schema: z.ZodType<T>): T {
  const refuseAt = (offset: number, problem: string) => {
    const lines = text.slice(0, offset).split("\n");
    return usageError(`${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${problem}`);
  };
  if (syntaxError(text)) {
    const advice = 'Look there for a comment, a stray comma, a lone \\, or a missing " or bracket.';
    throw refuseAt(validLength(text), `not valid JSON. ${advice}`);
  }
  const repeated = repeatedKey(text);
  if (repeated !== undefined) throw refuseAt(repeated, "this key is set twice. Keep one.");
  return checkFile(path, JSON.parse(text), schema);
}

export function checkFile<T>(path: string, value: unknown, schema: z.ZodType<T>): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 3).map(({ path, message }) => {
    return path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message;
  });
  throw usageError(`${path}: ${problems.join("; ")}.`);
}

/** A key without its letter case and separators. */
export const bare = (key: string) => key.toLowerCase().replace(/[-_ ]/g, "");

/** An object with these keys alone, in any spelling: `baseURL` and `Base-Url` both mean `base_url`. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape);
  const respell = (value: Record<string, unknown>, context: z.RefinementCtx): unknown => {
    const result: Record<string, unknown> = {};
    for (const [key, entry] of Object.entries(value)) {
      const name = names.find((name) => bare(name) === bare(key));
      const refuse = (message: string) => context.addIssue({ code: "custom", message, params: { key } });
      if (!name) refuse(`Unknown key "${key}". The keys are ${names.join(", ")}`);
      else if (name in result) refuse(`"${name}" is set twice. Keep one`);
      else result[name] = entry === null || entry === "" ? undefined : entry;
    }
    return result;
  };
  return z.looseObject({}).transform(respell).pipe(z.object(shape));
}

/** Replaces the file in one step, readable by its owner alone. A link to it stays a link. */
export async function saveJson(path: string, value: unknown): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const target = existsSync(path) ? await realpath(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  await writeFile(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
  await rename(draft, target);
}

function syntaxError(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return explain(error);
  }
}

/** Where the JSON goes wrong. For an unexpected token, V8 gives no position, so bisect for it. */
function validLength(text: string): number {
  const position = /at position (\d+)/.exec(syntaxError(text) ?? "")?.[1];
  if (position) return Number(position);
  let [good, bad] = [0, text.length + 1];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (syntaxError(text.slice(0, middle))?.startsWith("Unexpected token")) bad = middle;
    else good = middle;
  }
  return good;
}
