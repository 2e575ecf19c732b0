import { dirname, join } from "node:path";
import * as z from "zod";
import { headOf, plural } from "../../util/text.js";
import { normalizeName, type SkillEntry } from "../catalog/entries.js";
import { reasonOf } from "../catalog/read.js";
import { readSkillText } from "../catalog/skills.js";
import { ToolFailure } from "../core/errors.js";
import { MAX_RESULT_BYTES } from "../core/limits.js";
import type { Workspace } from "../workspace/workspace.js";
import { type AgentTool, defineTool, invalidArguments } from "./agent-tool.js";

const MAX_FOUND = 10;
const MAX_WORDS = 32;
const NOTE_BYTES = 128;

const input = z
  .object({
    name: z.string().optional(),
    page: z.int().min(1).optional(),
    search: z.string().optional().describe("In place of a name: words to find skills by."),
  })
  .refine(({ name, search }) => name || search, 'Give "name" or "search"');

interface SkillCatalog {
  root: string;
  entries: readonly SkillEntry[];
  /** Where an isolated agent, which cannot reach `root`, finds the same files. */
  copy?: string;
}

export function skillViewTool(catalog: SkillCatalog): AgentTool {
  const { entries } = catalog;
  return defineTool({
    name: "skill_view",
    description: "Read a skill from the catalog of available skills, by its name.",
    input,
    readOnly: true,
    inspect({ name, page = 1, search = "" }, { workspace }) {
      if (!name) return { effect: "read", run: () => searchSkills(entries, search) };
      const skill = entries.find((entry) => entry.name === normalizeName(name));
      if (skill) return { effect: "read", run: () => view(catalog, skill, page, workspace) };
      const known =
        entries.length > 50
          ? `\n${searchSkills(entries, name)}`
          : ` ${entries.map((it) => it.name).join(", ")}.`;
      throw invalidArguments(`Skill "${name}" is not in this session's catalog:${known}`);
    },
  });
}

/** Ranks skills by the words that they hold. A word counts for more the fewer skills have it. */
function searchSkills(entries: readonly SkillEntry[], search: string): string {
  const words = new Set(search.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const ranked = entries.map(({ name, description }) => {
    return { name, description, text: `${name} ${description}`.toLowerCase(), score: 0 };
  });
  for (const word of [...words].slice(0, MAX_WORDS)) {
    const having = ranked.filter(({ text }) => text.includes(word));
    for (const skill of having) skill.score += (skill.name.includes(word) ? 2 : 1) / having.length;
  }
  const found = ranked.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const lines = found
    .slice(0, MAX_FOUND)
    .map(({ name, description }) => JSON.stringify({ name, description }));
  if (found.length > MAX_FOUND) lines.push(`[${found.length - MAX_FOUND} more. Search with other words.]`);
  return lines.join("\n") || "No skill has these words. Search with others.";
}

function view(catalog: SkillCatalog, skill: SkillEntry, page: number, workspace: Workspace): string {
  const { root, copy = root } = catalog;
  const header = `Skill: "${skill.name}"\n${whereabouts(copy, skill, workspace).join("\n")}\n--- SKILL.md ---\n`;
  const pages = pagesOf(read(root, skill, workspace), MAX_RESULT_BYTES - Buffer.byteLength(header));
  const text = pages[page - 1];
  if (text === undefined)
    throw invalidArguments(`Skill "${skill.name}" has only ${plural(pages.length, "page")}.`);
  if (page === pages.length) return header + text;
  return `${header}${text}\n[Page ${page} of ${pages.length}. Read the rest before you act: continue with page=${page + 1}.]`;
}

/** Cuts at line ends where it can. Each page but the last leaves room for a note. */
function pagesOf(text: string, bytes: number): string[] {
  const pages: string[] = [];
  let rest = text;
  while (headOf(rest, bytes).length < rest.length) {
    const head = headOf(rest, bytes - NOTE_BYTES);
    const page = head.slice(0, head.lastIndexOf("\n") + 1) || head;
    pages.push(page);
    rest = rest.slice(page.length);
  }
  return [...pages, rest];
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
    `Bash working directory: ${workspace.seenAt}`,
    "Relative paths in this skill start at its directory, not at the working directory.",
  ];
}
