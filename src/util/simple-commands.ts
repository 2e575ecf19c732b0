// Reads a bash script, but only one so plain that its text says exactly which commands will run.
import { type Command, parse, type Redirection, type Statement, type Word, type WordPart } from "unbash";

/** A word once its quotes are removed. A glob may become any number of words. */
export interface Argument {
  text: string;
  isGlob: boolean;
}

/** Text that bash reads otherwise than the parser does, or than a person would. */
const MISLEADING = [
  // To bash, a carriage return or a Unicode space is a letter.
  /[^\S \t\n]|[^\P{Cc}\t\n]/u,
  // Bash joins continued lines first, so a break within a word could hide a substitution.
  /(?<![ \t])\\\n|\\$/,
  // The parser takes an unclosed `$[` for text.
  /\$\[/,
];

/** What may stand between words: spaces, operators, continued lines and comments. */
const SEPARATORS = /[\s;&|]|\\\n|#.*/g;

/** Models write a commit's message as `"$(cat <<'EOF' … EOF)"`, which is only a way to quote. */
const QUOTING_CAT = /^"\$\(cat << ?'(\w+)'\n(.*)\n\1\n[ \t]*\)"$/s;

/** The words of each command. Undefined for a script with more than lists, pipes, quotes and globs. */
export function simpleCommands(script: string): Argument[][] | undefined {
  if (MISLEADING.some((pattern) => pattern.test(script))) return undefined;
  const { commands: statements, errors } = parse(script);
  const commands = statements.flatMap(commandsIn);
  if (errors?.length || !commands.every(isPlainCommand) || skipsText(script, commands)) return undefined;
  return commands.map(({ name, args }) =>
    [name, ...args].filter((word) => word?.type === "Word").map(toArgument),
  );
}

type Node = Statement | Statement["command"];

/** Opens lists and pipes, and gives any other construct as it is. */
function commandsIn(node: Node): Node[] {
  if (node.type === "Statement" && !node.background) return commandsIn(node.command);
  const isList = node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0);
  return isList ? node.commands.flatMap(commandsIn) : [node];
}

function isPlainCommand(node: Node): node is Command {
  if (node.type !== "Command" || !node.name) return false;
  return piecesOf(node).every((piece) => {
    if (piece.type === "Word") return (piece.parts ?? []).every(isPlainPart);
    return piece.type !== "Assignment" && isHarmless(piece);
  });
}

function isPlainPart(part: WordPart): boolean {
  if (part.type === "DoubleQuoted" && quotedByCat(part.text) !== undefined) return true;
  if (part.type === "DoubleQuoted" || part.type === "Glob") return (part.parts ?? []).every(isPlainPart);
  return part.type === "Literal" || part.type === "SingleQuoted";
}

function quotedByCat(text: string): string | undefined {
  const [, end = "", body] = QUOTING_CAT.exec(text) ?? [];
  // Bash also ends the text at `EOF)`, and the old bash of macOS at any bracket.
  const mayEndEarly =
    `\n${body}`.includes(`\n${end}`) || (process.platform === "darwin" && body?.includes(")"));
  return mayEndEarly || body?.includes("\\\n") ? undefined : body;
}

/** Joining the two output streams, or dropping one, touches no file. */
function isHarmless(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  const target = redirect.target?.text;
  return target === "/dev/null" || (redirect.operator === ">&" && (target === "1" || target === "2"));
}

/** The parser is tolerant, and passes over some stray brackets without an error. */
function skipsText(script: string, commands: Command[]): boolean {
  const pieces = commands.flatMap(piecesOf);
  const starts = [...pieces.map(({ pos }) => pos), script.length];
  const gaps = starts.map((start, index) => script.slice(pieces[index - 1]?.end ?? 0, start));
  return gaps.some((gap) => gap.replace(SEPARATORS, "") !== "");
}

const piecesOf = ({ prefix, name, suffix }: Command) => [...prefix, ...(name ? [name] : []), ...suffix];

function toArgument({ value, parts = [] }: Word): Argument {
  const texts = parts.map((part) => (part.type === "DoubleQuoted" ? quotedByCat(part.text) : undefined));
  const text = parts.reduce(
    (all, part, index) => all.replace(part.text.slice(1, -1), (same) => texts[index] ?? same),
    value,
  );
  return { text, isGlob: parts.some(({ type }) => type === "Glob") };
}
