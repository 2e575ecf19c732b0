// Keeps tests, type stubs, documents and copies with their source. Apart, two reviewers would each report the same defect.
import { posix } from "node:path";
import { isSource, isTest } from "./file-kinds.js";
import { type ChangedFile, changedLines } from "./read.js";

const TEST_AFFIX = /^test_|(_test|_spec|Tests?)$/;
const STUB_OR_DOCUMENT = /\.(pyi|rb[is]|d\.[cm]?ts|h|hh|hpp|mdx?|rst|adoc)$/;
/** A word in snake case or camel case, which is unlikely to be plain English. */
const IDENTIFIER = /[a-z][_A-Z]/;

/** What the names of a file and its test have in common. */
export const stemOf = (path: string) => posix.basename(path).split(".", 1).join().replace(TEST_AFFIX, "");

const isCompanion = ({ path }: ChangedFile) => isTest(path) || STUB_OR_DOCUMENT.test(path);

/** A generated copy has the name of its source and ends in the same changes, though its imports may differ. */
const copyKey = (file: ChangedFile) =>
  JSON.stringify([
    posix.basename(file.path),
    changedLines(file)
      .slice(-5)
      .map(({ text }) => text),
  ]);

function identifiersIn(file: ChangedFile): Set<string> {
  const words = changedLines(file).flatMap(({ text }) => text.match(/\w+/g) ?? []);
  return new Set(words.filter((word) => IDENTIFIER.test(word)));
}

/** A companion joins the file that it is named after, or else the one whose own identifiers it has most. Git's order stays. */
export function relatedGroups(files: readonly ChangedFile[]): ChangedFile[][] {
  const subjects = files.filter((file) => !isCompanion(file));
  const namesOf = ({ path }: ChangedFile) => [`${posix.dirname(path)}/${stemOf(path)}`, stemOf(path)];
  const byName = new Map(subjects.flatMap((file) => namesOf(file).map((name) => [name, file] as const)));
  /** An identifier that several sources have belongs to none. */
  const owners = new Map<string, ChangedFile | undefined>();
  for (const file of subjects.filter(({ path }) => isSource(path)))
    for (const word of identifiersIn(file)) owners.set(word, owners.has(word) ? undefined : file);

  const subjectOf = (file: ChangedFile) => {
    const [named] = namesOf(file).flatMap((name) => byName.get(name) ?? []);
    if (named) return named;
    const votes = new Map<ChangedFile, number>();
    for (const owner of [...identifiersIn(file)].flatMap((word) => owners.get(word) ?? []))
      votes.set(owner, (votes.get(owner) ?? 0) + 1);
    return [...votes].sort((a, b) => b[1] - a[1])[0]?.[0];
  };
  const groups = new Map(files.map((file): [ChangedFile, ChangedFile[]] => [file, []]));
  const lastCopy = new Map(subjects.map((file) => [copyKey(file), file]));
  const homes = new Map(subjects.map((file) => [file, lastCopy.get(copyKey(file))]));
  for (const file of files) {
    const subject = (isCompanion(file) && subjectOf(file)) || file;
    groups.get(homes.get(subject) ?? subject)?.push(file);
  }
  return [...groups.values()].filter((group) => group.length > 0);
}
