import { type Answer, type Image, jsonSchema, type Schema } from "mino-sdk";
import { imageTypeOf } from "../../util/image-type.js";
import { usableJsonSchema } from "../../util/json-schema.js";
import { usageError } from "../exit.js";
import type { Allowed, Flags } from "../flags.js";
import { note } from "../output/progress.js";
import { MIB, parseJsonFile, readBytes, readText } from "../settings/files.js";

const IDLE_SECONDS = 2;
const PIPE_MIB = 8;

export interface RunFlags extends Flags {
  allow?: Allowed;
  agent?: string;
  defer?: boolean;
  approve?: string[];
  deny?: string[];
  until?: string;
  image?: string[];
  schema?: string;
}

/** Returns the answers to deferred calls, if the run gives any. The typed words are the reason for a denial. */
export function readAnswers(words: string[], flags: RunFlags): Record<string, Answer> | undefined {
  const { approve = [], deny = [] } = flags;
  if (approve.length + deny.length === 0) return undefined;
  if (!flags.resume && !flags.continue)
    throw usageError("--approve and --deny answer the calls of a saved session. Name it with --resume.");
  if (flags.agent || flags.image || (words.length > 0 && deny.length === 0))
    throw usageError(
      "An answer goes on with the turn that waits. Give a prompt, --image or --agent in a later run.",
    );
  const both = approve.find((id) => deny.includes(id));
  if (both) throw usageError(`The call ${both} is both approved and denied. Choose one.`);
  const denial = { approved: false, reason: words.join(" ") || undefined };
  return Object.fromEntries([...approve.map((id) => [id, true]), ...deny.map((id) => [id, denial])]);
}

/** Joins the typed words and whatever is piped in. */
export async function readPrompt(words: string[]): Promise<string> {
  const typed = words.filter((word) => word !== "-").join(" ");
  const dash = words.includes("-");
  const piped = process.stdin.isTTY && !dash ? "" : await readPipe({ patient: dash || !typed });
  const prompt = [typed, piped].filter((part) => part.trim()).join("\n\n");
  if (!prompt)
    throw usageError('There is no prompt. Give one, as in mino run "Explain this project", or pipe it in.');
  return prompt;
}

/** A parent process may leave the pipe open and never write, so the wait is short unless `-` was typed. */
async function readPipe({ patient }: { patient: boolean }): Promise<string> {
  const giveUp = () => {
    note(
      `Nothing was piped in within ${IDLE_SECONDS} s, so the prompt goes alone. To wait for it, add - as an argument.`,
      "yellow",
    );
    process.stdin.push(null);
  };
  const timer = patient ? undefined : setTimeout(giveUp, IDLE_SECONDS * 1000);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    clearTimeout(timer);
    chunks.push(chunk);
    size += chunk.length;
    if (size > PIPE_MIB * MIB)
      throw usageError(
        `The piped input is over ${PIPE_MIB} MiB. Save it in the project, and name the file in the prompt.`,
      );
  }
  clearTimeout(timer);
  const bytes = Buffer.concat(chunks);
  if (bytes.includes(0))
    throw usageError("The piped input is not UTF-8 text. Convert it, or attach a picture with --image.");
  return new TextDecoder().decode(bytes);
}

export async function readImage(path: string): Promise<Image> {
  const bytes = await readBytes(path, 20 * MIB);
  const mediaType = imageTypeOf(bytes);
  if (!mediaType)
    throw usageError(`${path} is not a PNG, JPEG, GIF or WebP image. Convert it to one of those.`);
  return { mediaType, base64: bytes.toString("base64") };
}

export async function readSchema(path: string): Promise<Schema> {
  return jsonSchema(parseJsonFile(path, await readText(path), usableJsonSchema));
}
