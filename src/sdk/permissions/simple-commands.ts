// Reads a bash script, but only one so plain that its text says exactly which commands will run.
import { type CommandArgument, parse, type Redirection, type Statement, type WordPart } from "unbash";

/** A word once its quotes are removed. A glob may become any number of words. */
export interface Argument {
  text: string;
  isGlob: boolean;
}

class NotPlain extends Error {}

/** Bash takes a carriage return or a Unicode space for a letter, where a person or a parser may not. */
const MISLEADING = /[^\S \t\n]|[^\P{Cc}\t\n]/u;

/** The words of each command. Undefined for a script with more than lists, pipes, quotes and globs. */
export function simpleCommands(script: string): Argument[][] | undefined {
  if (MISLEADING.test(script)) return undefined;
  try {
    const { commands, errors } = parse(script);
    return errors?.length ? undefined : commands.flatMap(commandsIn);
  } catch (error) {
    if (error instanceof NotPlain) return undefined;
    throw error;
  }
}

function commandsIn(node: Statement | Statement["command"]): Argument[][] {
  if (node.type === "Statement" && !node.background) return commandsIn(node.command);
  if (node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0))
    return node.commands.flatMap(commandsIn);
  if (node.type !== "Command" || !node.name) throw new NotPlain();
  if (node.prefix.some(({ type }) => type === "Assignment") || !node.redirects.every(isHarmless))
    throw new NotPlain();
  return [[node.name, ...node.args].map(toArgument)];
}

/** Joining the two output streams, or dropping one, touches no file. */
function isHarmless(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  const target = redirect.target?.text;
  return target === "/dev/null" || (redirect.operator === ">&" && (target === "1" || target === "2"));
}

function toArgument(word: CommandArgument): Argument {
  if (word.type !== "Word" || !(word.parts ?? []).every(isPlain)) throw new NotPlain();
  return { text: word.value, isGlob: word.parts?.some(({ type }) => type === "Glob") ?? false };
}

function isPlain(part: WordPart): boolean {
  if (part.type === "DoubleQuoted" || part.type === "Glob") return (part.parts ?? []).every(isPlain);
  return part.type === "Literal" || part.type === "SingleQuoted";
}
