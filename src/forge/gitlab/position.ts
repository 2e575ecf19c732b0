// Describes a line of a merge request's diff as GitLab wants it for a thread.
import { type Api, lookAfterPush } from "../api/http.js";
import type { LineComment } from "../forge.js";

export interface MergeRequest {
  title: string;
  description: string | null;
  state: string;
  sha: string | null;
  source_branch: string;
  target_branch: string;
  source_project_id: number | null;
  target_project_id: number;
  diff_refs: Record<"base_sha" | "start_sha" | "head_sha", string> | null;
}

/** `diff` is empty for a file that GitLab finds too large. */
type FileDiff = { old_path: string; new_path: string; diff: string };

/** Returns a function that places a comment in the diff of `commit`. `path` is the request's, in the API. */
export async function readPositions(api: Api, path: string, commit: string, signal: AbortSignal) {
  const refs = await lookAfterPush(signal, async () => {
    const { diff_refs } = await api.get<MergeRequest>(path);
    return diff_refs?.head_sha === commit && diff_refs;
  });
  if (!refs) throw new Error(`It has no diff of ${commit}.`);
  const files = new Map((await api.list<FileDiff>(`${path}/diffs`)).map((file) => [file.new_path, file]));
  return ({ path: new_path, line }: LineComment) => {
    const { old_path = new_path, diff = "" } = files.get(new_path) ?? {};
    return {
      position_type: "text",
      ...refs,
      old_path,
      new_path,
      new_line: line,
      old_line: oldLine(diff, line),
    };
  };
}

/** An unchanged line needs its old number too, and an added one must have none. */
function oldLine(diff: string, line: number): number | undefined {
  if (!diff) return undefined;
  let [oldNumber, newNumber] = [1, 1];
  for (const row of diff.split("\n")) {
    const [, oldStart, newStart] = row.match(/^@@ -(\d+)\S* \+(\d+)/) ?? [];
    if (Number(newStart) > line) break;
    if (newStart) [oldNumber, newNumber] = [Number(oldStart), Number(newStart)];
    const [isAdded, isKept] = [row.startsWith("+"), row.startsWith(" ")];
    if (newNumber === line && (isAdded || isKept)) return isAdded ? undefined : oldNumber;
    if (isKept || row.startsWith("-")) oldNumber++;
    if (isKept || isAdded) newNumber++;
  }
  return oldNumber + line - newNumber;
}
