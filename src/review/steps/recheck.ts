// Decides whether an earlier finding is still open. docs/proofs.md has the table.
import { mentionsFile } from "../diff/place.js";
import { runScript, toProofRun } from "../proof/run-script.js";
import type { Finding, Judged } from "../types.js";
import type { StepContext } from "./context.js";
import type { EarlierFinding } from "./previous.js";
import { verify } from "./verify.js";

/** `altered` holds the files that differ from the earlier review's, if its commit can be had. */
export async function recheck(
  context: StepContext,
  earlier: EarlierFinding,
  altered?: ReadonlySet<string>,
): Promise<Judged> {
  const { revisions, prompts, whyNoCommands } = context;
  const { fileAltered } = earlier;
  let { finding } = earlier;
  const { proof } = finding;
  let output: string | undefined;
  if (proof && !whyNoCommands) {
    const run = () => runScript(revisions, revisions.head, proof.script);
    const first = await run();
    const last = first.ended === "passed" ? await run() : first;
    if (last.ended === "not set up") return { finding, outcome: "open" };
    if (last.ended === "passed") return { finding, outcome: altered?.size === 0 ? "open" : "refuted" };
    finding = { ...finding, proof: { ...proof, head: toProofRun(last) } };
    if (!fileAltered) return { finding, outcome: "open" };
    output = last.output;
  }

  const judged = await verify(context, finding, await prompts.recheck(finding, output));
  if (judged.outcome !== "refuted") return { ...judged, outcome: "open" };
  const isAltered = fileAltered || namesAlteredFile([finding, judged.finding], altered);
  if (isAltered && !revisions.headFailedSetUp) return judged;
  // A model that changes its mind must not turn a gate green.
  const reason = isAltered ? "The set-up failed" : "Its code is as it was";
  context.notes.push(
    `The verifier now doubts a finding in ${JSON.stringify(finding.path)}. ${reason}, so it stays open.`,
  );
  return { finding, outcome: "open" };
}

function namesAlteredFile(findings: Finding[], altered: ReadonlySet<string> = new Set()): boolean {
  const evidence = findings.map((finding) => finding.evidence ?? "").join("\n");
  return [...altered].some((path) => mentionsFile(evidence, path));
}
