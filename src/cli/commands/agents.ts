import { type AgentInfo, listAgents, type Session } from "mino-sdk";
import { unreplacedBuiltinAgents } from "mino-sdk/review";
import type { Flags } from "../flags.js";
import { note } from "../output/progress.js";
import { oneLine, paint, print, toJson } from "../output/terminal.js";
import { indent } from "../output/wrap.js";
import { projectOptions } from "../settings/options.js";
import { unreadFolders } from "../settings/unread-folders.js";

/** The command gives a subagent no tools but the built-in ones and those of MCP servers. */
const OUR_TOOL =
  /^((read|write|edit)_file|(list|search)_files|bash|skill_view|memory_view|submit_result|mcp_[\w-]+)$/;

export async function agents(flags: Flags): Promise<void> {
  const project = projectOptions(flags);
  const found = await listAgents(project);
  const unread = unreadFolders(project.cwd, flags).map((sentence) => oneLine(sentence));
  if (flags.json) {
    print(toJson({ agents: found.agents, skipped: found.skipped }, 2));
    for (const sentence of unread) note(sentence, "yellow");
  } else {
    print(describeRoles({ ...found, agents: [...found.agents, ...unreplacedBuiltinAgents(found)] }));
    for (const sentence of unread) print(`\n${paint("yellow", sentence)}`);
  }
  if (found.skipped.length > 0) process.exitCode = 1;
}

export function describeRoles({ agents, skipped }: Pick<Session, "agents" | "skipped">): string {
  const problems = skipped.map(
    ({ path, reason }) => `${paint("yellow", `Skipped ${oneLine(path)}`)}\n${indent(reason, "  ")}`,
  );
  return [...agents.map(describeRole), ...problems].join("\n\n");
}

function describeRole({ name, source, description, tools, paths }: AgentInfo): string {
  const ours = tools?.filter((tool) => OUR_TOOL.test(tool));
  const unmapped = tools?.filter((tool) => !OUR_TOOL.test(tool)) ?? [];
  const details = [`Tools: ${ours ? ours.join(", ") || "none" : "all"}`];
  if (unmapped.length > 0) details.push(`Not mapped to any tool: ${oneLine(unmapped.join(", "))}`);
  if (paths) details.push(`Reviews: ${paths.join(", ")}`);
  return [
    `${paint("bold", name)}  ${paint("dim", oneLine(source ?? "built in"))}`,
    indent(oneLine(description), "  "),
    paint("dim", indent(details.join("\n"), "  ")),
  ].join("\n");
}
