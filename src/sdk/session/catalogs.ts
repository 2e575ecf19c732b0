import { existsSync } from "node:fs";
import { readContextFiles } from "../catalog/context-files.js";
import type { AgentInfo, RoleEntry, Skipped } from "../catalog/entries.js";
import { scanRoles } from "../catalog/roles.js";
import { scanSkills } from "../catalog/skills.js";
import type { Log } from "../log/log.js";
import type { RecordOf } from "../log/records.js";
import type { Settings } from "./options.js";

type Notice = (message: string) => void;

export interface Catalogs {
  /** Where their files are read now. */
  root: string;
  agents: RecordOf<"session_agents">;
  skills: RecordOf<"session_skills">;
}

/** The catalogs in the log; or fresh ones, which are then logged. */
export async function frozenCatalogs(
  log: Log,
  settings: Settings,
  cwd: string,
  notice: Notice,
): Promise<Catalogs> {
  let { agents, skills } = log.state;
  const savedRoot = settings.cwd === undefined && agents && existsSync(agents.root) ? agents.root : undefined;
  const root = settings.catalogRoot ?? savedRoot ?? cwd;
  if (agents) {
    const frozen = new Set(agents.entries.map(({ name }) => name));
    const late = settings.agents.map(({ name }) => name).filter((name) => !frozen.has(name));
    if (late.length > 0)
      notice(`A session keeps the roles that it began with. Start a new one to use: ${late.join(", ")}.`);
  } else {
    const scan = await scanRoles({ root, dirs: settings.agentDirs, defined: settings.agents });
    agents = { kind: "session_agents", root, ...scan };
    log.append(agents);
    reportSkipped(scan.skipped, notice);
  }
  if (!skills) {
    const { notices, ...scan } = await scanSkills({ root, dirs: settings.skillDirs });
    skills = { kind: "session_skills", root, ...scan };
    log.append(skills);
    reportSkipped(scan.skipped, notice);
    for (const message of notices) notice(message);
  }
  return { root, agents, skills };
}

/** Opens an empty conversation with the project's context files. */
export async function addContextFiles(
  log: Log,
  settings: Settings,
  root: string,
  notice: Notice,
): Promise<void> {
  if (log.state.messages.length > 0) return;
  const { text, skipped } = await readContextFiles({ root, home: settings.home }, settings.contextFiles);
  if (text) log.append({ kind: "context", text });
  reportSkipped(skipped, notice);
}

export function reportSkipped(skipped: readonly Skipped[], notice: Notice): void {
  if (skipped.length > 0) notice(skipped.map(({ path, reason }) => `Skipped ${path}: ${reason}`).join("\n"));
}

export function agentInfo({ name, description, tools, paths, source }: RoleEntry): AgentInfo {
  // Copies, so that a caller cannot widen the catalog.
  return {
    name,
    description,
    ...(tools && { tools: [...tools] }),
    ...(paths && { paths: [...paths] }),
    ...(source && { source }),
  };
}
