// Says when two revisions can share an install: they have the same key, and agree on all that the install read.
import { hash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, dirname, extname, join } from "node:path";
import { treeEntries } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { userHome } from "../../sdk/workspace/folders.js";
import type { SandboxSettings } from "../../sdk/workspace/sandbox-options.js";
import { expandAll } from "../../sdk/workspace/toolchains/expand.js";
import { column } from "../../sdk/workspace/toolchains/table.js";
import { attempt, parentsOf, realPathOf } from "../../util/paths.js";
import { isLockFile, isManifest, isSource } from "../diff/file-kinds.js";
import type { EditedFiles } from "../proof/edited-files.js";
import { isTaskFile } from "../proof/test-material.js";
import type { Reads } from "./read-trace.js";

/** Raise this when a kept install's folder or its record changes shape. Older ones are then never found. */
const FORMAT = 2;

/** What is installed for one version of these may not load in another. */
const PROGRAMS = `node npm pnpm yarn bun deno python python3 uv poetry pipenv ruby bundle php composer
  cargo go java mvn gradle dotnet elixir cc`.split(/\s+/);

/** A version manager's program is the same for all versions. These files and folders say which it starts. */
const VERSION_CHOICES = [
  ...["/etc/os-release", "~/.tool-versions", "$PYENV_ROOT/version", "$RBENV_ROOT/version"],
  ...["$RUSTUP_HOME/settings.toml", "$VOLTA_HOME/tools/user/platform.json", "$UV_PYTHON_INSTALL_DIR"],
];

/** The mode and content id of each file of a revision. Its path is in Latin-1, one character for each byte. */
export type Listing = ReadonlyMap<string, string>;

const hashOf = (facts: unknown) => hash("sha256", JSON.stringify(facts));

export async function listingOf(git: Git, commit: string, edits: EditedFiles = new Map()): Promise<Listing> {
  const entries = treeEntries(await git(["ls-tree", "-r", "-z", commit]), "latin1");
  const listing = new Map(entries.map(({ path, mode, type, id }) => [path, `${mode} ${type} ${id}`]));
  for (const [name, file] of edits) {
    const path = Buffer.from(name).toString("latin1");
    if (file) listing.set(path, `${file.mode} ${hash("sha256", file.content)}`);
    else listing.delete(path);
  }
  return listing;
}

/** All that an install depends on and that is known before it runs. It holds paths, so `top` counts too. */
export function installKey(command: string, top: string, sandbox: SandboxSettings, listing: Listing): string {
  const manifests = [...listing].filter(([path, id]) => isManifest(path) || id.includes(" commit "));
  const { env, hosts, readable } = sandbox;
  return hashOf([FORMAT, command, top, env, hosts, readable, manifests, toolchain()]).slice(0, 32);
}

/** No program is started for its version, which would take longer than all the rest of finding an install. */
function toolchain() {
  const folders = [...(process.env.PATH ?? "").split(delimiter), dirname(process.execPath)];
  const programs = PROGRAMS.map((name) => {
    const real = folders.map((folder) => realPathOf(join(folder, name))).find(Boolean);
    return real && [real, statSync(real).size];
  });
  const choices = expandAll(VERSION_CHOICES, userHome()).map(
    (path) => attempt(() => readFileSync(path, "utf8")) ?? attempt(() => readdirSync(path)),
  );
  const variables = column("variables").map((name) => process.env[name]);
  return [process.platform, process.arch, process.getuid?.(), userHome(), programs, choices, variables];
}

/** The words of a command, and of the scripts and manifests among the `files` that it read, that could end a path. */
export async function namesUsedBy(git: Git, command: string, files: string[], listing: Listing) {
  const isScript = (path: string) => isSource(path) || isManifest(path) || isTaskFile(path) || !extname(path);
  const ids = files
    .filter((path) => isScript(path) && !isLockFile(path))
    .flatMap((path) => / blob (\w+)$/.exec(listing.get(path) ?? "")?.[1] ?? []);
  const scripts = await git(["cat-file", "--batch"], { input: ids.map((id) => `${id}\n`).join("") });
  const text = Buffer.concat([Buffer.from(`${command}\n`), scripts]).toString("latin1");
  // A path may start with a variable, or with dots.
  const words = text.replace(/\$\w+|\.+\//g, " ").match(/[\w.@+\x80-\xff-]+(\/[\w.@+\x80-\xff-]+){0,20}/g);
  return [...new Set(words)];
}

/**
 * What a revision has in the places that an install read. Looking for a file that is not there leaves no trace, so
 * the names beside and above each file that was read count too: a new `.npmrc` or `.pnpmfile.cjs` is one of them. So
 * does each path that one of `names` could mean.
 */
export function digestOf({ files, folders, names }: Reads, listing: Listing): string {
  const listed = new Set([".", ...folders, ...files.flatMap(parentsOf)]);
  const paths = new Set([...listing.keys()].flatMap((path) => [path, ...parentsOf(path)]));
  const ends = new Set(names);
  const isNamed = (path: string) =>
    path.split("/").some((_, at, parts) => ends.has(parts.slice(at).join("/")));
  const seen = [...paths].filter((path) => listed.has(dirname(path)) || isNamed(path)).sort();
  return hashOf([files.map((path) => listing.get(path)), seen]);
}
