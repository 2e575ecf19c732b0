// Declares the flags that several commands share, and parses the values of all flags.

import { Command, InvalidArgumentError, Option } from "commander";
import type { Mode, SandboxUse } from "mino-sdk";
import { APIS, EFFORTS, parseAgentModel, parseDollars } from "../providers/settings.js";
import { isObject, parseJson } from "../util/json.js";

export const MODES = ["manual", "accept-edits", "bypass"] as const satisfies Mode[];

export interface Flags {
  cwd?: string;
  agentDir?: string[];
  skillDir?: string[];
  model?: string;
  baseUrl?: string;
  api?: (typeof APIS)[number];
  agentModel?: Record<string, string>;
  effort?: (typeof EFFORTS)[number];
  maxOutputTokens?: number;
  header?: string[];
  body?: Record<string, unknown>;
  maxCost?: number;
  maxRequests?: number;
  maxToolCalls?: number;
  maxTokens?: number;
  mode?: Mode;
  sandbox?: SandboxUse;
  allowHost?: string[];
  readable?: string[];
  writable?: string[];
  env?: string[];
  setup?: string;
  install?: boolean;
  setupTimeout?: number;
  timeout?: number;
  base?: string;
  head?: string;
  json?: boolean;
  /** Is true if the flag has no id. */
  resume?: string | true;
  continue?: boolean;
}

/** Extends commander with the groups of flags that several commands share, and with shorthands. */
export class MinoCommand extends Command {
  override createCommand(name?: string): MinoCommand {
    return new MinoCommand(name);
  }

  choice(flags: string, description: string, values: readonly string[], usual?: string): this {
    return this.addOption(new Option(flags, description).choices(values).default(usual));
  }

  /** Adds a flag that cannot be used with any of the `others`. */
  exclusive(flags: string, description: string, ...others: string[]): this {
    return this.addOption(new Option(flags, description).conflicts(others));
  }

