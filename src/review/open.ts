import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { scanRoles } from "../sdk/catalog/roles.js";
import { type Checkout, checkOut } from "../sdk/checkout/checkout.js";
import { openRepository, type Repository } from "../sdk/checkout/repository.js";
import { checkSandbox } from "../sdk/sandbox/check.js";
import { openSession } from "../sdk/session/open.js";
import type { Session } from "../sdk/session/types.js";
import { startingIn } from "../sdk/tools/mcp/config.js";
import { type Change, findBase, readChange } from "./diff/change.js";
import type { Settings } from "./options.js";
import { builtinAgents } from "./roles/builtin.js";
import { IDENTITY } from "./steps/prompts.js";

/** A change, checked out, with a session that can read it and change nothing. */
export interface Workbench {
  settings: Settings;
  repository: Repository;
  checkout: Checkout;
  change: Change;
  session: Session;
  /** Where roles, skills and context files are read: never in a head that is a commit. */
  catalogRoot: string;
  notes: string[];
}

const READING_TOOLS = ["read_file", "list_files", "search_files", "skill_view"];

export async function withWorkbench<T>(settings: Settings, work: (bench: Workbench) => Promise<T>) {
  const { cwd = process.cwd(), head, home, persist, exclude, signal } = settings;
  // Git names files from the top, so that is the project wherever a review starts.
  const repository = { ...(await openRepository(cwd, signal)), prefix: "" };
  const base = await findBase(repository, settings.base);
  await using checkout = await checkOut(repository, { root: repository.top, home, persist }, head);
  const change = await readChange(repository, checkout, { base, exclude });
  const catalogRoot = head ? (await checkout.store.extract(base, "base")).root : repository.top;

  const sandbox = settings.commands ? await checkSandbox() : undefined;
  const notes = sandbox?.available === false ? [`No role could run commands: ${sandbox.reason}`] : [];
  notes.push(...missingRoleFolders(settings, catalogRoot));
  const { model, agentDirs, contextFiles, tools, guard, limits, onEvent } = settings;
  const given = { model, agentDirs, contextFiles, tools, guard, limits, onEvent, home, persist };
  const added = [...tools.map(({ name }) => name), "mcp_*"];
  await using session = await openSession(
    {
      ...given,
      catalogRoot,
      instructions: IDENTITY,
      mode: "bypass",
      sandbox: { use: "required", project: "read" },
      allowedTools: [...READING_TOOLS, ...(sandbox?.available ? ["bash"] : []), ...added],
      agents: await rolesInCode(settings, catalogRoot),
      mcpServers: startingIn(cwd, settings.mcpServers),
    },
    checkout.workspace,
  );
  return await work({ settings, repository, checkout, change, session, catalogRoot, notes });
}

/** A misspelt folder, or one that only the change has, would quietly leave its reviewers out. */
function missingRoleFolders({ agentDirs, head }: Settings, root: string): string[] {
  const where = head ? "the base commit" : "the project";
  return agentDirs
    .filter((dir) => dir !== ".agents/agents" && !existsSync(resolve(root, dir)))
    .map((dir) => `No role was read from ${JSON.stringify(dir)}: ${where} has no such folder.`);
}

/** The caller's roles, and the built-in ones that neither the caller nor the project replaces. */
async function rolesInCode({ agents, agentDirs }: Settings, root: string) {
  const { entries } = await scanRoles({ root, dirs: agentDirs, defined: agents });
  const builtins = builtinAgents.filter(({ name }) => !entries.some((role) => role.name === name));
  // This session offers nothing that writes, and without their lists they get the caller's tools too.
  return [
    ...agents,
    ...builtins.map((role) => (role.name === "explorer" ? role : { ...role, tools: undefined })),
  ];
}
