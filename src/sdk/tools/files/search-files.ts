import { join } from "node:path";
import * as z from "zod";
import { hasCode, messageOf } from "../../../util/errors.js";
import { ellipsize } from "../../../util/text.js";
import { ToolFailure } from "../../core/errors.js";
import { type LineReader, scanLines } from "../../workspace/lines.js";
import { defineTool, invalidArguments } from "../agent-tool.js";
import { scopeArguments, shortText } from "./arguments.js";
import { Page, showPath } from "./page.js";
import { type FilesInScope, scopedAction } from "./scope.js";
import { indexForSearch } from "./search-index.js";

const MAX_MATCHES = 500;
const LINE_CHARACTERS = 500;
const LINE_BYTES = 4 * (LINE_CHARACTERS + 1);
/** In a line that is cut, this many characters are kept before the match. */
const LEAD_CHARACTERS = 200;

const input = z.strictObject({
  pattern: shortText
    .refine((text) => /^[^\n]+$/.test(text), "Must be one line, and not empty")
    .describe("A Perl-style regular expression, matched against each line."),
  ...scopeArguments,
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).max(100).optional().describe("Lines to show before and after each match."),
});
type Query = z.infer<typeof input>;

export const searchFiles = defineTool({
  name: "search_files",
  description:
    "Search the contents of files. Gives path:line:text for each match. " +
    "Skips binary files and what .gitignore excludes.",
  input,
  readOnly: true,
  inspect: (query, context) =>
    scopedAction(query, context, (scope) => search(query, context.workspace.root, scope)),
});

async function search(query: Query, root: string, scope: FilesInScope): Promise<string> {
  const page = new Page();
  for (const file of await indexForSearch(root, scope)) {
    if (await scope.mayShow(file, "name"))
      page.add(`[Not searched: ${showPath(file)} is UTF-16 and over 16 MiB.]`);
  }
  const { matches, isCut } = await findMatches(query, root, scope);
  for (const [file, offsets] of matches) {
    // Git could be led through a swapped link, so the text that is shown comes from a checked read.
    const path = { real: join(root, file), relative: file };
    const reader = excerpts(file, offsets, query.context ?? 0, page);
    await scanLines(path, reader, scope.signal).catch((error) => {
      // The file has been removed or replaced since git read it.
      if (!(error instanceof ToolFailure || hasCode(error, "ENOENT"))) throw error;
    });
    if (page.isCut) break;
  }
  page.isCut ||= isCut;
  return page.text("Cut here: there are more matches. Narrow the path, glob or pattern.") || "No matches.";
}

/** For each file, maps the number of a matching line to the byte at which its first match starts. */
async function findMatches(query: Query, cwd: string, { mayShow, git }: FilesInScope) {
  const flags = query.ignore_case ? "-PInzi" : "-PInz";
  const args = ["grep", flags, "--column", "-e", forAnyEditor(query.pattern)];
  const matches = new Map<string, Map<number, number>>();
  const refused = new Set<string>();
  let count = 0;
  try {
    for await (const [file = "", number, column] of git.stream({ cwd, args, ends: "\0\0\0\n" })) {
      if (!matches.has(file) && !refused.has(file) && !(await mayShow(file, "text"))) refused.add(file);
      if (refused.has(file)) continue;
      if (++count > MAX_MATCHES) break;
      matches.set(file, (matches.get(file) ?? new Map()).set(Number(number), Number(column) - 1));
    }
  } catch (error) {
    throw explain(error);
  }
  return { matches, isCut: count > MAX_MATCHES };
}

/** Lets `$` match before a CR, and a leading `^` before a byte-order mark. */
function forAnyEditor(pattern: string): string {
  return `(*ANYCRLF)${pattern.replace(/^\^/, "^(?:\uFEFF)?+")}`;
}

/** Git tells these two failures apart only in its words, which the C locale keeps the same everywhere. */
function explain(error: unknown): unknown {
  const message = messageOf(error);
  if (/pcre2_(jit_)?match failed/.test(message)) {
    return new ToolFailure("timed_out", "The pattern backtracks too much. Avoid nested repetition.");
  }
  if (!message.includes("-e option")) return error;
  const cause = message.slice(message.lastIndexOf("': ") + 3);
  return invalidArguments(
    `pattern: Invalid regular expression: ${cause}. Escape literal ( ) [ ] { } * + ? with \\.`,
  );
}

/** Adds the matching lines to the page, and their neighbours as path-line-text. */
function excerpts(file: string, matches: Map<number, number>, context: number, page: Page): LineReader {
  const shown = new Set<number>();
  for (const match of matches.keys()) {
    for (let number = Math.max(1, match - context); number <= match + context; number++) shown.add(number);
  }
  const offsetOf = (number: number) => matches.get(number) ?? 0;
  return {
    maxBytes: 2 * LINE_BYTES,
    wants: (number) => shown.has(number),
    skips: (number) => Math.max(0, offsetOf(number) - LINE_BYTES),
    take(number, text, _cutBytes, bytes) {
      shown.delete(number);
      const before = new TextDecoder().decode(bytes.subarray(0, Math.min(offsetOf(number), LINE_BYTES)));
      const fields = [showPath(file), number, around(text, before)];
      return page.add(fields.join(matches.has(number) ? ":" : "-")) && shown.size > 0;
    },
  };
}

/** Cuts a long line so that its match, which follows `before`, stays in view. */
function around(line: string, before: string): string {
  const [fromStart, lead] = [ellipsize(line, LINE_CHARACTERS), [...before]];
  if (fromStart === line || lead.length <= LEAD_CHARACTERS) return fromStart;
  return ellipsize(`…${lead.slice(-LEAD_CHARACTERS).join("")}${line.slice(before.length)}`, LINE_CHARACTERS);
}