  /** A command with no flags of its own, such as `mino mcp`, shares its examples with its subcommands. */
  examples(...lines: string[]): this {
    const text = `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
    return this.addHelpText(this.options.length === 0 ? "afterAll" : "after", text);
  }

  /** Adds the flags that name the project, and its folders of roles or skills. */
  projectFlags(...kinds: ("agent" | "skill")[]): this {
    this.option("--cwd <dir>", "the project (default: this folder)");
    for (const kind of kinds) {
      const what = kind === "agent" ? "roles" : "skills";
      this.option(`--${kind}-dir <dir>`, `read ${what} here, not in .agents/${kind}s (repeatable)`, collect);
    }
    return this;
  }

  modelFlags(): this {
    return this.option("--model <name>", "the model")
      .option("--base-url <url>", "its service")
      .choice("--api <api>", "the service's protocol", APIS)
      .option("--agent-model <role=name>", "another model for a role (repeatable)", agentModel)
      .choice("--effort <level>", "how much the model reasons", EFFORTS)
      .option("--max-output-tokens <n>", "the most tokens in one response", count)
      .option("--header <name:value>", "send this header to the service (repeatable)", collect)
      .option("--body <json>", "add these fields to each request", jsonObject);
  }

  limitFlags(): this {
    return this.option("--max-requests <n>", "the most model requests for one task", count)
      .option("--max-tool-calls <n>", "the most tool calls for one task", countFromZero)
      .option("--max-tokens <n>", "the most tokens in all, subagents included", count)
      .option("--max-cost <dollars>", "the most US dollars in all", amountOfDollars);
  }

  /** These flags widen what commands in the sandbox may reach. */
  accessFlags(): this {
    return this.option("--allow-host <host>", "let commands reach this host (repeatable)", collectNames)
      .option("--env <name[=value]>", "give commands this variable (repeatable)", collect)
      .option("--readable <dir>", "let commands read this folder (repeatable)", collect);
  }

  accessAndSetupFlags(): this {
    return this.accessFlags()
      .option("--install", "run the install of .agents/bench.yml (default: only in CI)")
      .option("--no-install", "use the packages that are installed here")
      .option("--setup <command>", "run this in place of that file's install and build")
      .option("--setup-timeout <seconds>", "the longest that each of those may take", seconds);
  }

  sessionFlags(): this {
    return this.projectFlags("agent", "skill")
      .modelFlags()
      .limitFlags()
      .accessFlags()
      .option("--writable <dir>", "let commands write to this folder (repeatable)", collect)
      .choice("--mode <mode>", "what runs unasked", MODES)
      .choice("--sandbox <use>", "whether commands are confined", ["required", "preferred", "off"])
      .option("--resume [id]", "continue a saved session; with no id, a chat lists them")
      .exclusive("-c, --continue", "continue this project's latest session", "resume");
  }
}

/** A flag may stand before the command's name, if that command takes it. */
export function copyFlagsToSubcommand(parent: Command, command: Command): void {
  for (const option of parent.options) {
    const name = option.attributeName();
    const value: unknown = parent.getOptionValue(name);
    if (value === undefined) continue;
    if (!command.options.some(({ long }) => long === option.long))
      parent.error(`error: mino ${command.name()} does not take ${option.long}`);
    command.setOptionValueWithSource(name, value, "cli");
  }
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Also splits at commas, except those inside a glob's braces. */
export function collectNames(value: string, earlier: string[] = []): string[] {
  const names = value.split(/,(?![^{]*\})/).map((name) => name.trim());
  if (names.includes("")) throw new InvalidArgumentError("Give a name, or several with commas between.");
  return [...earlier, ...names];
}

/** What `--allow` approves: tools by name or glob, and the patterns of `bash(…)`. */
export type Allowed = { tools: string[]; commands: string[] };

/** The pattern may hold commas and, in quotes, brackets. */
const BASH_PATTERN = /(?<=^|,)\s*bash\((.*?)\)\s*(,|$)/gis;

export function collectAllowed(value: string, earlier: Allowed = { tools: [], commands: [] }): Allowed {
  const patterns = [...value.matchAll(BASH_PATTERN)].map(([, pattern = ""]) => pattern);
  const names = patterns.length > 0 ? value.replace(BASH_PATTERN, "").replace(/,$/, "") : value;
  if (/(^|,)\s*bash\s*\(/i.test(names))
    throw new InvalidArgumentError("Give a command in quotes, as in --allow 'bash(npm test)'.");
  return {
    tools: patterns.length > 0 && names === "" ? earlier.tools : collectNames(names, earlier.tools),
    commands: [...earlier.commands, ...patterns],
  };
}

export function seconds(value: string): number {
  if (Number(value) > 0 && Number(value) <= 86_400) return Number(value);
  throw new InvalidArgumentError("Give a number of seconds above zero, up to 86400.");
}

export function count(value: string): number {
  if (/^0+$/.test(value)) throw new InvalidArgumentError("Give a number above zero, or leave the flag out.");
  return countFromZero(value);
}

/** Parses a regular expression, in which letter case does not count. */
export function pattern(value: string): RegExp {
  try {
    return new RegExp(value, "im");
  } catch {
    throw new InvalidArgumentError("Give a regular expression, such as 'fix|bug'.");
  }
}

function countFromZero(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError("Give a whole number, such as 20.");
  return Number(value);
}

function amountOfDollars(value: string): number {
  const amount = parseDollars(value);
  if (!amount) throw new InvalidArgumentError("Give an amount above zero, such as 2.50.");
  return amount;
}

function agentModel(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const pair = parseAgentModel(value);
  if (!pair) throw new InvalidArgumentError("Give a role and a model, such as explorer=small-model.");
  return { ...earlier, ...Object.fromEntries([pair]) };
}

function jsonObject(value: string): Record<string, unknown> {
  const parsed = parseJson(value);
  if (!isObject(parsed)) throw new InvalidArgumentError('Give a JSON object, such as {"temperature": 0.2}.');
  return parsed;
}
