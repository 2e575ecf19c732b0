import type { CommandResult } from "../../sdk/sandbox/run.js";
import { tailOf } from "../../util/text.js";
import type { Revision, Revisions } from "../bench/revisions.js";
import type { CheckedOutChange } from "../check-out.js";
import { isManifest } from "../diff/file-kinds.js";
import type { OpenChange } from "../open.js";
import type { Finding, ProofRun } from "../types.js";
import type { EditedFiles } from "./edited-files.js";

const OUTPUT_BYTES = 4000;

/** A script that is to prove a finding. */
export interface Experiment {
  review: OpenChange;
  finding: Finding;
  script: string;
}

export interface ScriptRun {
  /** Only "passed" and "failed" are the script's own result. */
  ended: "passed" | "failed" | "timed out" | "not set up";
  /** The script exited with 0, even if it was "not set up" because a service or `start` had failed. */
  exitedWithZero?: boolean;
  /** The end of `wholeOutput`. */
  output: string;
  wholeOutput: string;
  seconds: number;
  /** The shared services, such as a database, that it reached and `start` had not emptied. It is then "not set up". */
  services: string[];
  denied?: CommandResult["denied"];
}

export async function runScript(
  revisions: Revisions,
  revision: Revision,
  script: string,
  maxSeconds?: number,
): Promise<ScriptRun> {
  const failure = (await revision.setUp()).failure?.output;
  if (failure)
    return { ended: "not set up", output: failure, wholeOutput: failure, seconds: 0, services: [] };
  const result = await revisions.run(revision, script, maxSeconds);
  const { exitCode, output, seconds, startFailure, overLimit, staleServices } = result;
  const ownEnd = exitCode === null ? "timed out" : exitCode === 0 ? "passed" : "failed";
  return {
    // A limit follows the machine, so passing it says no more of the code than a missing service does.
    ended: startFailure || overLimit || staleServices.length > 0 ? "not set up" : ownEnd,
    exitedWithZero: exitCode === 0,
    output: startFailure ?? tailOf(output, OUTPUT_BYTES),
    wholeOutput: output,
    seconds,
    denied: result.denied,
    services: staleServices,
  };
}

/** `ownSetUp` says whether the edits had a set-up of their own. */
export type EditedRun = ScriptRun & { ownSetUp: boolean };

/** Runs a script once on the head with these edits, which get a set-up of their own or reuse the head's. */
export async function runWithEdits(
  { revisions }: CheckedOutChange,
  files: EditedFiles,
  script: string,
  ownSetUp: boolean,
): Promise<EditedRun> {
  const run = await revisions.withEdited(files, ownSetUp, (edited) => runScript(revisions, edited, script));
  return { ...run, ownSetUp };
}

/**
 * Runs a script on the head with these edits. The set-up may have installed or built the head's code, which the
 * edits then do not reach. So they get a set-up of their own, unless the run already differs from `onHead`.
 */
export async function runOnEdited(
  review: CheckedOutChange,
  files: EditedFiles,
  script: string,
  onHead: ScriptRun["ended"] = "failed",
): Promise<EditedRun> {
  const run = (ownSetUp: boolean) => runWithEdits(review, files, script, ownSetUp);
  const hasSetUp = review.revisions.steps.length > 0;
  if (hasSetUp && [...files.keys()].some(isManifest)) return run(true);
  const first = await run(false);
  return first.ended === onHead && hasSetUp ? run(true) : first;
}

/** One pass may be luck, so a script that passes runs once more. */
export async function runTwice(revisions: Revisions, revision: Revision, script: string): Promise<ProofRun> {
  const first = await runScript(revisions, revision, script);
  return toProofRun(first.ended === "passed" ? await runScript(revisions, revision, script) : first);
}

/** Durations, line numbers and temporary names differ between two runs that fail in the same way. */
export const withoutNumbers = ({ wholeOutput }: Pick<ScriptRun, "wholeOutput">) =>
  wholeOutput.replace(/\w+/g, (word) => (/\d/.test(word) ? "0" : word));

export const toProofRun = ({ ended, output }: ScriptRun): ProofRun => ({
  passed: ended === "passed",
  output,
});
