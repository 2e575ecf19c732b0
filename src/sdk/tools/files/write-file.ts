import * as z from "zod";
import { REDACTED } from "../../../util/redact.js";
import { plural } from "../../../util/text.js";
import { encode } from "../../workspace/encoding.js";
import { pathFailure } from "../../workspace/files.js";
import { defineTool } from "../agent-tool.js";
import { filePath, fileText } from "./arguments.js";
import { changeAction, type FileSnapshot } from "./change.js";
import { showPath } from "./page.js";

export const writeFile = defineTool({
  name: "write_file",
  description: "Write a whole file, creating its folders. To change part of a file, use edit_file.",
  input: z.strictObject({
    path: filePath.refine((path) => !path.endsWith("/"), "Must name a file, not a folder"),
    content: fileText,
    mode: z.enum(["create", "overwrite"]).describe('"create" fails if the file exists.'),
  }),
  inspect: ({ path, content, mode }, context) =>
    changeAction(context, {
      path,
      merges: false,
      plan(before, target) {
        const problem =
          before.stats && whyNotReplace(before, mode, content, context.knownFiles?.get(target.relative));
        if (problem) throw pathFailure(target, problem);
        const text = inStyleOf(before.text ?? "", content);
        const size = plural(encode(text, before.encoding).length, "byte");
        const verb = before.stats ? "Overwrote" : "Created";
        return { text, result: `${verb} ${showPath(target.relative)} (${size}).` };
      },
    }),
});

/** `known` is the version that the model last saw. A model that saw none cannot be working from an old copy. */
function whyNotReplace(
  file: FileSnapshot,
  mode: string,
  content: string,
  known?: string,
): string | undefined {
  if (mode === "create") return 'already exists. Use edit_file, or mode "overwrite" to replace it.';
  if (file.hasUnreadableBytes && (known || content.includes("\uFFFD"))) {
    return "is not UTF-8 text, and overwriting it would lose the characters that show as \uFFFD. Convert it first, for example with iconv.";
  }
  if (!known && content.includes(REDACTED) && !file.text?.includes(REDACTED)) {
    return `would lose the values that a command's output shows as ${REDACTED}. Use edit_file, or read the file first.`;
  }
  if (known && known !== file.version) {
    return "has changed since you last read it, and nothing was written. Read it again, and keep those changes.";
  }
  return undefined;
}

/** Gives `content` the byte-order mark and the line ends of the text that it replaces, which a model never sees. */
function inStyleOf(old: string, content: string): string {
  const mark = old.startsWith("\uFEFF") && !content.startsWith("\uFEFF") ? "\uFEFF" : "";
  if (!old.includes("\r\n") || content.includes("\r\n")) return mark + content;
  const lines = old.split("\n").slice(0, -1);
  const withCr = lines.filter((line) => line.endsWith("\r"));
  const usual = withCr.length * 2 >= lines.length ? "\r\n" : "\n";
  // Where line ends are mixed, a line that stays keeps its own.
  const oldLines = new Set(lines.map((line) => `${line}\n`));
  const endOf = (line: string) => [usual, "\n", "\r\n"].find((end) => oldLines.has(line + end)) ?? usual;
  const newLines = (mark + content).split("\n");
  return newLines.map((line, index) => (index < newLines.length - 1 ? line + endOf(line) : line)).join("");
}
