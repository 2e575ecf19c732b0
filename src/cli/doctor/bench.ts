// Tries `.agents/bench.yml` as it is in the working tree, by running its `test` as a proof would.
import { relative, resolve } from "node:path";
import { readBenchFile, runOnBench, testScript } from "mino-sdk/review";
import { repositoryTop } from "../../git/top.js";
import { realPathOf } from "../../util/paths.js";
import { outputTail } from "../../util/text.js";
import type { Flags } from "../flags.js";
import { secondsSince } from "../output/words.js";
import { projectOf } from "../settings/options.js";
import { benchOptions } from "../settings/sandbox-access.js";

/** What a check of `mino doctor` found. A check may also fail by throwing. */
export type Verdict = [outcome: "passed" | "warned" | "failed", text: string];

export async function tryBench(typedFiles: string[], flags: Flags, signal: AbortSignal): Promise<Verdict> {
  const cwd = projectOf(flags);
  const top = repositoryTop(cwd);
  const file = top && (await readBenchFile(top));
  if (!top || !file)
    return [
      "passed",
      "No .agents/bench.yml says how to run this project's tests. To write one, run mino init.",
    ];
  const files = typedFiles.map((path) => {
    const real = realPathOf(resolve(cwd, path));
    if (!real)
      throw new Error(`There is no test file ${JSON.stringify(path)}. Name one, or none to run them all.`);
    return relative(top, real) || ".";
  });

  const start = performance.now();
  const { exitCode, output, failedStep, notes } = await runOnBench(testScript(file.test ?? "true", files), {
    ...(await benchOptions(flags, cwd)),
    timeoutSeconds: flags.timeout,
    needsSetUp: true,
    signal,
  });
  const verdict = (outcome: Verdict[0], ...lines: string[]): Verdict => [
    outcome,
    [...lines, ...notes].join("\n"),
  ];
  // The notes say which step failed, and how.
  if (failedStep) return verdict("failed");
  if (exitCode === null) {
    const advice = "Name one test file, as in mino doctor FILE, or raise --timeout.";
    return verdict("warned", `The tests had not ended after ${secondsSince(start, 0)}. ${advice}`);
  }
  if (exitCode !== 0)
    return verdict(
      "failed",
      `The tests failed with exit code ${exitCode}. Their output ends:`,
      outputTail(output),
    );
  if (!file.test)
    return verdict("warned", "Add `test` to .agents/bench.yml, so that roles know how to run the tests.");
  return verdict(
    notes.length > 0 ? "warned" : "passed",
    `The tests passed on a bench in ${secondsSince(start)}.`,
  );
}
