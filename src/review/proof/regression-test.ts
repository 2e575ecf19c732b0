// A verifier may hand in a test with its script. The script writes that file itself, so it needs nothing else to run.
import { posix } from "node:path";
import { lineOrNone } from "../../git/output.js";
import { awaitAll } from "../../util/await-all.js";
import { parentsOf } from "../../util/paths.js";
import type { CheckedOutChange } from "../check-out.js";
import { isSource } from "../diff/file-kinds.js";
import type { Proof } from "../types.js";
import type { Cure } from "./cures.js";
import { fileInHead } from "./edited-files.js";
import { type Experiment, runScript, runWithEdits, type ScriptRun, withoutNumbers } from "./run-script.js";
import { GARBAGE_FILE, unloadable } from "./syntax.js";
import { isRunnerSetting, isTestMaterial } from "./test-material.js";

export type RegressionTest = NonNullable<Proof["test"]>;

const END = "MINO_TEST_END";

/** `content` ends with a line feed, and `path` needs no quoting. */
export function withTest(script: string, { path, content }: RegressionTest): string {
  return `mkdir -p ${posix.dirname(path)} && cat > ${path} <<'${END}'\n${content}${END}\n${script}`;
}

/** Input for `git apply` that adds the file. */
export function patchThatAdds({ path, content }: RegressionTest): string {
  const lines = content.split("\n").slice(0, -1);
  const header = `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}`;
  return `${header}\n@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
}

/** Only a new test is taken, since an edit of one, or a runner's settings, could turn other tests off. */
export async function whyUnusable(review: CheckedOutChange, { path, content }: RegressionTest) {
  const isCode = isSource(path) || /\.(t|bats|phpt|feature)$/.test(path);
  if (!isCode || !isTestMaterial(path) || isRunnerSetting(path)) return "is not named like a test";
  const [own, ...above] = await awaitAll([path, ...parentsOf(path)].map((each) => fileInHead(review, each)));
  if (own !== null || above.some(Boolean)) return "is taken. Name a new file after the defect";
  if (await lineOrNone(review.checkout.files.git(["check-ignore", "--no-index", "--", path])))
    return "is ignored by git";
  return /MINO_(BASE_DIR|TEST_END)/.test(content) ? "uses a name that only Mino sets" : undefined;
}

/** Whether the test decides the result of the script, which failed in the run `head` and passed with `cure`. */
export async function decidesResult(
  { review, script }: Experiment,
  test: RegressionTest,
  head: ScriptRun,
  cure: Cure,
) {
  const { revisions } = review;
  const { path, content } = test;
  const broken = unloadable(path, { ...GARBAGE_FILE, content: Buffer.from(content) }) ?? GARBAGE_FILE;
  const withBrokenTest = withTest(script, { path, content: broken.content.toString() });
  const [whenBroken, whenEmpty] = await awaitAll([
    runWithEdits(review, cure.files, withBrokenTest, cure.run.ownSetUp),
    runScript(revisions, revisions.head, withTest(script, { path, content: "" })),
  ]);
  const failsAnyway = whenEmpty.ended === "failed" && withoutNumbers(whenEmpty) === withoutNumbers(head);
  return whenBroken.ended === "failed" && !failsAnyway;
}
