import { mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { BenchFiles } from "../../sdk/checkout/bench-files.js";
import { removeLinkOnPath } from "../../sdk/workspace/scratch.js";
import { attempt } from "../../util/paths.js";

/** The new text of each file that a fix changes, and its mode as git writes it. */
export type EditedFiles = ReadonlyMap<string, { text: string; mode: string }>;

/** Writes a fix into a bench, the private view of the project in which a proof's script runs. */
export function writeEdits(bench: BenchFiles, edits: EditedFiles): void {
  for (const [path, { text, mode }] of edits) {
    const target = join(bench.written, path);
    // The file must look a second newer, or Python's bytecode cache would miss an edit of the same size.
    const earlier = (bench.stack?.() ?? [bench.written]).map((folder) => modifiedAt(join(folder, path)));
    const seconds = Math.max(Date.now() / 1000, Math.floor(Math.max(...earlier)) + 1);
    removeLinkOnPath(bench.written, path);
    mkdirSync(dirname(target), { recursive: true });
    rmSync(target, { recursive: true, force: true });
    writeFileSync(target, text, { flag: "wx", mode: Number.parseInt(mode, 8) & 0o777 });
    utimesSync(target, seconds, seconds);
  }
}

const modifiedAt = (path: string) => (attempt(() => statSync(path).mtimeMs) ?? 0) / 1000;
