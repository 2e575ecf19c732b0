import { isUtf8 } from "node:buffer";
import { types } from "node:util";
import { messageOf } from "../../util/errors.js";
import { firstLine } from "../../util/text.js";
import { ToolFailure } from "../core/errors.js";

/** These keep their content out of sight until it is read, and would come out as {}. */
const UNREAD =
  /^(Promise|Response|Blob|File|Headers|FormData|URLSearchParams|ReadableStream|.*(Iterator|Generator).*)$/;

/** What a custom tool returned, as text: a string as it is, and anything else as the JSON that its author meant. */
export function resultText(value: unknown): string {
  try {
    const plain = toPlain(value);
    if (typeof plain === "string") return plain;
    return JSON.stringify(plain, replacer) ?? "";
  } catch (error) {
    const problem = `The tool ran, but its result cannot be shown: ${firstLine(messageOf(error))}.`;
    throw new ToolFailure("failed", `${problem} It should return text, JSON or withImages().`);
  }
}

/** By the time that it is called, `toJSON` has made a Buffer a list of numbers, so it looks at the original. */
function replacer(this: Record<string, unknown>, key: string, value: unknown): unknown {
  return toPlain(Buffer.isBuffer(this[key]) ? this[key] : value);
}

function toPlain(value: unknown): unknown {
  if (typeof value === "bigint" || types.isRegExp(value)) return String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (types.isAnyArrayBuffer(value)) return decode(new Uint8Array(value));
  if (types.isUint8Array(value)) return decode(value);
  if (types.isSet(value) || types.isTypedArray(value)) return [...value];
  if (types.isMap(value)) return [...value.keys()].every(isName) ? Object.fromEntries(value) : [...value];
  if (Object(value) !== value || "toJSON" in Object(value)) return value;
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (UNREAD.test(kind)) throw new Error(`it holds an unread ${kind}`);
  return value;
}

const isName = (key: unknown) => typeof key === "string";

function decode(bytes: Uint8Array): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new Error(`it holds ${bytes.length} bytes that are not UTF-8 text`);
}
