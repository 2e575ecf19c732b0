// Chooses the patterns that "always allow" remembers, and holds them to what the person could foresee.
import { allowCommands, type CallRequest } from "mino-sdk";
import { type Argument, simpleCommands } from "../../util/simple-commands.js";

/** These only read, since `allowCommands` lets no star stand for an option of theirs that writes. */
const READER = /^(git (status|diff|log|show|blame|grep)|ls|cat|head|tail|wc|grep|echo)(?= |$)/;

/** These add to a repository, and discard no work. Any other git command that writes is remembered word for word. */
const GIT_WRITER = /^git (-C [\w./-]+ )?(add|commit|switch -c|checkout -b|stash push)(?= |$)/;

/** These test or check what their arguments name. They have more options than any list knows. */
const CHECKER = startsWithOneOf(
  /(npm|pnpm|yarn|bun) (test|run (test|lint|check|typecheck)[\w:.-]*)/,
  /npx (vitest|jest|mocha|tsc|eslint|biome|prettier)/,
  /(cargo|go|dotnet) (test|build|check|clippy|vet|lint)/,
  /((uv|poetry) run )?(pytest|mypy|python3? -m (pytest|unittest))/,
  /node --test|tsc/,
);

/** A further word makes these do something else, as in `make test clean` and `uv run python -c …`. */
const LAUNCHER = startsWithOneOf(
  /(npm|pnpm|yarn|bun|uv|poetry) run \w[\w:.-]*/,
  /(mvn|gradle|make) (test|build|check|clippy|vet|lint)/,
);

/** The options of checkers that choose what is checked, or how much is printed. */
const USUAL_OPTIONS = new Set(
  `all all-features all-targets bail check color collect-only count coverage doc durations exact exitfirst failfast
  features filter grep lf lib max-warnings maxfail maxWorkers no-color no-header nocapture noEmit package
  passWithNoTests pretty project quiet race release run runInBand short silent tb test test-name-pattern
  testNamePattern testPathPattern tests timeout verbose watch watchAll workspace`.split(/\s+/),
);
const USUAL_LETTERS = /^(--|-[qsvx]+|-[gkmnpt])$/;

const HARMLESS_REDIRECTION = / (2>&1|[12&]?> ?\/dev\/null)/g;
/** A commit's message, whose lines are no commands. */
const QUOTING_CAT = /"\$\(cat << ?'(\w+)'\n.*?\n\1\n\s*\)"/gs;

function startsWithOneOf(...starts: RegExp[]): RegExp {
  return new RegExp(`^(${starts.map(({ source }) => source).join("|")})(?= |$)`);
}

/** Guesses a pattern for each command of a script. `allowCommands` then judges whether they cover it. */
export async function patternsFor(request: CallRequest): Promise<string[]> {
  const script = String(request.input.command).replace(QUOTING_CAT, '""').replace(HARMLESS_REDIRECTION, "");
  const patterns = new Set<string>();
  for (const text of script.match(/(?:'[^']*'|"[^"]*"|[^;&|\n])+/g) ?? []) {
    const command = text.trim();
    const start = (READER.exec(command) ?? GIT_WRITER.exec(command) ?? CHECKER.exec(command))?.[0];
    if (start && (await covers([`${start} *`], { ...request, input: { command } })))
      patterns.add(`${start} *`);
    // In a pattern, the star of `rm *` would stand for any arguments.
    else if (command !== "" && !command.includes("*")) patterns.add(command);
  }
  return [...patterns];
}

/** Like `allowCommands`, but a checker's star stands only for usual arguments, and a launcher's for none. */
export async function covers(patterns: string[], request: CallRequest): Promise<boolean> {
  if (request.tool !== "bash" || patterns.length === 0) return false;
  const commands = simpleCommands(String(request.input.command)) ?? [];
  const narrowed = patterns.map((pattern) => {
    const checker = CHECKER.exec(pattern)?.[0];
    const start = checker ?? LAUNCHER.exec(pattern)?.[0];
    if (!start || pattern !== `${start} *`) return pattern;
    const words = start.split(" ");
    const further = commands
      .filter((command) => words.every((word, index) => command[index]?.text === word))
      .flatMap((command) => command.slice(words.length));
    return checker && further.every(isUsual) ? pattern : start;
  });
  return (await allowCommands(...narrowed)(request)) === true;
}

function isUsual({ text, isGlob }: Argument): boolean {
  // A glob may become the name of a file that looks like an option, and `@file` reads options from a file.
  if (text.startsWith("@") || (isGlob && /^[-*?[]/.test(text))) return false;
  return (
    !text.startsWith("-") || USUAL_LETTERS.test(text) || USUAL_OPTIONS.has(text.replace(/^--?|=.*/gs, ""))
  );
}
