import { checkSandbox, createSession, listAgents, type Model, tool } from "mino-sdk";
import * as z from "zod";
import { lineOf } from "../../git/output.js";
import { git } from "../../git/run.js";
import { hasCode } from "../../util/errors.js";
import { plural } from "../../util/text.js";
import { explain, interruption } from "../exit.js";
import type { Flags } from "../flags.js";
import { withStatus } from "../output/progress.js";
import { paint, print, safe } from "../output/terminal.js";
import { secondsSince } from "../output/words.js";
import { indent } from "../output/wrap.js";
import { readConfig } from "../settings/config.js";
import { modelOptions, projectOf, projectOptions, sessionOptions } from "../settings/options.js";
import { serviceOf } from "../settings/service.js";
import { unreadFolders } from "../settings/unread-folders.js";
import { tryBench, type Verdict } from "./bench.js";

const PROBE_PROMPT = 'Call the tool "ping" once, with the word "mino". Then say "done".';

const MARKS = { passed: paint("green", "✓"), warned: paint("yellow", "!"), failed: paint("red", "✗") };

export async function doctor(testFiles: string[], flags: Flags): Promise<void> {
  const signal = interruption();
  const check = async (name: string, work: () => Promise<Verdict>) => {
    const checking = withStatus(() => `Checking: ${name}`, work);
    const [outcome, text] = await checking.catch((error): Verdict => ["failed", explain(error)]);
    signal.throwIfAborted();
    print(`${MARKS[outcome]} ${name.padEnd(10)}${indent(safe(text), " ".repeat(12)).trimStart()}`);
    if (outcome === "failed") process.exitCode = 1;
    return outcome !== "failed";
  };

  const settled = await check("Settings", () => settings(flags));
  await check("Git", async () => ["passed", await lineOf(git(["--version"], { cwd: projectOf(flags) }))]);
  const isConfined = await check("Sandbox", sandbox);
  await check("Roles", () => roles(flags));
  if (settled) await check("Model", async () => toolCall((await modelOptions(flags)).model, signal));
  else print(paint("dim", "- Model     Not tried, because of the settings."));
  if (isConfined) await check("Bench", () => tryBench(testFiles, flags, signal));
  else print(paint("dim", "- Bench     Not tried, because of the sandbox."));
}

async function settings(flags: Flags): Promise<Verdict> {
  await sessionOptions(flags);
  const { model, url, key } = serviceOf(flags, await readConfig());
  // The rest of a URL can hold a password or a key.
  const { origin, pathname } = new URL(url);
  return ["passed", `${model} at ${origin}${pathname}, ${key ? "with a key" : "with no key"}`];
}

async function sandbox(): Promise<Verdict> {
  const result = await checkSandbox();
  if (!result.available) throw new Error(result.reason);
  return result.warning ? ["warned", result.warning] : ["passed", "Commands run confined."];
}

async function roles(flags: Flags): Promise<Verdict> {
  const { agents, skipped } = await listAgents(projectOptions(flags));
  const unread = unreadFolders(projectOf(flags), flags);
  const problems = skipped.map(({ path, reason }) => `${path}: ${reason}`);
  if (problems.length > 0) throw new Error([...problems, ...unread].join("\n"));
  if (unread.length > 0) return ["warned", unread.join("\n")];
  if (agents.length === 0) return ["passed", "The built-in ones. To edit them, run mino init."];
  return ["passed", `${plural(agents.length, "role")} in this project`];
}

/** Checks a whole round trip: the model calls a tool, and the service accepts the result. */
async function toolCall(model: Model, signal: AbortSignal): Promise<Verdict> {
  let called = false;
  const ping = tool({
    name: "ping",
    description: "Checks the connection.",
    input: z.object({ word: z.string() }),
    readOnly: true,
    execute: () => {
      called = true;
      return "pong";
    },
  });
  const nothingOfTheProject = { agentDirs: [], skillDirs: [], contextFiles: [], persist: false };
  await using session = await createSession({
    ...nothingOfTheProject,
    model,
    tools: [ping],
    allowedTools: ["ping"],
    limits: { requests: 3 },
  });
  const start = performance.now();
  await session.run(PROBE_PROMPT, { signal }).catch((error: unknown) => {
    if (!hasCode(error, "limit_reached")) throw error;
  });
  if (called) return ["passed", `Called a tool and answered in ${secondsSince(start)}.`];
  throw new Error(
    "It answered, but made no valid tool call. Choose a model that supports tools; llama-server needs --jinja.",
  );
}
