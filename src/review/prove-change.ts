// Decides whether a command proves a change. docs/reference/proofs.md has the rules.
import * as z from "zod";
import { checkOptions } from "../sdk/check.js";
import { sandboxAvailability } from "../sdk/sandbox/check.js";
import { type CheckedOutChange, withCheckedOutChange } from "./check-out.js";
import { type BenchOptions, benchOptions, type ReviewOptions, rootsOption } from "./options.js";
import { BenchGaps, type Side } from "./proof/bench-gaps.js";
import { findCheckers } from "./proof/checkers.js";
import { checkControls, controlMakers, drawRepeats, FLAWS } from "./proof/controls.js";
import { type EditedFile, type EditedFiles, fileInHead } from "./proof/edited-files.js";
import { runOnEdited, runScript, type ScriptRun, toProofRun } from "./proof/run-script.js";
import { disguised, GARBAGE_FILE, padded, unloadable } from "./proof/syntax.js";
import { takeOut } from "./proof/take-out.js";
import { MAX_SCRIPT_LENGTH } from "./steps/answers.js";
import type { ProofRun } from "./types.js";

export interface ProveChangeOptions
  extends BenchOptions,
    Pick<ReviewOptions, "base" | "head" | "untrusted" | "roots" | "limits"> {
  /** Bash, run at the top of the repository, such as "npm test". */
  command: string;
}

export interface ChangeProof {
  proved: boolean;
  /** Why it is not proved. */
  reason?: string;
  /** If proved: the command fails with just these source files put back. No run can tell that they are the product's. */
  files?: string[];
  withChange: ProofRun;
  /** Absent if the command fails with the change, or the change has no code to take out. */
  withoutChange?: ProofRun;
  /** Worth knowing, such as that the change also alters what a test expects. */
  notes: string[];
}

const proveOptions = benchOptions.extend({
  base: benchOptions.shape.head,
  roots: rootsOption,
  command: z
    .string()
    .trim()
    .min(1, "It is empty")
    .max(MAX_SCRIPT_LENGTH)
    .regex(/^[^\0]*$/, "It holds a NUL character"),
});

const CODE = "the changed code";
const NO_CODE =
  "The change alters no source code. Tests, the files that the command runs as tests, data and settings do not count.";
const PASSES_WITHOUT = "Without the change, the command passes too.";
const NOT_BY_CODE =
  "The command still passes with only the source code put back, so it is the change's data or settings that make it pass.";
const BY_CHECKERS = "What makes the command pass is the change to files that act as its tests:";
const ASK_MORE =
  "If that is the product's code, add a test that fails when it does nothing, or accepts everything.";
const ONLY_CRASH =
  "The command asks for no result, so it shows only that an error is no longer thrown by or through";
const BENT_TESTS =
  "The change also alters or deletes tests, and with those as they were, the command fails. See whether that is meant.";

/** Shows that a command passes with a change, and fails without its edits of source files. It asks no model. */
export async function proveChange(options: ProveChangeOptions): Promise<ChangeProof> {
  const { command, ...settings } = checkOptions(proveOptions, options, "proveChange");
  const sandbox = await sandboxAvailability();
  if (!sandbox.available) throw new Error(sandbox.reason);
  return withCheckedOutChange(settings, async (review) => {
    const { checkout, revisions } = review;
    const { reason, head, without, files, notes = [] } = await judge(review, command);
    const leftOut = checkout.withheld.map(
      ({ path, reason }) => `${JSON.stringify(path)} was left out: ${reason}.`,
    );
    const advice = head.ended === "passed" ? [] : revisions.skippedInstall;
    return {
      proved: !reason,
      ...(reason && { reason }),
      ...(files && { files }),
      withChange: toProofRun(head),
      ...(without && { withoutChange: toProofRun(without) }),
      notes: [...notes, ...leftOut, ...revisions.withheld, ...revisions.notes, ...advice],
    };
  });
}

type Verdict = { reason?: string; head: ScriptRun; without?: ScriptRun; notes?: string[]; files?: string[] };

