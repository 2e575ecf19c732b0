// A defect that was there before holds no gate, so a model's word for that is checked against the diff and the runs.
import type { Change } from "../diff/change.js";
import { codeChanges } from "../earlier/code-changes.js";
import type { NotProved, Proved } from "../proof/prove.js";
import { withoutNumbers } from "../proof/run-script.js";
import type { Finding } from "../types.js";

/** Whether the change wrote the finding's lines, or removed code there. A line that only moved is not new. */
export function isOnNewCode({ path, line, startLine }: Finding, { shown }: Change): boolean {
  return codeChanges(shown).some(
    ({ file, line: { number } }) =>
      file.path === path && (line === null || ((startLine ?? line) <= number && number <= line)),
  );
}

/** On new code, only a proof whose script fails on the base with the same words shows that a defect is old. */
export function mayBeOld(finding: Finding, change: Change, attempt?: Proved | NotProved): boolean {
  if (!attempt?.proof) return !attempt?.passesOnBase && !isOnNewCode(finding, change);
  const { head, base, passesReverted } = attempt.proof;
  const [now, then] = [head, base].map(({ output }) => withoutNumbers({ wholeOutput: output.trim() }));
  if (base.passed || passesReverted) return false;
  return now === then && (now !== "" || !isOnNewCode(finding, change));
}
