import type { ChildProcess } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { Workspace } from "../workspace/workspace.js";
import { closeInputs, inBubblewrap } from "./bubblewrap.js";
import { minimalEnvironment } from "./environment.js";
import { checkRoot } from "./folders.js";
import { holdGitStandIn } from "./git-stand-in.js";
import { layOut } from "./layout.js";
import type { SandboxSettings } from "./options.js";
import { killGroup, type Program, startProcess } from "./process.js";
import { inSeatbelt, SANDBOX_EXEC } from "./seatbelt.js";

interface Launch {
  /** Its `env` is added to the minimal one. */
  program: Program;
  kind: "command" | "server";
  workspace: Workspace;
  sandbox: SandboxSettings;
  confined: boolean;
  signal: AbortSignal;
}

export interface Running {
  child: ChildProcess;
  /** Kills all that is left of the program, and tidies up. Call it exactly once. */
  stop(): void;
}

// PATH often starts with a folder of the project, where a command could put a bwrap of its own.
const TRUSTED_FOLDERS = ["/usr/local/bin", "/usr/bin", "/bin"];

export function sandboxProgram(): string | undefined {
  if (process.platform === "darwin") return SANDBOX_EXEC;
  if (process.platform !== "linux") return undefined;
  const folders = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((entry) => TRUSTED_FOLDERS.includes(entry));
  return folders.map((folder) => join(folder, "bwrap")).find(existsSync);
}

/** A confined program runs in the sandbox or not at all. */
export async function launch(options: Launch): Promise<Running> {
  const { program, kind, confined, signal } = options;
  signal.throwIfAborted();
  if (!confined)
    return running(startProcess({ ...program, env: { ...minimalEnvironment(), ...program.env } }, kind));
  const sandboxer = sandboxProgram();
  if (!sandboxer) throw new Error("This machine has no sandbox. Run `mino doctor` to see how to get one.");
  checkRoot(options.workspace);
  return sandboxer === SANDBOX_EXEC ? launchInSeatbelt(options) : launchInBubblewrap(sandboxer, options);
}

async function launchInBubblewrap(bwrap: string, options: Launch): Promise<Running> {
  const { program, kind, workspace, sandbox, signal } = options;
  const mayWrite = sandbox.project === "write" || sandbox.writable.length > 0;
  const release = mayWrite && !workspace.mounts ? holdGitStandIn(workspace.root) : undefined;
  let confined: Program | undefined;
  try {
    const layers = await layOut(workspace, sandbox, signal);
    confined = inBubblewrap(bwrap, program, layers, sandbox.network);
    return running(startProcess(confined, kind), release);
  } catch (error) {
    release?.();
    throw error;
  } finally {
    closeInputs(confined?.inputs);
  }
}

function launchInSeatbelt({ program, kind, workspace, sandbox }: Launch): Running {
  const temp = realpathSync(mkdtempSync(join(tmpdir(), "mino-command-")));
  const remove = () => void rm(temp, { recursive: true, force: true }).catch(() => {});
  try {
    return running(startProcess(inSeatbelt(program, workspace, sandbox, temp), kind), remove);
  } catch (error) {
    remove();
    throw error;
  }
}

function running(child: ChildProcess, tidy?: () => void): Running {
  return {
    child,
    stop() {
      killGroup(child);
      tidy?.();
    },
  };
}
