// Lists a history's commits, and tells their code from their tests.
import type { FileDiff } from "mino-sdk/review";
import { fieldsOf } from "../../../git/output.js";
import type { Git } from "../../../git/run.js";
import { pathMatcher } from "../../../util/globs.js";
import { isNamedLikeTest, runnableTests } from "../../../util/test-name.js";

const MAX_COMMITS = 1000;

const TEST_SUPPORT =
  /(^|\/)([Tt]ests?|spec|e2e|testdata|__(tests|mocks|snapshots)__|[^/]+\.Tests)\/|conftest\.py$/;
const PROSE = /\.(md|mdx|rst|adoc)$|^docs?\/|(^|\/)(CHANGELOG|CHANGES|NEWS|README)(\.txt)?$/;
/** Hidden files, such as CI's workflows, and the settings of tools and packages. */
const SETTINGS =
  /(^|\/)(\.|(package\.json|pyproject\.toml|Cargo\.toml|go\.mod|Gemfile|tsconfig[^/]*\.json)$)|^[^/]+\.config\.\w+$/;

export interface Commit {
  id: string;
  /** For a merge, this is its request's title and its branch. */
  subject: string;
  body: string;
}

/** `code` has the files that people write, less tests, prose and settings. `rest` has all the others. */
export type SortedChange = { code: FileDiff[]; rest: FileDiff[]; tests: FileDiff[]; testsToRun: string[] };

/** Lists the newest first. A merge stands for all that it brought, since a fix and its test are often apart. */
export async function listCommits(run: Git, head: string): Promise<Commit[]> {
  const selection = ["--date-order", "--min-parents=1", `--max-count=${MAX_COMMITS}`];
  return fieldsOf(await run(["log", "-z", "--format=%H%n%s%n%b", ...selection, head, "--"])).map((entry) => {
    const [id = "", subject = "", ...body] = entry.split("\n");
    const branch = /^Merge (?:pull request|(?:remote-tracking )?branch) (.*?)(?: into \S+)?$/.exec(
      subject,
    )?.[1];
    return { id, subject: branch ? `${body[0] ?? ""} (${branch})`.trim() : subject, body: body.join("\n") };
  });
}

/** Tells a change's code from its tests. `testGlobs` replace the usual names of tests. */
export function sortChange(files: FileDiff[], testGlobs?: readonly string[]): SortedChange {
  const isUsualTest = (path: string) => isNamedLikeTest(path) || TEST_SUPPORT.test(path);
  const isTest = testGlobs ? pathMatcher(testGlobs) : isUsualTest;
  const isCode = ({ path, isPlainText }: FileDiff) =>
    isPlainText && !isTest(path) && !PROSE.test(path) && !SETTINGS.test(path);
  const tests = files.filter(({ path }) => isTest(path));
  const paths = tests.filter(({ status }) => status !== "D").map(({ path }) => path);
  const runnable = runnableTests(paths);
  // A user who names only data as the tests has a runner that takes it.
  const testsToRun = testGlobs && runnable.length === 0 ? paths : runnable;
  return { code: files.filter(isCode), rest: files.filter((file) => !isCode(file)), tests, testsToRun };
}

/** Returns the files' paths, of which a renamed file has two. */
export function pathsOf(files: readonly FileDiff[]): string[] {
  return [...new Set(files.flatMap(({ oldPath, path }) => [oldPath, path]))];
}
