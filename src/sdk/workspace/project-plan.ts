import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { configOf } from "../../git/config.js";
import { repositoryTop } from "../../git/top.js";
import { repositoryAbove, userHome } from "./folders.js";
import { withGitSettings } from "./git-settings.js";
import { makePlan } from "./make-plan.js";
import type { Mount, PathEntry, Plan, PlanRequest } from "./plan.js";
import { readOnlyPaths } from "./read-only.js";
import type { Workspace } from "./workspace.js";

/** The plan for a program that works in the user's own folder. */
export async function planForProject(workspace: Workspace, request: PlanRequest): Promise<Plan> {
  const { root, persist } = workspace;
  const { settings, signal } = request;
  const writable = settings.project === "write";
  const mayWrite = writable || settings.writable.length > 0;
  const cache = join(userHome(), ".cache");
  const hasGit = writable && request.abilities.canMount && !workspace.isCheckout;
  const plan = await makePlan(workspace, request, {
    cwd: root,
    repositoryAbove: hasGit ? repositoryAbove(workspace, settings) : undefined,
    readOnly: mayWrite ? [...ownGitFolder(root), ...(await readOnlyPaths(workspace, signal))] : [],
    temp: { kind: "write", source: await request.tempFolder(), target: "/tmp" },
    home: { kind: "scratch", target: userHome() },
    // Agents that only read must not influence each other through a cache.
    cache: persist && writable ? keptCache(workspace, cache) : { kind: "scratch", target: cache },
  });
  const top = hasGit && repositoryTop(root);
  return top ? withGitSettings(plan, top, await configOf(top, signal)) : plan;
}

/** Git on the host would obey a `.git` that a command made. If it is a link, its target is closed instead. */
function ownGitFolder(root: string): PathEntry[] {
  const path = join(root, ".git");
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? [] : [{ path, kind: "folder" }];
}

/** Each project has a cache in the Mino home, which outlasts its sessions. */
function keptCache({ root, home }: Workspace, target: string): Mount {
  const cache = join(home, "cache", createHash("sha256").update(root).digest("hex").slice(0, 32));
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  return { kind: "write", source: realpathSync.native(cache), target };
}
