import { type AgentInfo, listAgents, type Session } from "mino-sdk";
import { offeredBuiltins } from "../../review/roles/offered.js";
import type { Flags } from "../flags.js";
import { projectOptions } from "../settings.js";
import { oneLine, paint, print, toJson } from "../terminal.js";
import { indent } from "../wrap.js";

export async function agents(flags: Flags & { json?: boolean }): Promise<void> {
  const found = await listAgents(projectOptions(flags));
  if (flags.json) print(toJson({ agents: found.agents, skipped: found.skipped }, 2));
  else print(describeRoles({ ...found, agents: [...found.agents, ...offeredBuiltins(found)] }));
  if (found.skipped.length > 0) process.exitCode = 1;
}

export function describeRoles({ agents, skipped }: Pick<Session, "agents" | "skipped">): string {
  const problems = skipped.map(
    ({ path, reason }) => `${paint("yellow", `Skipped ${oneLine(path)}`)}\n${indent(reason, "  ")}`,
  );
  return [...agents.map(describeRole), ...problems].join("\n\n");
}

function describeRole({ name, source, description, tools, paths }: AgentInfo): string {
  const details = [`Tools: ${tools ? tools.join(", ") || "none" : "all"}`];
  if (paths) details.push(`Reviews: ${paths.join(", ")}`);
  return [
    `${paint("bold", name)}  ${paint("dim", oneLine(source ?? "built in"))}`,
    indent(oneLine(description), "  "),
    paint("dim", indent(details.join("\n"), "  ")),
  ].join("\n");
}
