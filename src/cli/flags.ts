// The flags that several commands share. Help loads this file, so it imports only commander.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Mode, SandboxUse } from "mino-sdk";

export const MODES = ["manual", "accept-edits", "bypass"] as const satisfies Mode[];

export interface Flags {
  cwd?: string;
  agentDir?: string[];
  model?: string;
  baseUrl?: string;
  maxRequests?: number;
  maxToolCalls?: number;
  maxTokens?: number;
  mode?: Mode;
  sandbox?: SandboxUse;
  resume?: string;
}

export function addProjectFlags(command: Command): Command {
  return command
    .option("--cwd <dir>", "the project (default: this folder)")
    .option("--agent-dir <dir>", "read roles here, not in .agents/agents (repeatable)", collect);
}

export function addModelFlags(command: Command): Command {
  return command
    .option("--model <name>", "the model")
    .option("--base-url <url>", "its OpenAI-compatible service");
}

export function addLimitFlags(command: Command): Command {
  return command
    .option("--max-requests <n>", "the most model requests for one task", count)
    .option("--max-tool-calls <n>", "the most tool calls for one task", count)
    .option("--max-tokens <n>", "the most tokens in all, subagents included", count);
}

export function addSessionFlags(command: Command): Command {
  return addLimitFlags(addModelFlags(addProjectFlags(command)))
    .addOption(new Option("--mode <mode>", "which calls run without approval").choices(MODES))
    .addOption(
      new Option("--sandbox <use>", "whether commands are confined").choices([
        "required",
        "preferred",
        "off",
      ]),
    )
    .option("--resume <id>", "continue a saved session");
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function count(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError("Give a whole number, such as 20.");
  return Number(value);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}
