import * as z from "zod";
import type { Argument } from "../../util/simple-commands.js";
import { checkOptions } from "../check.js";
import { neverWaits } from "./gate.js";
import type { Policy } from "./request.js";
import { writesOrRuns } from "./writing-options.js";

/** One word of a pattern, split at its stars: "a*b" is ["a", "b"]. */
type WordPattern = string[];

const QUOTED = /'[^']*'|"[^"]*"/g;
const WORD = /(?:'[^']*'|"[^"]*"|\S)+/g;
const SHELL_SYNTAX = /[;&|<>()$`\\'"\n]|^\s*\w+=/;

/**
 * Approves sandboxed `bash` when every command in the script matches a pattern: "npm test", "git diff *". A last
 * `*` stands for any further arguments, and another for any text within one word. Neither stands for an option that
 * writes a file or runs a program, such as `--output`.
 */
export function allowCommands(...patterns: string[]): Policy {
  const pattern = z
    .string()
    .regex(/\S/, "It is empty")
    .refine(
      (text) => !SHELL_SYNTAX.test(text.trim().replace(QUOTED, "quoted")),
      'Expected one plain command, such as "npm test" or "git diff *". Give each command a pattern of its own',
    );
  const allowed = checkOptions(z.array(pattern), patterns, "allowCommands").map(commandMatcher);
  return neverWaits(async ({ tool, sandboxed, input }) => {
    // Outside the sandbox, "npm test" would run whatever the model has just written.
    if (tool !== "bash" || !sandboxed || allowed.length === 0) return undefined;
    const { simpleCommands } = await import("../../util/simple-commands.js");
    const commands = simpleCommands(String(input.command)) ?? [];
    const isAllowed = (words: Argument[]) => allowed.some((matches) => matches(words));
    return (commands.length > 0 && commands.every(isAllowed)) || undefined;
  });
}

function commandMatcher(pattern: string): (words: Argument[]) => boolean {
  const given: string[] = pattern.match(WORD) ?? [];
  const takesMore = given.at(-1) === "*";
  const fixed = given.slice(0, takesMore ? -1 : undefined).map(toWordPattern);
  return (words) =>
    (takesMore || words.length === fixed.length) &&
    fixed.every((word, index) => matchesWord(words[index], word)) &&
    words.every((word, index) => isSpelledOut(fixed[index]) || !writesOrRuns(word, words));
}

/** Whether the pattern has the whole word, or the whole name of an option, as `--output=*` does. */
function isSpelledOut([first = "", ...rest]: WordPattern = []): boolean {
  return first !== "" && (rest.length === 0 || first.includes("="));
}

/** A star inside quotes matches only a star, so the word is not split there. */
function toWordPattern(word: string): WordPattern {
  const pieces = word.split(/('[^']*'|"[^"]*")/);
  const marked = pieces.map((piece, index) => (index % 2 ? piece.slice(1, -1) : piece.replaceAll("*", "\0")));
  return marked.join("").split("\0");
}

/** Matches without a regular expression, whose time on a long word would grow with each star. */
function matchesWord(word: Argument | undefined, [first = "", ...rest]: WordPattern): boolean {
  if (!word || word.isGlob || !word.text.startsWith(first)) return false;
  const last = rest.pop();
  if (last === undefined) return word.text === first;
  let end = first.length;
  for (const piece of rest) {
    const start = word.text.indexOf(piece, end);
    if (start < 0) return false;
    end = start + piece.length;
  }
  return word.text.slice(end).endsWith(last);
}
