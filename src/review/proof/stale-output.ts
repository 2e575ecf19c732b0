// A bench has what the user last generated or built, which may not match the revision. Correct code can fail against
// that, and pass with its file put back. So a proof must also hold without whatever may be out of date.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readRegular } from "../../sdk/workspace/open.js";
import { memoize } from "../../util/once.js";
import { attempt, isWithin, modifiedAt, namesIn } from "../../util/paths.js";
import type { CheckedOutChange } from "../check-out.js";
import { isSource } from "../diff/file-kinds.js";
import type { EditedFiles } from "./edited-files.js";
import { isTestMaterial } from "./test-material.js";

/** An ignored file or folder, and a file of the head from which it may not have been made. */
interface StaleOutput {
  path: string;
  input: string;
}

/** Generators whose inputs are known: how their output names them, and the paths of what they read. */
const GENERATORS = [
  { output: /protoc|protocol buffer|\.proto\b/i, input: /\.proto$|(^|\/)buf\.[^/]+$/ },
  { output: /prisma/i, input: /\.prisma$/ },
  { output: /thrift/i, input: /\.thrift$/ },
];
const NATIVE_MODULE = /\.(so(\.\d+)*|dylib|node)$/;
const NATIVE_SOURCE = /\.([ch](c|h|pp|xx)?|rs|pyx|pxd|zig|f90)$/i;
const DOCUMENT = /\.(md|mdx|rst)$/i;

/**
 * `tested` is the finding's file. Other controls show that the script runs that one as it is in the revision, and
 * likewise the source code among `edits`, with which the script failed.
 */
export async function findStaleOutput(
  review: CheckedOutChange,
  tested: string,
  edits: EditedFiles,
): Promise<StaleOutput[]> {
  const { revisions, checkout, repository } = review;
  const { top } = repository;
  const [{ kept, generated }, setUp] = await Promise.all([
    revisions.site.dependencies(),
    revisions.head.setUp(),
  ]);
  const built = [...kept].flatMap(([path, kind]) =>
    kind === "output" && !generated.includes(path) ? path : [],
  );
  const clients = [...kept.keys()].flatMap((path) => prismaClients(top, path));
  // The set-up may have made it again. A mere copy keeps its date, to the millisecond.
  const outputs = [
    ...[...generated, ...clients].map((path) => ({ path, isInput: inputsOfGenerated(top, path) })),
    ...built.flatMap((path) => inputsOfBuilt(path, tested).map((isInput) => ({ path, isInput }))),
  ].filter(({ path }) => !(setUp.built && madeAt(setUp.built.written, path) > madeAt(top, path) + 1));

  const head = checkout.files.root;
  const sources = outputs.length > 0 ? filesIn(head, ".").filter((path) => !DOCUMENT.test(path)) : [];
  const modified = memoize((path: string) => modifiedAt(join(top, path)));
  const differs = memoize(
    (path: string) => (edits.has(path) && !isSource(path)) || !isSame(join(top, path), join(head, path)),
  );
  const stale = outputs.flatMap(({ path, isInput }) => {
    const made = madeAt(top, path);
    const inputs = sources.filter(isInput);
    const input = inputs.find((each) => modified(each) > made) ?? inputs.find(differs);
    return input ? [{ path, input }] : [];
  });
  // A bench has a submodule as it was committed, and the user's code may rely on their edits to it.
  const edited = checkout.withheld.filter(({ reason }) => reason === "submodule");
  return [...stale, ...edited.map(({ path }) => ({ path, input: path }))];
}

/** Any other generator may read any file, as GraphQL's reads the queries in the program's own sources. */
function inputsOfGenerated(top: string, path: string): (source: string) => boolean {
  const headers = filesIn(top, path)
    .map((file) => ({ file, text: readRegular(join(top, file))?.toString("utf8", 0, 1000) ?? "" }))
    .filter(({ text }) => text !== "");
  const generator = GENERATORS.find(({ output }) =>
    headers.every(({ file, text }) =>
      output.test(`${file}\n${text.match(/^\s*(\/[/*]|[#*]).*/gm)?.join("\n")}`),
    ),
  );
  return (source) => generator?.input.test(source) ?? true;
}

/** A build is made from the package around it. It is of no concern if that package is the one under test. */
function inputsOfBuilt(path: string, tested: string): ((source: string) => boolean)[] {
  if (NATIVE_MODULE.test(path)) return [(source) => NATIVE_SOURCE.test(source) && source !== tested];
  const owner = dirname(path);
  if (!/^(dist|build)$/.test(basename(path)) || owner === "." || isWithin(owner, tested)) return [];
  return [(source) => isWithin(owner, source) && !isTestMaterial(source)];
}

/** Prisma's usual place for its client is among the installed packages. */
function prismaClients(top: string, packages: string): string[] {
  if (basename(packages) !== "node_modules") return [];
  const inPnpm = namesIn(join(top, packages, ".pnpm"))
    .filter((name) => name.startsWith("@prisma+client"))
    .map((name) => join(packages, ".pnpm", name, "node_modules"));
  return [packages, ...inPnpm]
    .map((folder) => join(folder, ".prisma"))
    .filter((path) => existsSync(join(top, path)));
}

/** The file at `path`, or those beneath it, by their paths from `top`. */
function filesIn(top: string, path: string): string[] {
  const entries = attempt(() => readdirSync(join(top, path), { withFileTypes: true }));
  if (!entries) return [path];
  return entries
    .filter(({ name }) => name !== ".git" && name !== "__pycache__")
    .flatMap((entry) => {
      const inner = join(path, entry.name);
      return entry.isDirectory() ? filesIn(top, inner) : entry.isFile() ? inner : [];
    });
}

/** A generator may leave alone the files that it would not change, so the newest says when it ran. */
const madeAt = (top: string, path: string) =>
  filesIn(top, path).reduce((latest, file) => Math.max(latest, modifiedAt(join(top, file))), 0);

/** The user's checkout may have turned the line ends into CRLF. */
function isSame(own: string, committed: string): boolean {
  const read = (path: string) => readRegular(path)?.toString("latin1").replaceAll("\r\n", "\n");
  return read(own) === read(committed);
}
