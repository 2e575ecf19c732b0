// Decides whether a command proves a change. docs/reference/proofs.md has the rules.
import { z } from "zod";
import { checkOptions } from "../sdk/check.js";
import { sandboxAvailability } from "../sdk/sandbox/check.js";
import { type CheckedOutChange, withCheckedOutChange } from "./check-out.js";
import { type BenchOptions, benchOptions, type ReviewOptions, rootsOption } from "./options.js";
import { BenchGaps } from "./proof/bench-gaps.js";
import { findCheckers } from "./proof/checkers.js";
import { type Control, checkControls, drawRepeats, FLAWS } from "./proof/controls.js";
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

  const without = await runOnEdited(review, all, script, "passed");
  const noProof = (reason: string) => ({ head, without, reason });
  if (without.services.length > 0) return noProof(FLAWS.sharedService());
  if (without.ended !== "failed") return noProof(`Without the change, ${ENDINGS[without.ended]}.`);
  const gaps = new BenchGaps({ review, finding: { path }, script });
  const sides = [
    { files: all, run: without },
    { files: new Map(), run: head },
  ] as const;
  const gap = await gaps.find(...sides);
  if (gap) return noProof(`Without the change, the command failed because it needed ${gap}.`);
  const stale = await gaps.findStale(...sides);
  if (stale) return noProof(stale);

  await using takenOut = revisions.edited(all, without);
  const runWith = (files: EditedFiles) =>
    revisions.withEdited(files, without.ownSetUp, (edited) => runScript(revisions, edited, script));
  const control = (where: string, mustPass: boolean, flaw: Control["flaw"], run: Control["run"]): Control => {
    return { where, mustPass, flaw, run };
  };
  const { broken, rewordedHead, rewordedBase } = await variantsOf(review, code);
  const failing = [
    control("Reworded, without", false, "readsText", () => runWith(new Map([...all, ...rewordedBase]))),
  ];
  // A list of tests to skip is data, and must not earn a proof for harmless code beside it.
  if (code.size < all.size)
    failing.push(control("Only the code", false, "mendedElsewhere", () => runWith(code)));
  const controls = [
    control("Broken", false, "survivesBrokenFile", () => runWith(broken)),
    ...drawRepeats(
      failing,
      [control("Reworded, with", true, "readsText", () => runWith(rewordedHead))],
      control("Without, again", false, "unsteady", () => runScript(revisions, takenOut, script)),
      control("With, again", true, "unsteady", () => runScript(revisions, revisions.head, script)),
    ),
  ];
  const { wrong } = await checkControls(review, controls, Math.max(head.seconds, without.seconds));
  if (wrong) return noProof(wrong.flaw === "mendedElsewhere" ? NOT_BY_CODE : FLAWS[wrong.flaw](CODE));
  const { checkers, crashes } = await findCheckers(review, code, script, without);
  const but = (kept: string[]) => new Map([...code].filter(([each]) => !kept.includes(each)));
  const failsKeeping = async (kept: string[]) =>
    (await runOnEdited(review, but(kept), script, "passed")).ended === "failed";
  if (checkers.length > 0 && !(await failsKeeping(checkers)))
    return noProof(`${BY_CHECKERS} ${quoted(checkers)}. ${ASK_MORE}`);
  const isOnlyCrash = crashes.length > 0 && !(await failsKeeping([...checkers, ...crashes]));
  const earlier = earlierTests.size > 0 && (await runOnEdited(review, earlierTests, script, "passed"));
  const notes = [
    ...(isOnlyCrash
      ? [`${ONLY_CRASH} ${quoted(crashes)}. A helper of the tests that was weakened would look the same.`]
      : []),
    ...(earlier && earlier.ended === "failed" ? [BENT_TESTS] : []),
  ];
  return { head, without, notes, files: [...but(checkers).keys()] };
}

const quoted = (paths: string[]) => paths.map((path) => JSON.stringify(path)).join(", ");

const ENDINGS = {
  passed: "the command passes too",
  failed: "the command fails",
  "timed out": "the command timed out",
  "not set up": "the set-up or a service failed, or the command passed a limit of the sandbox",
};

/** The head's code made unloadable, and each side's code with other text but the same behaviour. */
async function variantsOf(review: CheckedOutChange, code: EditedFiles) {
  const edits = () => new Map<string, EditedFile>();
  const [broken, rewordedHead, rewordedBase] = [edits(), edits(), edits()];
  for (const [path, base] of code) {
    const head = (await fileInHead(review, path)) ?? null;
    if (base) rewordedBase.set(path, disguised(path, base, head) ?? padded(base));
    if (!head) continue;
    rewordedHead.set(path, disguised(path, head, base) ?? padded(head));
    broken.set(path, unloadable(path, head) ?? GARBAGE_FILE);
  }
  return { broken, rewordedHead, rewordedBase };
}
