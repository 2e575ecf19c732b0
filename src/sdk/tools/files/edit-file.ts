import * as z from "zod";
import { plural } from "../../../util/text.js";
import { missing, pathFailure } from "../../workspace/files.js";
import type { ProjectPath } from "../../workspace/paths.js";
import { defineTool, invalidArguments } from "../agent-tool.js";
import { filePath, fileText } from "./arguments.js";
import { type Change, changeAction, type FileSnapshot } from "./change.js";
import { nearestText } from "./nearest-text.js";
import { showPath } from "./page.js";
import { MAX_TEXT_BYTES } from "./version.js";

const input = z.strictObject({
  path: filePath,
  old_string: fileText.min(1).describe("The exact text, with its indentation and without line numbers."),
  new_string: fileText,
  replace_all: z.boolean().optional().describe("Replace every match."),
});
type Edit = z.infer<typeof input>;

export const editFile = defineTool({
  name: "edit_file",
  description:
    "Replace text in a file. old_string must match exactly once, so include enough of the lines around it.",
  input,
  inspect: (edit, context) =>
    changeAction(context, { path: edit.path, merges: true, plan: (file, path) => plan(edit, file, path) }),
});

const withLf = (text: string) => text.replaceAll("\r\n", "\n");

function plan(edit: Edit, { stats, text }: FileSnapshot, path: ProjectPath): Change {
  if (!stats) throw missing(path);
  if (stats.size > MAX_TEXT_BYTES) throw pathFailure(path, "is over 16 MiB, too large to edit.");
  if (text === undefined) throw pathFailure(path, "is not UTF-8 text, and an edit would damage it.");
  return editText(text, edit, path);
}

/** Throws a `ToolFailure` that says why the edit does not fit. */
export function editText(text: string, edit: Edit, path: ProjectPath): Change {
  // The model never sees a CR at the end of a line, so matching ignores it.
  const [old, replacement] = [withLf(edit.old_string), withLf(edit.new_string)];
  if (old === replacement)
    throw invalidArguments("old_string and new_string are the same. Nothing would change.");
  const starts = findMatches(withLf(text), old, edit.replace_all);
  if (text.length + starts.length * (replacement.length - old.length) > MAX_TEXT_BYTES) {
    throw pathFailure(path, "would grow past 16 MiB.");
  }
  const result = `Replaced ${plural(starts.length, "occurrence")} in ${showPath(path.relative)}.`;
  return { text: splice(text, starts, old.length, replacement), result };
}

function findMatches(text: string, old: string, all = false): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(old); at >= 0; at = text.indexOf(old, at + old.length)) starts.push(at);
  const [first] = starts;
  if (first === undefined) {
    const near = nearestText(text, old);
    if (!near)
      throw invalidArguments("old_string has 0 matches. Read the file again and copy the text exactly.");
    throw invalidArguments(
      `old_string has 0 matches. The nearest text starts at line ${near.line}. Copy from it exactly:\n${near.text}`,
    );
  }
  // A second match may overlap the first.
  if (all || !text.includes(old, first + 1)) return starts;
  const count = Math.max(2, starts.length);
  throw invalidArguments(
    `old_string has ${count} matches. Add the lines around the one you mean, or set replace_all.`,
  );
}

/** `starts` and `length` count a CRLF as one character. New lines end as the line they are put in does. */
function splice(text: string, starts: number[], length: number, replacement: string): string {
  const withCrlf = replacement.replaceAll("\n", "\r\n");
  const indexOf = positionsIn(text);
  const lastBreak = text.lastIndexOf("\n");
  let [edited, copied, lineEnd] = ["", 0, -1];
  for (const start of starts) {
    const from = indexOf(start);
    if (lineEnd < from) lineEnd = from > lastBreak ? lastBreak : text.indexOf("\n", from);
    edited += text.slice(copied, from) + (text[lineEnd - 1] === "\r" ? withCrlf : replacement);
    copied = indexOf(start + length);
  }
  return edited + text.slice(copied);
}

/** Turns ever larger positions that count a CRLF as one character into indexes of `text`. */
function positionsIn(text: string): (position: number) => number {
  let [passed, next] = [0, text.indexOf("\r\n")];
  return (position) => {
    for (; next >= 0 && next < position + passed; passed++) next = text.indexOf("\r\n", next + 2);
    return position + passed;
  };
}
