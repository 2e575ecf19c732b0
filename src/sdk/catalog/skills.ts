import { readdir } from "node:fs/promises";
import { join } from "node:path";
import createSubagent from "./create-subagent.md?raw";
import type { SkillEntry } from "./entries.js";
import { type Bounds, readText, realPathWithin } from "./read.js";
import { type Found, find, fit, isDefinition, load, type Scan } from "./scan.js";
import { shownSkill } from "./sections.js";

const CREATE_SUBAGENT = {
  name: "create-subagent",
  description: "Defines a subagent role for this project. Use when the user wants to create or change one.",
  builtin: true,
};

export async function scanSkills(options: {
  root: string;
  dirs: readonly string[];
}): Promise<Scan<SkillEntry> & { notices: string[] }> {
  const { root, dirs } = options;
  const folders = await find(root, dirs, (item) => !item.isFile() || isDefinition(item));
  const { entries, skipped } = await load(folders, (folder) => readSkill(root, folder));
  const own = entries.find(({ name }) => name === CREATE_SUBAGENT.name);
  const notices = own ? [`${own.source} replaces the built-in skill "${own.name}".`] : [];
  const all = [own ?? CREATE_SUBAGENT, ...entries.filter((entry) => entry !== own)];
  return { ...fit<SkillEntry>({ entries: all, skipped }, shownSkill), notices };
}

async function readSkill(root: string, { name, path }: Found): Promise<SkillEntry> {
  const files = await readdir(realPathWithin({ root }, path));
  const file = files.sort().find((fileName) => fileName.toLowerCase() === "skill.md");
  if (!file) throw new Error("It has no SKILL.md. Add one.");
  const source = join(path, file);
  const text = readText({ root }, source);
  const { describe, parseFrontMatter } = await import("./front-matter.js");
  return { name, description: describe(parseFrontMatter(text), name, source), builtin: false, source };
}

/** Returns the skill's whole file, as it is now. */
export function readSkillText(bounds: Bounds, { source }: SkillEntry): string {
  if (source !== undefined) return readText(bounds, source);
  return `---\nname: ${CREATE_SUBAGENT.name}\ndescription: ${CREATE_SUBAGENT.description}\n---\n${createSubagent}`;
}
