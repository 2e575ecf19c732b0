import * as z from "zod";

/** A role, defined in code. */
export interface AgentDefinition {
  name: string;
  description: string;
  /** The role text. */
  prompt?: string | undefined;
  /** The only tools that the role gets. Default: all that a subagent may have. */
  tools?: readonly string[] | undefined;
  /** Globs of the files that this role reviews. */
  paths?: readonly string[] | undefined;
}

export interface AgentInfo extends Omit<AgentDefinition, "prompt"> {
  /** The role's file, relative to the project. A role defined in code has none. */
  source?: string;
}

export const MAX_DESCRIPTION_LENGTH = 1024;
export const PARENT_ONLY_TOOLS = ["spawn_agent", "memory_save"];
export const NAME_RULE = "Use 1 to 64 lower-case letters, digits and single hyphens or dots";

export const entryName = z
  .string()
  .max(64, NAME_RULE)
  .regex(/^[a-z0-9]+([.-][a-z0-9]+)*$/, NAME_RULE);

const listedTool = z
  .string()
  .min(1)
  .refine((name) => !PARENT_ONLY_TOOLS.includes(name), "Subagents never get spawn_agent or memory_save");

export const agentDefinition = z.strictObject({
  name: entryName,
  description: z.string().trim().min(1),
  prompt: z.string().optional(),
  tools: z.array(listedTool).optional(),
  paths: z.array(z.string().min(1)).optional(),
});

// The three schemas below are part of the log's format: they may only gain optional keys.
const strings = z.array(z.string()).readonly().optional();

export const roleEntry = z.object({
  name: z.string(),
  description: z.string(),
  tools: strings,
  /** These are names or `*` patterns. A role with `tools` has none, since they are taken out of that list. */
  disallowedTools: strings,
  paths: strings,
  source: z.string().optional(),
  /** Only a role defined in code has its text here. A file's text is read when it is needed. */
  prompt: z.string().optional(),
});

export const skillEntry = z.object({
  name: z.string(),
  description: z.string(),
  builtin: z.boolean(),
  source: z.string().optional(),
});

export const skipped = z.object({ path: z.string(), reason: z.string() });

export type RoleEntry = z.infer<typeof roleEntry>;
export type SkillEntry = z.infer<typeof skillEntry>;
export type Skipped = z.infer<typeof skipped>;

/** The roles and skills of a session. `root` is the folder in which their files are read. */
export type Catalogs = { root: string; roles: RoleEntry[]; skills: SkillEntry[]; skipped: Skipped[] };

/** `Schema_Checker` and `Schema Checker` are both `schema-checker`. */
export function normalizeName(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
}
