import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { project } from "./project.js";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** The environment that points the command at a `modelServer`. */
export const modelEnv = (server) => ({ MINO_BASE_URL: server.url, MINO_MODEL: "scripted" });

/** Starts the built command, by default in an empty project. An `input` of null leaves its input open. */
export function startMino(args: string[], { cwd = project(), env = {}, input = "" } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    // Node would parse any extra certificates at every start.
    env: { ...process.env, FORCE_COLOR: undefined, NODE_EXTRA_CA_CERTS: undefined, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  // The command may end without reading its input.
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  return child;
}

/** Runs the built command to its end. */
export async function mino(args: string[], options = {}) {
  const child = startMino(args, options);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  return { code, stdout, stderr };
}
