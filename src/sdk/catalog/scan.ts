// Finds the roles, skills or memories in a set of folders, and loads each one that can be used.
import { type Dirent, readdirSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { hasCode } from "../../util/errors.js";
import { statsOf } from "../../util/paths.js";
import { entryName, NAME_RULE, normalizeName, type Skipped } from "./entries.js";
import { realPathWithin, reasonOf } from "./read.js";

const MAX_DEPTH = 4;

export interface Scan<Entry> {
  entries: Entry[];
  skipped: Skipped[];
}

/** A file or folder that should hold one entry. `path` starts at the root of the scan. */
export interface EntryFile {
  name: string;
  path: string;
  /** How many subfolders down it lies. */
  depth: number;
}

/**
 * Lists what `isEntry` accepts in these folders, and in the subfolders that `enters` accepts, by name.
 * An absent folder costs one system call.
 */
export function findEntries(
  root: string,
  dirs: readonly string[],
  isEntry: (item: Dirent) => boolean,
  enters?: (folder: string) => boolean,
): Scan<EntryFile> {
  const scan: Scan<EntryFile> = { entries: [], skipped: [] };
  const seen = new Set<string>();
  const folders = dirs.map((given) => ({ dir: relative(root, resolve(root, given)), depth: 0 }));
  for (const { dir, depth } of folders) {
    try {
      if (!statSync(join(root, dir), { throwIfNoEntry: false })) continue;
      const items = readdirSync(join(root, dir), { withFileTypes: true });
      const real = realPathWithin({ root }, dir);
      if (seen.has(real)) continue;
      seen.add(real);
      for (const item of items.filter(({ name }) => !name.startsWith(".") && name !== "node_modules")) {
        const [path, inside] = [join(dir, item.name), join(real, item.name)];
        const isFolder = !item.isFile() && statsOf(inside)?.isDirectory();
        if (isFolder && depth < MAX_DEPTH && enters?.(inside)) folders.push({ dir: path, depth: depth + 1 });
        else if (isEntry(item)) scan.entries.push({ name: nameOfFile(item.name), path, depth });
      }
    } catch (error) {
      if (!hasCode(error, "ENOENT")) scan.skipped.push({ path: dir || ".", reason: reasonOf(error) });
    }
  }
  // The sort is stable, so of the items with one name the shallowest comes first.
  scan.entries.sort(byName);
  return scan;
}

/** Any Markdown file is a definition, except the folder's README. */
export function isDefinition({ name }: Dirent): boolean {
  return /(?<!^readme)\.md$/i.test(name);
}

export function nameOfFile(fileName: string): string {
  return normalizeName(fileName.replace(/(\.agent|\.chatmode)?\.md$/i, ""));
}

/** Reads what was found. Whatever cannot be used is skipped with its cause, and the rest loads. */
export async function loadEntries<Entry>(
  found: Scan<EntryFile>,
  read: (item: EntryFile) => Promise<Entry>,
): Promise<Scan<Entry>> {
  const scan: Scan<Entry> = { entries: [], skipped: [...found.skipped] };
  for (const [index, item] of found.entries.entries()) {
    const neighbours = [found.entries[index - 1], found.entries[index + 1]];
    // A copy in a subfolder, such as old/scout.md, does not displace the one above it.
    const twin = neighbours.find((other) => other?.name === item.name && other.depth <= item.depth);
    try {
      if (!entryName.safeParse(item.name).success) throw new Error(`Its name is not valid. ${NAME_RULE}.`);
      if (twin) throw new Error(`${twin.path} has the same name, "${item.name}". Rename or remove one.`);
      scan.entries.push(await read(item));
    } catch (error) {
      scan.skipped.push({ path: item.path, reason: reasonOf(error) });
    }
  }
  return scan;
}

/** Compares by code unit, so that the order is the same in every locale. */
export function byName(a: { name: string }, b: { name: string }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}
