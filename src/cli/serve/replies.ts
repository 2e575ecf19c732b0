// Hosts give up on a slow tool call and cut a long result, so every reply keeps within these limits.
import { within } from "../../util/abort.js";
import { headOf } from "../../util/text.js";
import { usageError } from "../exit.js";

export const MAX_WAIT_MS = 40_000;
const MAX_REPLY_BYTES = 29_500;
/** A reply holds its text twice: some hosts show `content` to the model, and others `structuredContent`. */
const PAGE_BYTES = 14_000;

const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

export function reply(structuredContent: object, text = JSON.stringify(structuredContent)) {
  return { content: [{ type: "text" as const, text }], structuredContent: { ...structuredContent } };
}

export type Reply = ReturnType<typeof reply>;

export const fitsReply = (whole: Reply) => jsonBytes(whole) <= MAX_REPLY_BYTES;

let directionsGiven = 0;

/** Words the call that the host should make next. `n` differs each time, since Gemini CLI stops a call that repeats. */
export function directions(tool: string, input: object): string {
  return `Call ${tool} with ${JSON.stringify({ ...input, n: ++directionsGiven })}.`;
}

const STILL_RUNNING = Symbol();

/** Returns undefined if the work takes longer than a reply may. It goes on all the same. */
export function ifReadyInTime<T>(work: Promise<T>, ms = MAX_WAIT_MS): Promise<T | undefined> {
  return within(ms, work, STILL_RUNNING).catch((error: unknown) => {
    if (error !== STILL_RUNNING) throw error;
    return undefined;
  });
}

/** Returns one page of a text, counted from 1. Each but the last ends with `howToRead` the next. */
export function pageOf(whole: string, number: number, howToRead: (next: number) => string): string {
  const pages = splitIntoPages(whole);
  const page = pages[number - 1];
  if (page === undefined) throw usageError(`There is no page ${number}. The last is ${pages.length}.`);
  if (number === pages.length) return page;
  return `${page}\n[Mino] That was page ${number} of ${pages.length}. ${howToRead(number + 1)}`;
}

export function splitIntoPages(text: string): string[] {
  const pages: string[] = [];
  let rest = text;
  do {
    let page = headOf(rest, PAGE_BYTES);
    // In JSON, one control character takes six bytes.
    while (jsonBytes(page) > PAGE_BYTES) page = headOf(page, Math.floor(Buffer.byteLength(page) * 0.95));
    const endOfLine = page.lastIndexOf("\n") + 1;
    if (page.length < rest.length && endOfLine > page.length / 2) page = page.slice(0, endOfLine);
    pages.push(page);
    rest = rest.slice(page.length);
  } while (rest);
  return pages;
}