async function judge(review: CheckedOutChange, script: string): Promise<Verdict> {
  const { revisions, change } = review;
  const head = await runScript(revisions, revisions.head, script);
  if (head.services.length > 0) return { head, reason: FLAWS.sharedService() };
  if (head.ended !== "passed") return { head, reason: `With the change, ${ENDINGS[head.ended]}.` };
  if (change.files.size === 0) return { head, reason: "Nothing has changed. Name another base." };
  const { all, code, earlierTests } = await takeOut(review, script);
  const [path] = code.keys();
  if (path === undefined) return { head, reason: NO_CODE };

  const runPutBack = (files: EditedFiles) => runOnEdited(review, files, script, "passed");
  const codeBut = (kept: string[]) => new Map([...code].filter(([each]) => !kept.includes(each)));
  const without = await runPutBack(all);
  const noProof = (reason: string) => ({ head, without, reason });
  const whyNot = (files: EditedFiles, run: ScriptRun, ifPassed: string) =>
    whyNoFailure(new BenchGaps({ review, finding: { path }, script }), head, { files, run }, ifPassed);
  const doubt = await whyNot(all, without, PASSES_WITHOUT);
  if (doubt) return noProof(doubt);

  // Data or a checker that is put back can fail the command by itself, and would then satisfy any control. So the
  // failure must remain with only the code put back, and then with only the product's code.
  const onlyCode = code.size < all.size ? await runPutBack(code) : without;
  const doubtOfCode = onlyCode !== without && (await whyNot(code, onlyCode, NOT_BY_CODE));
  if (doubtOfCode) return noProof(doubtOfCode);
  const { checkers, crashes } = await findCheckers(review, code, script, without);
  const product = codeBut(checkers);
  const failure = checkers.length > 0 ? await runPutBack(product) : onlyCode;
  const byCheckers = `${BY_CHECKERS} ${quoted(checkers)}. ${ASK_MORE}`;
  const doubtOfProduct = failure !== onlyCode && (await whyNot(product, failure, byCheckers));
  if (doubtOfProduct) return noProof(doubtOfProduct);

  await using allPutBack = revisions.edited(all, without);
  await using takenOut = revisions.edited(product, failure);
  const { variant, repeat } = controlMakers(review, script, failure.ownSetUp);
  const { broken, rewordedHead, rewordedBase } = await variantsOf(review, product);
  const controls = [
    variant("Broken", false, "survivesBrokenFile", broken),
    ...drawRepeats(
      [
        variant("Reworded, without", false, "readsText", rewordedBase),
        repeat("All put back, again", false, allPutBack),
      ],
      [variant("Reworded, with", true, "readsText", rewordedHead)],
      repeat("Without, again", false, takenOut),
      repeat("With, again", true, revisions.head),
    ),
  ];
  const { wrong } = await checkControls(review, controls, Math.max(head.seconds, failure.seconds));
  if (wrong) return noProof(FLAWS[wrong.flaw](CODE));
  const isOnlyCrash =
    crashes.length > 0 && (await runPutBack(codeBut([...checkers, ...crashes]))).ended !== "failed";
  const earlier = earlierTests.size > 0 && (await runPutBack(earlierTests));
  const notes = [
    ...(isOnlyCrash
      ? [`${ONLY_CRASH} ${quoted(crashes)}. A helper of the tests that was weakened would look the same.`]
      : []),
    ...(earlier && earlier.ended === "failed" ? [BENT_TESTS] : []),
  ];
  return { head, without, notes, files: [...product.keys()] };
}

/** Says why a run with some files put back shows no failure of the code's own. */
async function whyNoFailure(gaps: BenchGaps, head: ScriptRun, putBack: Side, ifPassed: string) {
  const { services, ended } = putBack.run;
  if (services.length > 0) return FLAWS.sharedService();
  if (ended === "passed") return ifPassed;
  if (ended !== "failed") return `Without the change, ${ENDINGS[ended]}.`;
  const onHead = { files: new Map(), run: head };
  const gap = await gaps.find(putBack, onHead);
  return gap
    ? `Without the change, the command failed because it needed ${gap}.`
    : gaps.findStale(putBack, onHead);
}

const quoted = (paths: string[]) => paths.map((path) => JSON.stringify(path)).join(", ");

const ENDINGS = {
  failed: "the command fails",
  "timed out": "the command timed out",
  "not set up": "the set-up or a service failed, or the command passed a limit of the sandbox",
};

/** The head's code made unloadable, and each side's code with other text but the same behaviour. */
async function variantsOf(review: CheckedOutChange, code: EditedFiles) {
  const edits = () => new Map<string, EditedFile | null>();
  const [broken, rewordedHead, rewordedBase] = [edits(), edits(), edits()];
  for (const [path, base] of code) {
    const head = (await fileInHead(review, path)) ?? null;
    rewordedBase.set(path, base && (disguised(path, base, head) ?? padded(base)));
    if (!head) continue;
    rewordedHead.set(path, disguised(path, head, base) ?? padded(head));
    broken.set(path, unloadable(path, head) ?? GARBAGE_FILE);
  }
  return { broken, rewordedHead, rewordedBase };
}
