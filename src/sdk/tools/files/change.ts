import { accessSync, constants, type Stats } from "node:fs";
import { memoize } from "../../../util/once.js";
import { attempt, stampOf } from "../../../util/paths.js";
import { decode, type Encoding, encode, encodingOf } from "../../workspace/encoding.js";
import { changed, openFile, pathFailure, replaceFile, statOf } from "../../workspace/files.js";
import { noteOwnFile } from "../../workspace/own-files.js";
import { type ProjectPath, resolvePath } from "../../workspace/paths.js";
import { assertNotHook } from "../../workspace/read-only.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Action, CallContext } from "../agent-tool.js";
import { unifiedDiff } from "./diff.js";
import { digest, readVersion } from "./version.js";

/** A file at one moment. */
export interface FileSnapshot {
  /** Absent when there is no file. */
  stats?: Stats;
  /** Absent as well when the file is too large, or not Unicode text. */
  text?: string;
  /** How `text` is stored on the disk. */
  encoding?: Encoding;
  /** Some bytes are in another encoding, such as Latin-1, so a model cannot have seen them. */
  hasUnreadableBytes?: boolean;
  version: string;
}

export interface Change {
  /** The file's whole new text. */
  text: string;
  /** What the model is told afterwards. */
  result: string;
}

interface WriteRequest {
  path: string;
  /** Throws a `ToolFailure` when the write does not suit the file. */
  plan(before: FileSnapshot, path: ProjectPath): Change;
  /** True for an edit. It keeps the rest of the file, so it can be planned again after another agent's write. */
  merges: boolean;
}

/** The version that these tools last gave each file. */
const ownVersionsIn = memoize((_: Workspace) => new Map<string, string>(), new WeakMap());

/** Plans a write, so that an approver can see its diff, and checks the file again before it writes. */
export async function changeAction(context: CallContext, write: WriteRequest): Promise<Action> {
  const { workspace, knownFiles, noteFile } = context;
  const path = resolvePath(workspace, write.path);
  await assertNotHook(workspace, path, context.signal);
  const before = snapshot(path);
  let approved: Change;
  try {
    approved = write.plan(before, path);
  } catch (error) {
    // The error may quote the file, and a call that is refused here would never reach the guard.
    await context.guardFile?.(path.relative, "text");
    throw error;
  }
  const own = ownVersionsIn(workspace);

  function merge(now: FileSnapshot): Change {
    if (!write.merges || now.version !== own.get(path.real)) throw changed();
    const change = attempt(() => write.plan(now, path));
    // The same result means the same number of replacements.
    if (change?.result !== approved.result) throw changed();
    return change;
  }

  // Synchronous, so that no other agent's write comes between the check and the rename.
  function run(): string {
    if (resolvePath(workspace, write.path).real !== path.real) throw changed();
    const now = snapshot(path);
    const { text, result } = now.version === before.version ? approved : merge(now);
    const bytes = encode(text, now.encoding);
    const version = digest(bytes);
    replaceFile(workspace.root, path, bytes, now.stats);
    own.set(path.real, version);
    noteOwnFile(path.real, bytes);
    // An edit of a file that someone else has changed does not show the model that change.
    if (!write.merges || knownFiles?.get(path.relative) === now.version)
      noteFile?.({ path: path.relative, version });
    return result;
  }

  const fields = [
    { kind: "path", label: "Path", value: path.relative },
    { kind: "diff", label: "Diff", value: await diffOf(path, before, approved.text) },
  ] as const;
  return { effect: "confined", path: path.relative, fileVersion: before.version, fields, run };
}

function snapshot(path: ProjectPath): FileSnapshot {
  if (!statOf(path)) return { version: stampOf(undefined) };
  using file = openFile(path);
  const { stats } = file;
  assertWritable(path);
  const { version, bytes } = readVersion(file);
  if (!bytes) return { stats, version };
  const encoding = encodingOf(bytes);
  const text = decode(bytes, encoding);
  if (text === undefined) return { stats, version, hasUnreadableBytes: true };
  return text.includes("\0") ? { stats, version } : { stats, version, text, encoding };
}

/** A rename would replace even a read-only file. */
function assertWritable(path: ProjectPath): void {
  try {
    accessSync(path.real, constants.W_OK);
  } catch {
    throw pathFailure(path, "is read-only.");
  }
}

async function diffOf(path: ProjectPath, { stats, text }: FileSnapshot, after: string): Promise<string> {
  const diff = await unifiedDiff(path.relative, text, after);
  return stats && text === undefined ? `Replaces ${stats.size} bytes that cannot be shown.\n${diff}` : diff;
}
