// Knows the options with which a command that seems only to read or to test writes a file, or runs a program.
import { basename } from "node:path";
import type { Argument } from "../../util/simple-commands.js";

/** Programs agree on these names. */
const IN_ANY_PROGRAM =
  /^--?(out(put)?([-_.]?(file|dir|directory|path)(\.\w+)?)?|write|fix|in-place|exec(dir)?|delete)(=|$)/i;

/** A short option may stand in a group, as in `-no`, and most of these programs accept the start of a long one. */
const BY_PROGRAM = new Map([
  ["git", /^(-[a-zA-Z]*O|--op(e|$|=)|--ext-d|--upload-p|--receive-p)/],
  ["find", /^-(ok|okdir|fls|fprint.*)$/],
  ["sort", /^(-[a-zA-Z]*o|--o|--co)/],
  ["sed", /^(-[a-zA-Z]*i|--i)/],
  ["tree", /^-[a-zA-Z]*o/],
  ["rg", /^--(pre|hostname-bin)(=|$)/],
  ["go", /^--?(o|toolexec|vettool|\w+profile|trace)(=|$)/],
  ["pytest", /^--(basetemp|junit-?xml|log-file|debug)(=|$)/],
]);

/** `command` is the whole command in which the word stands. */
export function writesOrRuns({ text, isGlob }: Argument, command: Argument[]): boolean {
  const own = BY_PROGRAM.get(basename(command[0]?.text ?? ""));
  // The shell may turn `*.md` into the name of a file such as `--output=thesis.md`.
  if (own && isGlob && /^[-*?[]/.test(text)) return true;
  // To `git rebase`, this is short for `--exec`.
  if (command.some((word) => word.text === "rebase") && /^(-[a-zA-Z]*x|--ex)/.test(text)) return true;
  return IN_ANY_PROGRAM.test(text) || own?.test(text) === true;
}
