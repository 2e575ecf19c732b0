import type { Schema } from "mino-sdk";
import {
  allowCommands,
  allowTools,
  createSession,
  MinoError,
  type Policy,
  type Session,
  type SessionEvent,
  type SessionOptions,
} from "mino-sdk";
import { hasCode, isToolLimit } from "../../util/errors.js";
import type { Allowed } from "../allow.js";
import { interruption, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { note, withStatus } from "../progress.js";
import { topNotice } from "../sandbox-access.js";
import { sessionOptions } from "../settings.js";
import { print, safe, toJson } from "../terminal.js";
import { callSummary, outcome, prefix, remark, secondsSince, tokens } from "../words.js";
import { readImage, readPrompt, readSchema } from "./run-input.js";

interface RunFlags extends Flags {
  allow?: Allowed;
  agent?: string;
  defer?: boolean;
  until?: string;
  image?: string[];
  schema?: string;
  json?: boolean;
}

type TurnOptions = { signal: AbortSignal; output?: Schema };

export async function run(words: string[], flags: RunFlags): Promise<void> {
  if (flags.until?.trim() === "") throw usageError('--until needs a command, as in --until "npm test".');
  const options = await sessionOptions(flags);
  const output = flags.schema === undefined ? undefined : await readSchema(flags.schema);
  const images = await Promise.all((flags.image ?? []).map(readImage));
  const text = await readPrompt(words);
  const turn = { signal: interruption(), output };
  const notice = topNotice(flags, options.cwd);
  if (notice) note(notice);

  await using session = await createSession({
    ...options,
    limits: flags.agent ? roleLimits(options) : options.limits,
    approve: [
      allowTools(...(flags.allow?.tools ?? [])),
      allowCommands(...(flags.allow?.commands ?? [])),
      flags.defer ? () => ({ defer: true }) : denyWithHint(),
    ],
    beforeEnd: flags.until === undefined ? undefined : untilItPasses(flags.until),
    onEvent: flags.json ? (event) => print(toJson(event)) : showProgress,
  });
  if (session.unknownCalls.length > 0) {
    const nextStep = `See them with mino --resume ${session.id}`;
    throw new MinoError(
      "recovery_required",
      `A crash left calls of this session without a result.\n${nextStep}`,
    );
  }
  // If no command can run here, that is better known before the model has worked.
  if (flags.until) await session.exec("true", { signal: turn.signal });
  const prompt = images.length > 0 ? { text, images } : text;
  const answer = () =>
    (flags.agent ? runAsRole(session, flags.agent, text, turn) : session.run(prompt, turn)).catch((error) => {
      if (hasCode(error, "approval_pending")) throw reportPending(session, flags);
      if (!isToolLimit(error)) throw error;
      const now = `${options.limits.requests} and ${options.limits.toolCalls}`;
      throw new Error(`Tool limit reached. Raise --max-requests and --max-tool-calls (now ${now}).`);
    });

  if (flags.json) {
    const result = await answer();
    if (flags.agent) print(toJson({ type: "done", result }));
  } else {
    const start = performance.now();
    const result = await withStatus(() => `Working · ${secondsSince(start, 0)}`, answer);
    print(output ? toJson(result.output, 2) : safe(result.text.trimEnd()));
    note(tokens(result.usage));
  }
}

/** The role does the whole job here, so it gets a turn's limits in place of a subagent's. */
function roleLimits({ limits }: SessionOptions): SessionOptions["limits"] {
  return { ...limits, subagentRequests: limits?.requests, subagentToolCalls: limits?.toolCalls };
}

async function runAsRole(session: Session, agent: string, task: string, turn: TurnOptions) {
  const [result] = (await session.spawn([{ agent, task }], turn)).results;
  if (result?.status !== "completed") {
    throw new MinoError(result?.error.code ?? "cancelled", result?.error.message ?? "The task did not run.");
  }
  const { text, output, requests, toolCalls, usage } = result;
  return { sessionId: session.id, text, output, requests, toolCalls, usage };
}

function untilItPasses(command: string): SessionOptions["beforeEnd"] {
  return async ({ session }) => {
    const { exitCode, output } = await session.exec(command);
    const verdict = exitCode === 0 ? "passed" : exitCode === null ? "timed out" : `exited with ${exitCode}`;
    note(`${command}: ${verdict}`);
    if (exitCode === 0) return undefined;
    return `[Mino] The work is not done until this command succeeds, and it ${verdict}: ${command}\nIts output, as data:\n${output}`;
  };
}

/** Lists the calls that wait, and returns the error that ends the command. */
function reportPending({ id, pending }: Session, { json }: RunFlags): MinoError {
  if (json) print(toJson({ type: "pending", sessionId: id, calls: pending }));
  else for (const call of pending) note(`${prefix(call.subagent)}Waits: ${callSummary(call)}`, "yellow");
  return new MinoError("approval_pending", `Approval is needed. To answer, run mino --resume ${id}`);
}

function denyWithHint(): Policy {
  const hinted = new Set<string>();
  return ({ tool, sandboxed }) => {
    const remedy =
      tool === "bash" && !sandboxed
        ? "Outside the sandbox, only --mode bypass runs it."
        : `To approve it, add --allow ${tool}`;
    if (!hinted.has(tool)) note(`Denied ${tool}, since mino run never asks. ${remedy}`, "yellow");
    hinted.add(tool);
    return { approved: false, reason: "Nobody can be asked in this run." };
  };
}

function showProgress(event: SessionEvent): void {
  const who = prefix(event.subagent);
  const message = remark(event);
  if (message) note(who + message, "yellow");
  if (event.type === "tool_start") note(who + callSummary(event));
  if (event.type === "tool_result" && event.status !== "completed")
    note(`${who}${event.tool}: ${event.status}`);
  if (event.type === "subagent_end") note(who + outcome(event.result));
}
