// What every report says of how a finding was checked. Each report makes the text safe in its own way.

import { outputTail, tailOf } from "../../util/text.js";
import type { Finding, Proof } from "../types.js";

const UNPROVED_OUTPUT_BYTES = 400;

export function howChecked({ proof, verified }: Finding): string {
  if (proof) return proof.withEarlierTests ? "proved, with the tests as they were" : "proved";
  return verified ? "confirmed by reading" : "not checked";
}

/**
 * What the script did, or why there is no proof. `base` is the report's name for the merge base, and `safe` is
 * applied to a model's words.
 */
export function proofLine(
  { proof, suggestion, whyUnproved }: Finding,
  base: string,
  safe = (text: string) => text,
): string | undefined {
  if (!proof) return whyUnproved && safe(`No proof: ${whyUnproved}`);
  const failsToo = failsOtherwiseOnBase(proof) ? `, fails with other output on ${base}` : ` and on ${base}`;
  const onBase = proof.base.passed ? `, passes on ${base}` : failsToo;
  const reverted = proof.passesReverted ? ", passes with only this file put back" : "";
  const withFix = proof.fix ? `, passes with the ${suggestion === undefined ? "fix" : "suggestion"}` : "";
  const sentences = [
    `Fails on this change${onBase}${reverted}${withFix}.`,
    proof.suggestionFailed && "The reviewer's suggestion did not make it pass, and is left out.",
    proof.test && proof.fix && safe(`The fix comes with the test ${proof.test.path}.`),
    proof.standIns?.length && safe(standInsLine(proof)),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** The base may fail for another reason, such as a function that it lacks. Then the defect is not an old one. */
function failsOtherwiseOnBase({ head, base }: Proof): boolean {
  return !base.passed && base.output.trim() !== "" && outputTail(base.output) !== outputTail(head.output);
}

/** Empty if the finding has one place. */
export function otherPlaces({ alsoAt = [] }: Finding, safe = (text: string) => text): string {
  const places = alsoAt.map(({ path, line }) => safe(`${path}:${line}`));
  return places.length > 0 ? `Also at ${places.join(", ")}.` : "";
}

/** Empty if the script replaces nothing. */
export function standInsLine({ standIns = [] }: Proof): string {
  return standIns.length > 0 ? `Stand-ins: ${standIns.join("; ").replace(/\.?$/, ".")}` : "";
}

/** The reason, and the end of the output that shows it. */
export function whyUnproved({ reason, output }: { reason: string; output: string }): string {
  const end = tailOf(output.replace(/\n\s*\n/g, "\n").trim(), UNPROVED_OUTPUT_BYTES);
  return end ? `${reason} The output ends:\n${end}` : reason;
}

interface Exhibit {
  title: string;
  language: "bash" | "diff" | "text";
  text: string;
}

/** What a reader needs to judge a proof: the script, how it failed, and a fix that the suggestion does not cover. */
export function exhibits({ proof, suggestion }: Finding): Exhibit[] {
  if (!proof) return [];
  const all: Exhibit[] = [
    { title: "Script", language: "bash", text: proof.script },
    { title: "Output on this change", language: "text", text: outputTail(proof.head.output) },
    {
      title: "Output on the base",
      language: "text",
      text: failsOtherwiseOnBase(proof) ? outputTail(proof.base.output) : "",
    },
    { title: "Fix", language: "diff", text: patchToShow(proof, suggestion) },
  ];
  return all.map((each) => ({ ...each, text: each.text.replace(/\n$/, "") })).filter(({ text }) => text);
}

function patchToShow({ fix }: Proof, suggestion: string | undefined): string {
  const spansFiles = fix?.patch.includes("\ndiff --git ");
  return fix && (suggestion === undefined || spansFiles) ? fix.patch : "";
}

/**
 * Returns the words for a report of your own: a `label` such as "proved", a `sentence` on what the script did, and
 * the code to show. `base` is your name for the merge base. None of it is escaped.
 */
export function describeProof(finding: Finding, base: string) {
  return { label: howChecked(finding), sentence: proofLine(finding, base), exhibits: exhibits(finding) };
}
