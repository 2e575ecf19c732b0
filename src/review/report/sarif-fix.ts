// Turns a git patch into the `artifactChanges` of a SARIF fix.
import type { StructuredPatchHunk } from "diff";
import { parsePatch } from "diff/lib/patch/parse.js";

export function artifactLocation(path: string) {
  const segments = Buffer.from(path).toString().split("/").filter(Boolean);
  return { uri: segments.map(encodeURIComponent).join("/") || "." };
}

export function artifactChanges(patch: string) {
  return parsePatch(patch).map(({ oldFileName = "", hunks }) => ({
    artifactLocation: artifactLocation(oldFileName.replace(/^a\//, "")),
    replacements: hunks.flatMap(replacementsOf),
  }));
}

/** Makes one replacement for each run of changed lines. A region ends before its `endColumn`, so an empty one inserts. */
function replacementsOf({ oldStart, lines }: StructuredPatchHunk) {
  const replacements: ReturnType<typeof emptyReplacement>[] = [];
  let line = oldStart;
  let current: (typeof replacements)[number] | undefined;
  for (const [index, row] of lines.entries()) {
    if (row.startsWith(" ")) [current, line] = [undefined, line + 1];
    if (!/^[-+]/.test(row)) continue;
    if (!current) {
      current = emptyReplacement(line);
      replacements.push(current);
    }
    const lacksNewline = lines[index + 1]?.startsWith("\\");
    if (row.startsWith("+")) current.insertedContent.text += row.slice(1) + (lacksNewline ? "" : "\n");
    else if (lacksNewline) current.deletedRegion.endColumn = row.length;
    else current.deletedRegion.endLine = ++line;
  }
  return replacements;
}

function emptyReplacement(line: number) {
  return {
    deletedRegion: { startLine: line, startColumn: 1, endLine: line, endColumn: 1 },
    insertedContent: { text: "" },
  };
}
