import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { accessSync, constants, readFileSync, type Stats } from "node:fs";
import { changed, openFile, pathFailure, replaceFile, stampOf, statOf } from "../../workspace/files.js";
import { type ProjectPath, resolvePath } from "../../workspace/paths.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Action } from "../agent-tool.js";
import { unifiedDiff } from "./diff.js";

export const MAX_TEXT_BYTES = 16 * 1024 * 1024;

/** A file at one moment. */
export interface Snapshot {
  /** Absent when there is no file. */
  stats?: Stats;
  /** Absent as well when the file is too large, or not UTF-8. */
  text?: string;
  version: string;
}

export interface Change {
  /** The file's whole new text. */
  text: string;
  /** What the model is told afterwards. */
  result: string;
}

interface Write {
  path: string;
  /** Throws a `ToolFailure` when the write does not suit the file. */
  plan(before: Snapshot, path: ProjectPath): Change;
  /** It may be planned anew on top of another agent's write, as it keeps whatever it does not name. */
  merges: boolean;
}

/** The version that these tools last gave each file. */
const ownVersions = new WeakMap<Workspace, Map<string, string>>();

/** Plans a write for the question, and checks the file again when the answer has come. */
export async function changeAction(workspace: Workspace, write: Write): Promise<Action> {
  const path = resolvePath(workspace, write.path);
  const before = snapshot(path);
  const approved = write.plan(before, path);
  const own = ownVersions.get(workspace) ?? new Map<string, string>();
  ownVersions.set(workspace, own);

  function merge(now: Snapshot): Change {
    if (!write.merges || now.version !== own.get(path.real)) throw changed();
    const change = planOrChanged(() => write.plan(now, path));
    // The same result means the same number of replacements.
    if (change.result !== approved.result) throw changed();
    return change;
  }

  // Synchronous, so that no other agent's write comes between the check and the rename.
  function run(): string {
    if (resolvePath(workspace, write.path).real !== path.real) throw changed();
    const now = snapshot(path);
    const { text, result } = now.version === before.version ? approved : merge(now);
    replaceFile(workspace.root, path, text, now.stats);
    own.set(path.real, digest(text));
    return result;
  }

  const fields = [
    { label: "Path", value: path.relative },
    { label: "Diff", value: await diffOf(path, before, approved.text) },
  ];
  return { effect: "confined", path: path.relative, fileVersion: before.version, fields, run };
}

function planOrChanged(plan: () => Change): Change {
  try {
    return plan();
  } catch {
    throw changed();
  }
}

function snapshot(path: ProjectPath): Snapshot {
  if (!statOf(path)) return { version: stampOf(undefined) };
  using file = openFile(path);
  const { stats } = file;
  assertWritable(path);
  if (stats.size > MAX_TEXT_BYTES) return { stats, version: stampOf(stats) };
  const bytes = readFileSync(file.fd);
  const isText = isUtf8(bytes) && !bytes.includes(0);
  return { stats, text: isText ? bytes.toString() : undefined, version: digest(bytes) };
}

/** A rename would replace even a read-only file. */
function assertWritable(path: ProjectPath): void {
  try {
    accessSync(path.real, constants.W_OK);
  } catch {
    throw pathFailure(path, "is read-only.");
  }
}

function digest(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

async function diffOf(path: ProjectPath, { stats, text }: Snapshot, after: string): Promise<string> {
  const diff = await unifiedDiff(path.relative, text, after);
  return stats && text === undefined ? `Replaces ${stats.size} bytes that cannot be shown.\n${diff}` : diff;
}
