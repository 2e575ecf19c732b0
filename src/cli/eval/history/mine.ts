// `mino eval mine` makes review cases from a repository's fixes.

import { join } from "node:path";
import { diffCommits, readBenchFile, runOnBench, testScript } from "mino-sdk/review";
import { lineOrNone } from "../../../git/output.js";
import { git } from "../../../git/run.js";
import { plural, shellWord, tailOf } from "../../../util/text.js";
import { interruption, usageError } from "../../exit.js";
import type { Flags } from "../../flags.js";
import { note, withTimer } from "../../output/progress.js";
import { oneLine, print, safe } from "../../output/terminal.js";
import { projectOf } from "../../settings/options.js";
import { benchOptions } from "../../settings/sandbox-access.js";
import { inScratch, makeOutFolder } from "../scratch.js";
import { type Commit, listCommits, sortChange } from "./commits.js";
import { describesFix } from "./fix-message.js";
import { Miner, type TestOutcome } from "./miner.js";
import { borrow, findRepository } from "./repository.js";
import { saveCases } from "./save.js";

/** The search ends after this many commits in a row whose own tests do not pass. Until one has, the command is in doubt. */
const MAX_FAILURES = { atFirst: 10, later: 30 };
const OUTPUT_BYTES = 1500;

interface MineFlags extends Flags {
  test?: string;
  testFiles?: string[];
  grep?: RegExp;
  count?: number;
  out: string;
}

export async function mine(flags: MineFlags): Promise<void> {
  const { out, count = 10, timeout } = flags;
  const cwd = projectOf(flags);
  const [source, bench] = [await findRepository(cwd), await benchOptions(flags, cwd)];
  const test = (flags.test ?? (await readBenchFile(source.top))?.test)?.trim();
  if (!test)
    throw usageError(`Pass --test, such as --test 'npx vitest run "$@"', or set test in .agents/bench.yml.`);
  const head = await lineOrNone(git(["rev-parse", "--verify", "--quiet", "HEAD"], { cwd }));
  if (!head) throw usageError(`${source.top} has no commit yet. Name another project with --cwd.`);
  makeOutFolder(out);

  const signal = interruption();
  await inScratch({ seconds: 0, signal }, async (scratch) => {
    const run = await borrow(source, scratch.cwd, signal);
    const options = { ...bench, signal, objects: join(scratch.cwd, ".git/objects") };
    let lastOutput = "";
    const runTests = async (head: string, files: string[]): Promise<TestOutcome> => {
      const result = await runOnBench(testScript(test, files), { ...options, head, timeoutSeconds: timeout });
      lastOutput = [tailOf(result.output, OUTPUT_BYTES).trim(), ...result.notes].join("\n").trim();
      if (result.failedStep) return "cannot be set up";
      return result.exitCode === null ? "time out" : result.exitCode === 0 ? "pass" : "fail";
    };
    const read = async (id: string) =>
      sortChange(await diffCommits(`${id}^`, id, { cwd: scratch.cwd, signal }), flags.testFiles);
    const saysFix = (commit: Commit) =>
      flags.grep?.test(`${commit.subject}\n${commit.body}`) ?? describesFix(commit);
    const miner = new Miner({ git: run, head, saysFix, read, runTests });
    try {
      await search(miner, await listCommits(run, head), count, () => lastOutput);
    } finally {
      // What was found before an interruption or an error took minutes, so it is kept.
      await saveCases(miner.cases, { out, top: source.top, setup: flags.setup });
    }
    const having = (wanted: string) => [...miner.cases.values()].filter(({ kind }) => kind === wanted).length;
    const kinds = ["blamed", "reversed", "clean"].map((kind) => `${having(kind)} ${kind}`).join(", ");
    print(`${plural(miner.cases.size, "case")} in ${oneLine(out)}: ${kinds}.`);
    print(`Read them, then run: mino eval --live ${oneLine(shellWord(out))}`);
  });
}

/** Finds up to `count` fixes, and then as many clean changes. */
async function search(miner: Miner, commits: Commit[], count: number, lastOutput: () => string) {
  let [seen, tried, fixes, failures, patience] = [0, 0, 0, 0, MAX_FAILURES.atFirst];
  for (const commit of commits) {
    if (fixes === count || failures === patience) break;
    seen++;
    const result = await withTimer(label(commit), () => miner.tryFix(commit));
    if (!result) continue;
    tried++;
    note(`${label(commit)}: ${"name" in result ? result.name : result.reason}`);
    if ("name" in result) fixes++;
    if ("name" in result || result.passes) [failures, patience] = [0, MAX_FAILURES.later];
    // The first failure of a row most often shows a fault in the command or the set-up.
    else if (result.passes === false && ++failures === 1 && lastOutput()) note(safe(lastOutput()));
  }
  if (failures === patience)
    note(`Stopped, since the tests of ${patience} commits in a row did not pass.`, "yellow");
  if (fixes === 0) throw new Error(`No fix was found in ${plural(seen, "commit")}. ${advice(tried)}`);

  // The newest commits have had the least time to be mended, so they come last.
  let clean = 0;
  for (const commit of [...commits.slice(seen), ...commits.slice(0, seen).reverse()]) {
    const name = await withTimer(label(commit), () => miner.tryClean(commit));
    if (name) note(`${label(commit)}: ${name}`);
    if (name && ++clean === fixes) break;
  }
}

function advice(tried: number): string {
  return tried > 0
    ? "Try the command with mino sandbox --head COMMIT. It may need --setup, --timeout or a build step."
    : "None says that it is a fix and changes both code and tests. Try --grep or --test-files, or fetch more history.";
}

const label = ({ id, subject }: Commit) => `${id.slice(0, 10)} ${oneLine(subject, 50)}`;
