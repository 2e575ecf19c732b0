import type { SandboxSettings } from "../workspace/sandbox-options.js";
import type { Command } from "./foreground.js";
import type { CommandResult } from "./run.js";
import type { Sandbox } from "./sandbox.js";

type Runner = (sandbox: Sandbox, command: Command) => Promise<CommandResult>;

/** The private copy of `.git` is a mount, which only Linux has. */
export const mayWriteGit = ({ project }: Pick<SandboxSettings, "project">) =>
  process.platform === "linux" && project === "write";

/** Returns what runs this confined script if it writes to the user's repository, and may. Other scripts load none of that code. */
export async function gitWriter(sandbox: Sandbox, script: string): Promise<Runner | undefined> {
  const { workspace, settings } = sandbox;
  if (!mayWriteGit(settings) || workspace.isCheckout || !/\bgit\s/.test(script)) return undefined;
  const writes = (await import("./git/commands.js")).gitWritesIn(script, workspace.root);
  if (writes.length === 0) return undefined;
  const folders = writes.map(({ folder }) => folder);
  const keepsFiles = writes.every((write) => write.keepsFiles);
  const repositories = (await import("./git/repositories.js")).repositoriesAround(folders, sandbox);
  if (repositories.length === 0) return undefined;
  return async (sandbox, command) =>
    (await import("./git/run.js")).runWritingGit(sandbox, command, { repositories, keepsFiles });
}
