// Turns a verifier's edits, or a finding's suggestion, into the changed files and their patch.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { lineOf } from "../../git/output.js";
import type { Checkout } from "../../sdk/bench/checkout.js";
import { ToolFailure } from "../../sdk/core/errors.js";
import { editText } from "../../sdk/tools/files/edit-file.js";
import { isProtectedPath } from "../../sdk/workspace/protected.js";
import { isAutomation } from "../diff/file-kinds.js";
import { withinProject } from "../diff/place.js";
import type { OpenChange } from "../open.js";
import type { Edit } from "../steps/answers.js";
import type { Finding } from "../types.js";
import { type EditedFile, fileAt, LINK_MODE, pathsInHead, withHeadInIndex } from "./edited-files.js";
import { altersInlineTest, isTestMaterial } from "./test-material.js";

type TextFile = { text: string; mode: string };

const unusable = (path: string, problem: string) =>
  new ToolFailure("failed", `${JSON.stringify(path)} ${problem}`);

/**
 * Throws a `ToolFailure` that says why the edits cannot be made. Edits of tests are left out, unless the finding is
 * about that test, and `testsLeftOut` names their files.
 */
export async function fixFromEdits(review: OpenChange, finding: Finding, edits: readonly Edit[]) {
  if (edits.length === 0) return undefined;
  const { checkout } = review;
  const files = new Map<string, TextFile>();
  const testsLeftOut: string[] = [];
  for (const edit of edits) {
    const path = await trackedSpelling(checkout, posix.normalize(withinProject(review, edit.path)));
    const file = files.get(path) ?? (await readTracked(checkout, path));
    const { text } = editText(file.text, edit, { real: path, relative: path });
    const isOwnFile = path === finding.path;
    if (!isOwnFile && isAutomation(path))
      throw unusable(path, "directs CI or an agent, and the finding is not about it.");
    const altersTest =
      (!isOwnFile && isTestMaterial(path)) ||
      altersInlineTest(file.text, text, isOwnFile ? finding.line : null);
    if (altersTest) testsLeftOut.push(path);
    else files.set(path, { ...file, text });
  }
  const [test] = testsLeftOut;
  if (test && files.size === 0)
    throw unusable(test, "is altered only in its tests or expected values, and a fix must mend code.");
  if (!files.has(finding.path))
    throw unusable(finding.path, "is the file of the finding, and a fix must mend its code.");
  return { ...(await toFix(checkout, files)), testsLeftOut };
}

export async function fixFromSuggestion({ checkout }: OpenChange, finding: Finding) {
  const { path, line, startLine, suggestion } = finding;
  if (suggestion === undefined || line === null) return undefined;
  const file = await readTracked(checkout, path);
  const lines = file.text.split("\n");
  const first = (startLine ?? line) - 1;
  const ending = lines[first]?.endsWith("\r") ? "\r" : "";
  const replacement = suggestedLines(suggestion).map((text) => text + ending);
  const text = lines.toSpliced(first, line - first, ...replacement).join("\n");
  return toFix(checkout, new Map([[path, { ...file, text }]]));
}

function suggestedLines(suggestion: string): string[] {
  if (suggestion === "") return [];
  return suggestion === "\n" ? [""] : suggestion.split(/\r?\n/);
}

/** A model writes accents composed, whichever way the file's name has them. */
async function trackedSpelling(checkout: Checkout, path: string): Promise<string> {
  if (path.normalize("NFC") === path.normalize("NFD")) return path;
  const names = await pathsInHead(checkout);
  const [only, other] = names.filter((name) => name.normalize() === path.normalize());
  return only && !other ? only : path;
}

/** Reads from git and not from the disk, so no path that a model names can lead elsewhere. */
async function readTracked({ store, commit }: Checkout, path: string) {
  if (isProtectedPath(path)) throw unusable(path, "is a protected path.");
  const isInside = !/^(\/|\.\.(\/|$))|\0/.test(path);
  const file = isInside && (await fileAt(store.git, commit, path));
  if (!file || file.mode === LINK_MODE) throw unusable(path, "is no tracked file of this revision.");
  if (!isUtf8(file.content)) throw unusable(path, "is not UTF-8 text, and an edit would damage it.");
  return { text: file.content.toString(), mode: file.mode };
}

async function toFix(checkout: Checkout, texts: ReadonlyMap<string, TextFile>) {
  const files = new Map<string, EditedFile>();
  const git = await withHeadInIndex(checkout);
  for (const [path, { text, mode }] of texts) {
    files.set(path, { content: Buffer.from(text), mode });
    const id = await lineOf(git(["hash-object", "-w", "--stdin"], { input: text }));
    await git(["update-index", "-z", "--index-info"], { input: `${mode} ${id}\t${path}\0` });
  }
  const patch = await git(["diff-index", "--cached", "--patch", "--text", checkout.commit]);
  return { files, patch: patch.toString() };
}
