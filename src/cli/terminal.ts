// Text from a model or a file is printed only after it has passed through one of these functions.
import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "magenta";

/** What could move the cursor, retitle the window or reorder a line. */
const UNSAFE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

const spell = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Keeps line breaks and tabs, and spells out every other control character. */
export function safe(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, spell);
}

/** Safe text on one line, of at most `length` characters. */
export function oneLine(text: string, length = Number.POSITIVE_INFINITY): string {
  return clip(text.trim().replace(/\s+/g, " "), length);
}

/** Safe text of at most `length` characters, the last of them `…` when some were cut. */
export function clip(text: string, length: number): string {
  const characters = [...safe(text.slice(0, 2 * length + 1))];
  return characters.length <= length ? characters.join("") : `${characters.slice(0, length - 1).join("")}…`;
}

/** JSON that is safe to print, and parses to the same value. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNSAFE, spell);
}

/** Safe text, coloured if `stream` is a terminal that wants colour. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return styleText(style, safe(text), { stream });
}

/** Breaks one line between words, or inside an endless one. The rows keep their spaces, so they add up to the line. */
export function wrap(line: string, width: number): string[] {
  if (line.length <= width) return [line];
  return line.match(new RegExp(`.{1,${width}}(?: |$)|[^ ]{1,500} ?| `, "gsu")) ?? [];
}

/** Safe text with every line indented, and on a terminal wrapped to fit. */
export function indent(text: string, margin: string): string {
  const rows = safe(text)
    .split("\n")
    .flatMap((line) => wrap(line, textWidth(margin.length)));
  return rows.map((row) => `${margin}${row}`.trimEnd()).join("\n");
}

/** How long a row may be beside a margin. Only a terminal sets a bound. */
export function textWidth(margin: number): number {
  return process.stdout.isTTY ? Math.max(20, columns() - margin - 1) : Number.POSITIVE_INFINITY;
}

export function columns(stream: NodeJS.WriteStream = process.stdout): number {
  return Math.max(20, stream.columns || 80);
}

/** Whether lines on this stream can be redrawn. */
export function isLive(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== "dumb";
}

/** Writes a line of the result. */
export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}
