import { dirname, join } from "node:path";
import { z } from "zod";
import type { SkillEntry } from "../catalog/entries.js";
import { reasonOf } from "../catalog/read.js";
import { readSkillText } from "../catalog/skills.js";
import { ToolFailure } from "../core/errors.js";
import { MAX_RESULT_BYTES } from "../core/limits.js";
import type { Workspace } from "../workspace/workspace.js";
import { type AgentTool, defineTool } from "./agent-tool.js";

const input = z.object({ name: z.string() });

export interface SkillCatalog {
  root: string;
  entries: readonly SkillEntry[];
  /** A copy of `root`, for an agent that can reach no other. */
  copy?: string;
}

export function skillViewTool(catalog: SkillCatalog): AgentTool {
  const { entries } = catalog;
  return defineTool({
    name: "skill_view",
    description: "Read a skill from the catalog of available skills, by its name.",
    input,
    readOnly: true,
    inspect({ name }, { workspace }) {
      const skill = entries.find((entry) => entry.name === name);
      if (skill) return { effect: "read", run: () => view(catalog, skill, workspace) };
      const names = entries.map((entry) => entry.name).join(", ");
      throw new ToolFailure(
        "invalid_arguments",
        `Skill "${name}" is not in this session's catalog: ${names}.`,
      );
    },
  });
}

function view({ root, copy = root }: SkillCatalog, skill: SkillEntry, workspace: Workspace): string {
  const text = read(root, skill, workspace);
  const lines = [`Skill: "${skill.name}"`, ...whereabouts(copy, skill, workspace), "--- SKILL.md ---", text];
  const result = lines.join("\n");
  if (Buffer.byteLength(result) <= MAX_RESULT_BYTES) return result;
  // Half a procedure is worse than none, so a skill is never truncated.
  throw new ToolFailure("failed", `Skill "${skill.name}" does not fit 64 KiB with its header. Shorten it.`);
}

function read(root: string, skill: SkillEntry, { home }: Workspace): string {
  try {
    return readSkillText({ root, home }, skill);
  } catch (error) {
    throw new ToolFailure("failed", `Cannot read ${skill.source}: ${reasonOf(error)}`);
  }
}

function whereabouts(root: string, { source }: SkillEntry, workspace: Workspace): string[] {
  if (source === undefined)
    return ["Directory: none", "This skill is built in, and has no files of its own."];
  return [
    `Directory: ${join(root, dirname(source))}`,
    `Bash working directory: ${workspace.seenAt ?? workspace.root}`,
    "Relative paths in this skill start at its directory, not at the working directory.",
  ];
}
