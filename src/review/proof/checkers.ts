// A test may have any name, and be started by a makefile or another script. Such a checker is known by what it does.
import { posix } from "node:path";
import type { CheckedOutChange } from "../check-out.js";
import { type EditedFile, type EditedFiles, fileInHead } from "./edited-files.js";
import { runOnEdited, type ScriptRun } from "./run-script.js";
import { GARBAGE_FILE, unloadable } from "./syntax.js";
import { INLINE_TESTS, isTestMaterial } from "./test-material.js";

/** A runner fails if it finds no test, so an empty file would not give these away. */
const DECLARES_TESTS = /^((async )?def test_|class \w+\(.*TestCase\)|(describe|it|test)\(["'`])|^\s*@Test\b/m;
const DOC_EXAMPLE = /^[ \t]*(>>> |\/\/[/!] ```)/m;

/** The program that does nothing, for the languages in which an empty file is none. */
const IDLE_PROGRAMS: [RegExp, string][] = [
  [/\.(c|cc|cpp|cxx)$/, "int main(void) { return 0; }"],
  [/\.go$/, "package main\nfunc main() {}"],
  [/\.rs$/, "fn main() {}"],
  [/\.java$/, "public class NAME { public static void main(String[] words) {} }"],
];

/** Each row finds the start of a function, and has it return a yes at once. */
const AGREEING: [file: RegExp, start: RegExp, replacement: string][] = [
  [
    /\.py$/,
    /\bdef \w+\([^:]{0,300}?\)[^:\n]{0,99}:\s*?\n([ \t]+)|\bdef \w+\(.{0,300}:\r?\n([ \t]+)/g,
    "$&return True\n$1$2",
  ],
  [/\.(ba)?sh$/, /^(?:function )?[\w-]+ ?\(\) ?\{/gm, "$& return 0;"],
  [/\.[cm]?[jt]sx?$/, /[=:] (?:async )?(?:\(.{0,300}?\)(?:: \w+)?|\w+) =>(?!\s*\{)/g, "$& true ||"],
  [
    /./,
    /(?:\bfunction\b[^{;\n]{0,300}\)[^{;\n]{0,99}|\) => |\bbool(?:ean)?\b[^{;=\n]{0,300})\{/g,
    "$& if (true) { return true; }",
  ],
];

/** Where a trace names a line of a file. Python's end with the innermost, and others start with it. */
const FRAME = /([\w@./-]{1,300}\.\w+)(?:", line |: line |:)\d/g;
const LIBRARY = /node_modules\/|-packages\/|\/lib\/python|^\/usr\//;
const CRASH =
  /\b\w{0,60}(Error|Exception)(:| \[|$).{0,300}|\bpanic: .{0,300}|unbound variable|division by 0/gm;
const FAILED_COMPARISON = /assert|\bexpect|mismatch|differ|equal|!=/i;

/**
 * The changed files of which the command asks only that they do not object. One that `crashes` without the change may
 * be code with a test that it does not, and the others are `checkers`. `code` has each file as it is in the base.
 */
export async function findCheckers(
  review: CheckedOutChange,
  code: EditedFiles,
  script: string,
  without: ScriptRun,
) {
  const [checkers, crashes]: [string[], string[]] = [[], []];
  for (const [path, base] of code) {
    const kind = await kindOf(review, script, path, base);
    if (!kind) continue;
    const said = without.wholeOutput.match(CRASH)?.filter((line) => !FAILED_COMPARISON.test(line)) ?? [];
    // A checker also dies of its own bare error, or of a crash in the code that it calls.
    const isOwn = said.some((line) => !/^(Error|Exception)\b/.test(line)) && isThrownIn(path, without);
    const hasCrashed = kind === "agrees" ? said.length > 0 : kind === "idles" && isOwn;
    (hasCrashed ? crashes : checkers).push(path);
  }
  return { checkers, crashes };
}

function isThrownIn(path: string, { wholeOutput }: ScriptRun): boolean {
  const files = [...wholeOutput.matchAll(FRAME)].map(([, file = ""]) => file);
  const innermost = (path.endsWith(".py") ? files.reverse() : files).find(
    (file) => !LIBRARY.test(file) && !isTestMaterial(posix.basename(file)),
  );
  return posix.basename(innermost ?? "") === posix.basename(path);
}

/** The base's file, in which each function that the change alters says yes to everything. */
function agreeing(path: string, base: EditedFile, head: EditedFile): EditedFile | undefined {
  const [before, after] = [base.content.toString("latin1"), head.content.toString("latin1")];
  const rows = AGREEING.filter(([name]) => name.test(path));
  const starts = rows.flatMap(([, start]) =>
    [...before.matchAll(start)].map(({ index }) => before.lastIndexOf("\n", index) + 1),
  );
  const pieces = [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((start, index, all) => before.slice(start, all[index + 1]));
  const agree = (piece: string) => rows.reduce((text, [, start, yes]) => text.replace(start, yes), piece);
  const text = pieces.map((piece) => (after.includes(piece) ? piece : agree(piece))).join("");
  return text === before ? undefined : { ...base, content: Buffer.from(text, "latin1") };
}

/** Code fails its tests if it does nothing, or says yes to everything. A checker passes, though the command runs it. */
async function kindOf(review: CheckedOutChange, script: string, path: string, base: EditedFile | null) {
  const passesWith = async (file: EditedFile | null) =>
    (await runOnEdited(review, new Map([[path, file]]), script, "passed")).ended === "passed";
  const head = await fileInHead(review, path);
  if (DECLARES_TESTS.test(`${base?.content}\n${head?.content}`)) return "tests";
  // The head's code has no use for a deleted file, so what trips over it has gone looking for tests.
  if (!head) return (await passesWith(base)) ? undefined : "tests";
  const text = head.content.toString();
  // To empty such a file would take away the tests of its code too.
  if (INLINE_TESTS.test(text) || DOC_EXAMPLE.test(text)) return undefined;
  const program = IDLE_PROGRAMS.find(([name]) => name.test(path))?.[1] ?? /^#!.*/.exec(text)?.[0] ?? "";
  const content = Buffer.from(`${program.replace("NAME", posix.parse(path).name)}\n`);
  if (await passesWith({ ...head, content }))
    return (await passesWith(unloadable(path, head) ?? GARBAGE_FILE)) ? undefined : "idles";
  const yes = base && agreeing(path, base, head);
  return yes && (await passesWith(yes)) ? "agrees" : undefined;
}
