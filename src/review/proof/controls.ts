// A script has failed on the head and passed with some edits. These runs rule out every cause but the code's behaviour.
import { randomInt } from "node:crypto";
import { fieldsOf } from "../../git/output.js";
import { awaitAll } from "../../util/await-all.js";
import { parentsOf } from "../../util/paths.js";
import { Semaphore } from "../../util/semaphore.js";
import type { Revision } from "../bench/revisions.js";
import type { CheckedOutChange } from "../check-out.js";
import type { OpenChange } from "../open.js";
import { type Cure, partElsewhere } from "./cures.js";
import { type EditedFile, type EditedFiles, fileInHead } from "./edited-files.js";
import { type Experiment, runOnEdited, runScript, runWithEdits, type ScriptRun } from "./run-script.js";
import { disguised, GARBAGE_FILE, isProgram, padded, unloadable, withLinesMarked } from "./syntax.js";

/**
 * Each repeat is on the failing or the passing side by lot. So a script that cannot tell the sides apart, be it a
 * coin of any bias or a clock, gets all of them right once in 2,048 tries.
 */
const REPEATS = 11;

/** Slower scripts run only two at a time, lest they starve each other into their time limits. */
const QUICK_SECONDS = 5;

/** What a control can find wrong with a script, and the words for it. */
export const FLAWS = {
  unsteady: () => "The script gave different results on the same code.",
  survivesBrokenFile: (file: string) =>
    `The script does not show that it runs ${file}: it passes even when that file cannot be loaded.`,
  neverRanFile: (file: string) =>
    `The script never ran ${file}: it does the same when that file cannot be loaded. It may stop too early, or test an installed copy or a stale build.`,
  readsText: (file: string) =>
    `The script's result changed when only comments and blank lines were added to ${file}, so it is unsteady, or it does not test behaviour.`,
  mendedElsewhere: (file: string, where = "") =>
    `The script does not depend on the claim's lines of ${file}. ${where}, it passes.`,
  sharedService: () =>
    "The script reached a service that nothing prepared for the run, whose state belongs to no revision. Name it in `services` of .agents/bench.yml, or have `start` drop its database and make it again.",
};

type Flaw = keyof typeof FLAWS;

interface Control {
  where: string;
  mustPass: boolean;
  /** What it means if the result is the other one. */
  flaw: Flaw;
  run(): Promise<ScriptRun>;
}

/**
 * The script failed in the run `head`, and passed with `cure`. Returns the control that went `wrong`, if one did,
 * and how many were to fail and to pass.
 */
export async function runControls(experiment: Experiment, head: ScriptRun, cure: Cure) {
  await using cured = experiment.review.revisions.edited(cure.files, cure.run);
  const controls = await planControls(experiment, cure, cured);
  return await checkControls(experiment.review, controls, Math.max(head.seconds, cure.run.seconds));
}

/** Runs the controls of a script that takes about `seconds`, until one goes wrong. */
export async function checkControls({ settings }: CheckedOutChange, controls: Control[], seconds: number) {
  const places = new Semaphore(seconds < QUICK_SECONDS ? settings.limits.concurrentSubagents : 2);
  const flawed: { flaw: Flaw; where: string; run: ScriptRun }[] = [];
  const check = async (control: Control) => {
    if (flawed.length > 0) return;
    const run = await control.run();
    const flaw = flawShownBy(run, control);
    if (flaw) flawed.push({ flaw, where: control.where, run });
  };
  await awaitAll(controls.map((control) => places.use(settings.signal, () => check(control))));
  // An unsteady script can trip any control. Among the others, the first in the plan is named.
  const order = controls.map(({ where }) => where);
  flawed.sort((a, b) => order.indexOf(a.where) - order.indexOf(b.where));
  const wrong = flawed.find(({ flaw }) => flaw === "unsteady") ?? flawed[0];
  const passed = controls.filter(({ mustPass }) => mustPass).length;
  return { wrong, failed: controls.length - passed, passed };
}

function flawShownBy(
  { ended, exitedWithZero, services }: ScriptRun,
  { mustPass, flaw }: Control,
): Flaw | undefined {
  if (services.length > 0) return "sharedService";
  // A broken file may stop the set-up, or leave the script waiting for a server. If it stops only `start`, the
  // script has still run, and must itself have failed.
  if (flaw === "survivesBrokenFile") return exitedWithZero ? flaw : undefined;
  if (ended === "timed out") return "unsteady";
  return ended === (mustPass ? "passed" : "failed") ? undefined : flaw;
}

