// Reads what git prints.
import { hasCode } from "../util/errors.js";

/** The one line that a command prints. */
export async function lineOf(output: Promise<Buffer>): Promise<string> {
  return (await output).toString().replace(/\n$/, "");
}

/** Returns undefined if git fails, as it does when it finds nothing. An abort or a lack of descriptors is thrown on. */
export function unlessGitFails<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => (hasCode(error, "git_failed") ? undefined : Promise.reject(error)));
}

export const lineOrNone = (output: Promise<Buffer>) => unlessGitFails(lineOf(output));

/** Splits the output of `-z`. Latin-1 keeps every byte, so any file name can be handed back to git. */
export function fieldsOf(output: Buffer, encoding: "utf8" | "latin1" = "utf8"): string[] {
  return output.toString(encoding).split("\0").slice(0, -1);
}

/** Reads what `ls-tree -z` prints. The `type` of a file or link is "blob", and that of a submodule "commit". */
export function treeEntries(output: Buffer, encoding: "utf8" | "latin1" = "utf8") {
  return fieldsOf(output, encoding).map((entry) => {
    const [mode = "", type = "", id = ""] = entry.split(/\s/, 3);
    return { mode, type, id, path: entry.slice(entry.indexOf("\t") + 1) };
  });
}

export interface RawChange {
  path: string;
  /** Differs from `path` in a rename. */
  oldPath: string;
  /** A, D, M, R, T or U. */
  status: string;
  oldMode: string;
  mode: string;
  oldId: string;
  id: string;
}

/** Reads what `--raw -z` prints. */
export function rawChanges(output: Buffer, encoding: "utf8" | "latin1" = "utf8"): RawChange[] {
  const fields = fieldsOf(output, encoding);
  const changes: RawChange[] = [];
  let next = 0;
  const take = () => fields[next++] ?? "";
  while (next < fields.length) {
    const [oldMode = "", mode = "", oldId = "", id = "", score = ""] = take().slice(1).split(" ");
    const [status, oldPath] = [score.charAt(0), take()];
    changes.push({ path: status === "R" ? take() : oldPath, oldPath, status, oldMode, mode, oldId, id });
  }
  return changes;
}
