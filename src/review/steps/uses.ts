// Finds where the names that a change touches are used, which a model would otherwise spend requests on.
import { lineOrNone } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { isProtectedPath } from "../../sdk/workspace/protected.js";
import { ellipsize } from "../../util/text.js";
import { isSource, isTest, SOURCE_EXTENSIONS } from "../diff/file-kinds.js";
import type { Part } from "../diff/parts.js";
import { type ChangedFile, changedLines, MAX_DIFF_BYTES, viewOf } from "../diff/read.js";
import { visible } from "../diff/text.js";

const MAX_NAMES = 40;
const MAX_USES = 12;
const MAX_LINE_LENGTH = 300;
const MAX_OUTPUT_BYTES = 4 * 2 ** 20;

/** Each captures a name that other code can depend on. Local variables are not among them. */
const DEFINITIONS = [
  /\b(?:def|defp|function\*?|func|fn|fun|sub|class|struct|enum|trait|interface|type)\s+(?:\([^)]*\)\s*)?(?:self\.)?(\w+)/,
  /^(?:export\s+|pub\s+)?(?:const|let|var|val|static)\s+(\w+)/,
  /^(\w+)\s*(?::[^=]+)?=(?!=)/,
  // A method, or a function in the style of C.
  /^(?!\s*(?:if|for|while|switch|catch|return|else)\b)[\w\s<>[\],*&:]*?(\w+)\s*\([^()]*\)[^;=()]*\{\s*$/,
  // A field that is assigned.
  /(?:\.#?|->|@)(\w+)\s*(?:[-+*/|&?]{1,2})?=(?![=>~])/,
];
/** The first line of a function is known to define one, whatever its form. */
const SIGNATURE = /(\w+)\s*(?:=\s*(?:async\s*)?)?\(/;
const TOO_COMMON = /^(.{1,2}|constructor|__init__|main|new|self|this|async|function|func)$/;

type Use = { path: string; line: number; text: string };

function namesIn(file: ChangedFile): string[] {
  if (!isSource(file.path) || isTest(file.path)) return [];
  const defined = (text: string) =>
    text.length > MAX_LINE_LENGTH ? [] : DEFINITIONS.flatMap((pattern) => pattern.exec(text)?.[1] ?? []);
  const names = [
    ...(file.signatures ?? []).flatMap(
      (text) => defined(text)[0] ?? SIGNATURE.exec(text.slice(0, MAX_LINE_LENGTH))?.[1] ?? [],
    ),
    ...changedLines(file).flatMap(({ text }) => defined(text)),
  ];
  return [...new Set(names)].filter((name) => !TOO_COMMON.test(name));
}

/** Searches the head once for all parts. Returns what to tell the reviewer of a part. */
export async function findUses(
  git: Git,
  parts: readonly Part[],
  changed: Iterable<ChangedFile>,
): Promise<(part: Part) => string> {
  const filesOf = (pieces: Part) => [...new Set(pieces.map(({ file }) => file))];
  // Little uses a new file yet, so the names in other files come first.
  const files = filesOf(parts.flat()).sort((a, b) => Number(a.status === "A") - Number(b.status === "A"));
  const uses = new Map<string, Use[]>();
  const namesByFile = new Map<ChangedFile, string[]>();
  for (const file of files) {
    const names = uses.size < MAX_NAMES ? namesIn(file).slice(0, MAX_NAMES - uses.size) : [];
    namesByFile.set(file, names);
    for (const name of names) uses.set(name, []);
  }
  // Git holds each file that it searches whole.
  const huge = [...changed].filter(({ size }) => size > MAX_DIFF_BYTES).map(({ path }) => path);
  for (const use of await search(git, [...uses.keys()], huge)) {
    for (const word of new Set(use.text.match(/\w+/g))) uses.get(word)?.push(use);
  }

  return (part) => {
    const own = filesOf(part);
    const names = new Set(own.flatMap((file) => namesByFile.get(file) ?? []));
    if (names.size === 0) return "";
    const shown = new Set(
      own.flatMap((file) =>
        viewOf(file)
          .flat()
          .map(({ number }) => `${number}:${file.path}`),
      ),
    );
    const rows = [...names].flatMap((name) => {
      const others = (uses.get(name) ?? []).filter(({ path, line }) => !shown.has(`${line}:${path}`));
      const listed = others
        .sort((a, b) => Number(isTest(a.path)) - Number(isTest(b.path)))
        .slice(0, MAX_USES)
        .map(({ path, line, text }) => `  ${visible(`${path}:${line}: ${ellipsize(text.trim(), 160)}`)}`);
      const more = others.length > MAX_USES ? [`  and ${others.length - MAX_USES} more`] : [];
      return others.length > 0 ? [`${name}:`, ...listed, ...more] : [];
    });
    return rows.join("\n");
  };
}

async function search(git: Git, names: string[], leftOut: string[]): Promise<Use[]> {
  if (names.length === 0) return [];
  const chunks: Buffer[] = [];
  let room = MAX_OUTPUT_BYTES;
  const onOutput = (chunk: Buffer) => {
    if (room > 0) chunks.push(chunk);
    room -= chunk.length;
  };
  const patterns = names.flatMap((name) => ["-e", name]);
  const paths = [
    ...SOURCE_EXTENSIONS.map((extension) => `*.${extension}`),
    ":!*.min.js",
    ...leftOut.map((path) => `:(exclude,literal)${path}`),
  ];
  // Git fails when nothing matches.
  await lineOrNone(git(["grep", "-nwIFz", ...patterns, "--", ...paths], { onOutput }));
  const rows = Buffer.concat(chunks)
    .toString()
    .matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n/gy);
  return Array.from(rows, ([, path = "", line, text = ""]) => ({ path, line: Number(line), text })).filter(
    ({ path, text }) => text.length <= MAX_LINE_LENGTH && !isProtectedPath(path),
  );
}
