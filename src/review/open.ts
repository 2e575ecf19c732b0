import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Checkout } from "../sdk/bench/checkout.js";
import type { RoleEntry } from "../sdk/catalog/entries.js";
import { readRoleText, scanRoles } from "../sdk/catalog/roles.js";
import { sandboxAvailability } from "../sdk/sandbox/check.js";
import { openSession } from "../sdk/session/open.js";
import type { OpenSession } from "../sdk/session/session.js";
import { startingIn } from "../sdk/tools/mcp/config.js";
import { messageOf } from "../util/errors.js";
import { isBenchFile, readBenchFile } from "./bench/file.js";
import { type CheckedOutChange, withCheckedOutChange } from "./check-out.js";
import { missingToolchains } from "./missing-toolchains.js";
import type { ReviewSettings } from "./options.js";
import { builtinAgents } from "./roles/builtin.js";

/** A change, checked out, with a session that can change nothing of the user's. */
export interface OpenChange extends CheckedOutChange {
  settings: ReviewSettings;
  session: OpenSession;
  /** Why no command, set-up or script can run, if so. */
  whyNoCommands?: string;
  /** The caller or the project has replaced the built-in explorer. */
  hasOwnExplorer: boolean;
  notes: string[];
}

const IDENTITY = `You are Mino, a careful software engineer who examines a change to a project.
The project's files are those after the change, in a copy of your own. What your commands write there stays for your task, and reaches nobody else.
Claim only what you have read or run, and say what you did not check.`;

const READING_TOOLS = ["read_file", "list_files", "search_files", "skill_view"];

export function withOpenChange<T>(settings: ReviewSettings, work: (open: OpenChange) => Promise<T>) {
  return withCheckedOutChange(settings, (checkedOut) => withSession({ ...checkedOut, settings }, work));
}

async function withSession<T>(
  checkedOut: CheckedOutChange & { settings: ReviewSettings },
  work: (open: OpenChange) => Promise<T>,
) {
  const { settings, checkout, change, revisions, catalogRoot } = checkedOut;
  const { cwd = process.cwd(), head, home, persist } = settings;
  const sandbox = settings.commands ? await sandboxAvailability() : undefined;
  const notes = sandbox?.available === false ? [`No role could run commands: ${sandbox.reason}`] : [];
  const whyNoCommands = sandbox?.available
    ? undefined
    : sandbox
      ? "there is no sandbox"
      : "commands are turned off";
  notes.push(...(checkout.notes ?? []), ...missingRoleFolders(settings, catalogRoot));
  if (head && [...change.files.keys()].some(isBenchFile)) notes.push(await noteOnBenchFile(checkout));
  if (!whyNoCommands) notes.push(...revisions.withheld, ...missingToolchains([...change.files.keys()]));
  const { model, agentModels, agentDirs, contextFiles = [], tools, guard, limits, onEvent } = settings;
  const given = { model, agentModels, agentDirs, contextFiles, tools, guard, limits, onEvent, home, persist };
  const added = [...tools.map(({ name }) => name), "mcp_*"];
  const { entries: roles } = await scanRoles({
    root: catalogRoot,
    dirs: agentDirs,
    defined: settings.agents,
    tools,
  });
  // The session's own bench serves `ask` and sandboxed MCP servers. Each task gets another.
  const { workspace } = await revisions.open(revisions.head);
  await using session = await openSession(
    {
      ...given,
      budget: settings.budget,
      catalogRoot,
      instructions: IDENTITY,
      mode: "bypass",
      sandbox: revisions.sandbox,
      // A command in a review often builds the project before it tests it.
      defaultCommandSeconds: 120,
      builtinSkills: false,
      allowedTools: [...READING_TOOLS, ...(whyNoCommands ? [] : ["bash"]), ...added],
      agents: [...settings.agents, ...builtinsLeft(roles)],
      mcpServers: startingIn(cwd, settings.mcpServers),
    },
    workspace,
  );
  return await work({
    ...checkedOut,
    session,
    whyNoCommands,
    hasOwnExplorer: await hasOwnExplorer(catalogRoot, roles),
    notes,
  });
}

/** A mistake in the change's own file would stop every review after the merge, so it is named now. */
function noteOnBenchFile({ files }: Checkout): Promise<string> {
  const note = "This change alters .agents/bench.yml, which takes effect once it is merged.";
  return readBenchFile(files.root).then(
    () => note,
    (error) => `${note} Mend it first, or later reviews will stop: ${messageOf(error)}`,
  );
}

/** A misspelt folder, or one that only the change has, would quietly leave its reviewers out. */
function missingRoleFolders({ agentDirs, head }: ReviewSettings, root: string): string[] {
  const where = head ? "the base commit" : "the project";
  return agentDirs
    .filter((dir) => dir !== ".agents/agents" && !existsSync(resolve(root, dir)))
    .map((dir) => `No role was read from ${JSON.stringify(dir)}: ${where} has no such folder.`);
}

/** The copy that `mino init` writes does not count until its text is edited. */
async function hasOwnExplorer(root: string, roles: RoleEntry[]): Promise<boolean> {
  const own = roles.find(({ name }) => name === "explorer");
  const builtin = builtinAgents.find(({ name }) => name === "explorer");
  return own !== undefined && (await readRoleText(root, own)).trim() !== builtin?.prompt?.trim();
}

/** The built-in roles that neither the caller nor the project replaces. */
function builtinsLeft(roles: RoleEntry[]) {
  const builtins = builtinAgents.filter(({ name }) => !roles.some((role) => role.name === name));
  // This session offers nothing that writes, and without their lists they get the caller's tools too.
  return builtins.map((role) => (role.name === "explorer" ? role : { ...role, tools: undefined }));
}