async function planControls(experiment: Experiment, cure: Cure, cured: Revision): Promise<Control[]> {
  const { review, finding, script } = experiment;
  const { revisions } = review;
  const { path } = finding;
  const good = cure.files.get(path) ?? GARBAGE_FILE;
  const bad = (await fileInHead(review, path)) ?? null;
  const elsewhere = await partElsewhere(experiment, cure);
  const runWith = (files: EditedFiles, ownSetUp = cure.run.ownSetUp) =>
    runWithEdits(review, files, script, ownSetUp);
  const curedWith = (file: EditedFile) => new Map(cure.files).set(path, file);

  /**
   * Data may have no syntax to break, or a reader that skips a line of garbage. Then the script must fail twice: with
   * nothing but garbage in the file, and with the rest of the project gone, which a mere search of the file survives.
   */
  async function runBroken(): Promise<ScriptRun> {
    const broken = unloadable(path, good);
    const first = broken && (await runWith(curedWith(broken)));
    if (first && (!first.exitedWithZero || isProgram(path, good))) return first;
    const replaced = await runWith(curedWith(GARBAGE_FILE));
    if (replaced.exitedWithZero) return replaced;
    return runWith((await withoutOtherFiles(review, path)).set(path, good), false);
  }

  const { variant, repeat } = controlMakers(review, script, cure.run.ownSetUp);
  const onHead = repeat("On the head again", false, revisions.head);
  const mended = repeat("Mended, again", true, cured);
  const reworded = bad && new Map([[path, disguised(path, bad, good) ?? padded(bad)]]);
  const failing = [
    reworded ? variant("On the head, with comments added", false, "readsText", reworded) : onHead,
  ];
  if (bad) {
    const marked = new Map([[path, withLinesMarked(path, bad, good)]]);
    failing.push(variant("On the head, with comments on the lines to mend", false, "readsText", marked));
  }
  if (elsewhere) failing.push(variant(`With ${elsewhere.what}`, false, "mendedElsewhere", elsewhere.files));
  const disguise = disguised(path, good, bad);
  const passing = [
    disguise ? variant("Mended, with comments added", true, "readsText", curedWith(disguise)) : mended,
  ];

  return [
    { where: "With the file broken", mustPass: false, flaw: "survivesBrokenFile", run: runBroken },
    ...drawRepeats(failing, passing, onHead, mended),
  ];
}

/** A `variant` runs the script on the head with other edits, and a `repeat` on a revision where it has run before. */
export function controlMakers(review: CheckedOutChange, script: string, ownSetUp: boolean) {
  const variant = (where: string, mustPass: boolean, flaw: Flaw, files: EditedFiles): Control => {
    return { where, mustPass, flaw, run: () => runWithEdits(review, files, script, ownSetUp) };
  };
  const repeat = (where: string, mustPass: boolean, revision: Revision): Control => {
    return { where, mustPass, flaw: "unsteady", run: () => runScript(review.revisions, revision, script) };
  };
  return { variant, repeat };
}

/** To save runs, the variants of each side count as its first repeats. Any that are not drawn run last. */
export function drawRepeats(failing: Control[], passing: Control[], failAgain: Control, passAgain: Control) {
  const drawn = Array.from({ length: REPEATS }, () =>
    randomInt(2) ? (failing.shift() ?? failAgain) : (passing.shift() ?? passAgain),
  );
  return [...drawn, ...failing, ...passing];
}

/** Whether the script does the same as in the run `head` when the head's file cannot be loaded. */
export async function ignoresFile({ review, finding: { path }, script }: Experiment, head: ScriptRun) {
  const file = await fileInHead(review, path);
  if (!file) return false;
  const broken = (isProgram(path, file) && unloadable(path, file)) || GARBAGE_FILE;
  const run = await runOnEdited(review, new Map([[path, broken]]), script, head.ended);
  if (head.ended === "passed") return run.exitedWithZero === true;
  return run.ended === head.ended && run.output === head.output && run.output !== "";
}

/** The edits that delete every tracked file but `path`. */
async function withoutOtherFiles({ checkout }: OpenChange, path: string) {
  const folders = parentsOf(path);
  const places = folders.map((folder) => (folder === "." ? "." : `:(literal)${folder}/`));
  const names = fieldsOf(
    await checkout.store.git(["ls-tree", "-z", "--name-only", checkout.commit, "--", ...places]),
  );
  const others = names.filter((name) => !folders.includes(name));
  return new Map<string, EditedFile | null>(others.map((name) => [name, null]));
}
