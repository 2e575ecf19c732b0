// Runs a command that writes to git, inside the sandbox.
import { awaitAll } from "../../../util/await-all.js";
import type { Plan } from "../../workspace/plan.js";
import { RUN_OUTSIDE } from "../closed-note.js";
import type { Command } from "../foreground.js";
import { type CommandResult, runCommand } from "../run.js";
import type { Sandbox } from "../sandbox.js";
import { carryBack, earlierNotes, type Outcome } from "./carry-back.js";
import { makeCopy } from "./make-copy.js";
import { lockIndex, type PrivateCopy, privateCopyOf } from "./private-copy.js";
import type { Repository } from "./repositories.js";

/** Explains what git says when it meets a limit of the sandbox. */
const HINTS: [RegExp, string][] = [
  [
    /failed to sign the data/,
    `The user signs with a key that the sandbox does not have. Do not turn signing off. ${RUN_OUTSIDE}`,
  ],
  [/(clean|smudge) filter .* failed/, `The user's git filters do not run in the sandbox. ${RUN_OUTSIDE}`],
  [
    /would be overwritten by|not uptodate|unable to (unlink|create file)|cannot create directory|outside of your sparse-checkout/,
    `If that file is a hook, may hold secrets or lies outside the project: git in the sandbox cannot change a protected file. ${RUN_OUTSIDE}`,
  ],
];

export async function runWritingGit(
  sandbox: Sandbox,
  command: Command,
  { repositories, keepsFiles }: { repositories: Repository[]; keepsFiles: boolean },
): Promise<CommandResult> {
  const locked: { copy: PrivateCopy; lock: Disposable }[] = [];
  const notes: string[] = [];
  async function adjust(plan: Plan): Promise<Plan> {
    for (const copy of repositories.map(privateCopyOf)) {
      locked.push({ copy, lock: await lockIndex(copy.repository, command.signal) });
      // A Mino that was killed has left its copy.
      notes.push(...(await earlierNotes(copy)));
      plan = await makeCopy(copy, plan, { keepsFiles, signal: command.signal });
    }
    return plan;
  }
  let outcomes: Outcome[] = [];
  const result = await runCommand(sandbox, { ...command, adjust }).finally(async () => {
    // A command that was cancelled may have stashed or committed too.
    outcomes = await awaitAll(locked.map(({ copy, lock }) => carryBack(copy).finally(lock[Symbol.dispose])));
  });
  notes.push(...outcomes.flatMap((outcome) => outcome.notes));
  notes.push(...HINTS.flatMap(([said, hint]) => (said.test(result.output) ? hint : [])));
  if (notes.length > 0) result.output = [result.output.trimEnd(), ...notes].join("\n").trimStart();
  if (result.exitCode === 0 && outcomes.some(({ isRefused }) => isRefused)) result.exitCode = 1;
  return result;
}
