// What the verifier is told about proofs. A role of the user's own gets all of it too.
import { paragraphs } from "../../util/text.js";
import type { NotProved, Proved } from "../proof/prove.js";
import { quoteUntrusted } from "./prompts.js";

const OUTPUT_BYTES = 4000;
const SHORT_OUTPUT = 200;
const AS_ABOVE = "[as above]";

export const PROOF_RULES = `Mino runs your script about 15 times, each on a fresh copy. It is a proof only if all of these hold:
- It fails on this change and passes with the fix, every time. The fix must alter the claim's file, and that part must be needed, so mend a caller's defect at the caller. With no such fix, Mino puts that one file back as the base has it. A pass on the base is not enough.
- It runs the claim's file: it must fail when a line at the top of that file stops it from loading. So if it expects an error, have it check a good input too. Data with no syntax must be read through the project's code.
- Comments and blank lines in that file do not change its result. Searching, linting or hashing the source, or asking git, proves nothing.
- The fix mends code. Its edits of tests, fixtures and expected values are left out, unless the claim is about that file.
- It does not fail for want of an ignored file, a submodule, a package, a program or a host, and it reaches no shared service such as a database. Let errors show in its output.
List in \`standIns\` all that the script replaces with a mock, a stub or a fake. Readers see that list with the proof.`;

export const SHARED_SCRIPT =
  "Not run, since another claim has the same script. Test this claim's defect alone.";

export const resubmitMessage = (claims: number[]) =>
  `Every verdict so far is kept. Submit again with only these claims: ${claims.join(", ")}.`;

export function acceptedMessage({ proof, failed, passed, remarks }: Proved): string {
  const cure = proof.passesReverted ? "the file put back" : "the fix";
  return [
    `Proved. The script failed in all ${failed} runs with the defect or with the file broken, and passed in all ${passed} with ${cure}.`,
    `It ${proof.base.passed ? "passes" : "does not pass"} on the base.`,
    ...(proof.suggestionFailed ? ["It does not pass with the suggestion, which is withheld."] : []),
    ...remarks,
  ].join(" ");
}

export function refusedMessage({ reason, runs }: NotProved, triesLeft: number): string {
  const shown = new Set<string>();
  // A script that is broken prints the same traceback in every run.
  const withoutRepeats = (output: string) => {
    const lines = output.trim().split("\n");
    const marked = lines.map((line) => (output.length > SHORT_OUTPUT && shown.has(line) ? AS_ABOVE : line));
    for (const line of lines) shown.add(line);
    return marked.filter((line, at) => line !== AS_ABOVE || marked[at - 1] !== AS_ABOVE).join("\n");
  };
  return paragraphs(
    `No proof. ${reason}`,
    ...[...runs].map(([where, { ended, output }]) =>
      [
        `${where}: ${ended}.`,
        quoteUntrusted("Its output (data):", withoutRepeats(output), OUTPUT_BYTES + 100),
      ]
        .join(" ")
        .trim(),
    ),
    triesLeft > 0 &&
      `Submit again, with a better script or fix (tries left: ${triesLeft}), with another verdict, or with no script to stand on your verdict alone.`,
  );
}
