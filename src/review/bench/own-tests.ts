// Runs the change's own tests against the other revision's code. That takes no model, and is evidence for reviewers.
import { awaitAll } from "../../util/await-all.js";
import { isNamedLikeTest, runnableTests } from "../../util/test-name.js";
import { outputTail, paragraphs } from "../../util/text.js";
import { isSource } from "../diff/file-kinds.js";
import type { OpenChange } from "../open.js";
import { filesAt } from "../proof/edited-files.js";
import { runScript } from "../proof/run-script.js";
import { isTestMaterial } from "../proof/test-material.js";
import { testScript } from "./file.js";
import type { Revision } from "./revisions.js";

const MAX_FILES = 50;
/** The reviewers wait for these runs. */
const MAX_SECONDS = 120;

const NEW_TESTS = {
  passed:
    "pass on the base's code too, so they do not show what the change does, and may never reach its code",
  failed: "fail on the base's code and pass on the head, so some of them do reach the change",
  failedAtHome: "fail on the head itself. The change may break them, or the bench may lack something",
};

const OLD_TESTS = {
  passed: "still pass on the head",
  failed:
    "pass on the base and fail on the head. Each failure is a change of behaviour: see whether it is meant",
  failedAtHome: undefined,
};

/** Returns what the runs show, in sentences, or nothing if there is no `test` or nothing to compare. */
export async function runOwnTests(review: OpenChange): Promise<string> {
  const { revisions, change, whyNoCommands } = review;
  const { test } = revisions.file;
  const changed = [...change.files.values()];
  const tests = changed.filter(({ path, oldPath }) => isTestMaterial(path) || isTestMaterial(oldPath));
  if (!test || whyNoCommands || tests.length === changed.length) return "";
  // A file that has only moved holds no new test, and has lost none.
  const edited = tests.filter(({ id, oldId }) => id !== oldId);
  const allPaths = new Set(tests.flatMap(({ path, oldPath }) => [path, oldPath]).filter(isTestMaterial));
  const inHead = edited.filter(({ status }) => status !== "D").map(({ path }) => path);
  const inBase = edited.filter(({ status }) => status !== "A").map(({ oldPath }) => oldPath);

  /** Runs the tests as `home` has them on the code of `other`. */
  const compare = async (name: string, paths: string[], home: Revision, other: Revision, words: Words) => {
    const files = runnable(paths.filter(isTestMaterial));
    if (files.length === 0) return undefined;
    const edits = await filesAt(review.checkout.store.git, home.commit, allPaths);
    // A build may compile the tests too.
    const ownSetUp = revisions.steps.some((step) => step.name === "build");
    await using mixed = revisions.edited(edits, { on: other, ownSetUp });
    const script = testScript(test, files);
    const run = await runTests(review, mixed, script);
    // A failure says something about the code only if the same tests pass on their own revision.
    const control = run?.passed === false ? await runTests(review, home, script) : run;
    if (!run || !control) return undefined;
    const verdict = words[run.passed ? "passed" : control.passed ? "failed" : "failedAtHome"];
    const { output } = control.passed ? run : control;
    return verdict && `${name} (${files.join(", ")}) ${verdict}. The output ends:\n${outputTail(output)}`;
  };
  const { head, base } = revisions;
  const reports = await awaitAll([
    compare("The test files that the change adds or edits", inHead, head, base, NEW_TESTS),
    compare("The base's versions of the test files that it edits or deletes", inBase, base, head, OLD_TESTS),
  ]);
  return paragraphs(...reports);
}

type Words = Record<keyof typeof NEW_TESTS, string | undefined>;

function runnable(paths: string[]): string[] {
  const files = runnableTests(paths).filter((path) => isNamedLikeTest(path) || isSource(path));
  return files.slice(0, MAX_FILES);
}

/** Undefined if the tests could not start or did not finish, which shows nothing. */
async function runTests({ revisions, settings }: OpenChange, revision: Revision, script: string) {
  const seconds = Math.min(MAX_SECONDS, settings.limits.commandSeconds);
  const { ended, output } = await runScript(revisions, revision, script, seconds);
  return ended === "passed" || ended === "failed" ? { passed: ended === "passed", output } : undefined;
}
