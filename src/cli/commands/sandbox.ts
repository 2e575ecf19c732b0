import { runOnBench } from "mino-sdk/review";
import { shellWord } from "../../util/text.js";
import { interruption, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { note, withTimer } from "../output/progress.js";
import { safe } from "../output/terminal.js";
import { projectOf } from "../settings/options.js";
import { benchOptions } from "../settings/sandbox-access.js";

/** The program `timeout` exits with the same code. */
const TIMED_OUT = 124;

/** One argument is a line of bash. Several have been split by the user's shell, and must stay as they are. */
export function commandOf(words: string[], subcommand: string): string {
  const command = words.length === 1 ? words.join("") : words.map(shellWord).join(" ");
  if (!command.trim()) throw usageError(`The command is empty. Try mino ${subcommand} "npm test".`);
  return command;
}

export async function runInSandbox(words: string[], flags: Flags): Promise<void> {
  const command = commandOf(words, "sandbox");
  const { head, timeout: timeoutSeconds } = flags;
  const options = {
    ...(await benchOptions(flags, projectOf(flags))),
    head,
    timeoutSeconds,
    signal: interruption(),
  };
  const { exitCode, output, notes } = await withTimer("Running", () => runOnBench(command, options));
  for (const text of notes) note(text, "yellow");
  process.stdout.write(safe(output));
  if (exitCode === null) note("mino: The command timed out. Raise --timeout.", "red");
  process.exitCode = exitCode ?? TIMED_OUT;
}
