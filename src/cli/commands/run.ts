import {
  allowCommands,
  allowTools,
  createSession,
  MinoError,
  type Policy,
  type RunResult,
  type Schema,
  type Session,
  type SessionEvent,
  type SessionOptions,
} from "mino-sdk";
import { hasCode } from "../../util/errors.js";
import { paragraphs } from "../../util/text.js";
import { EXIT_LIMIT_REACHED, explain, interruption, isOutOfSteps, usageError } from "../exit.js";
import { note, withTimer } from "../output/progress.js";
import { idWord, print, safe, toJson } from "../output/terminal.js";
import { callSummary, describeEnd, describeUsage, remark, subagentTag } from "../output/words.js";
import { sessionOptions } from "../settings/options.js";
import { topNotice } from "../settings/sandbox-access.js";
import { branchNews } from "../settings/surroundings.js";
import { type RunFlags, readAnswers, readImage, readPrompt, readSchema } from "./run-input.js";

type TurnOptions = { signal: AbortSignal; output?: Schema };

export async function run(words: string[], flags: RunFlags): Promise<void> {
  let sessionId: string | null = null;
  try {
    await answerPrompt(words, flags, (session) => {
      sessionId = session.id;
    });
  } catch (error) {
    // A run that waits has printed its own last line.
    if (flags.json && !hasCode(error, "approval_pending")) {
      const code = error instanceof MinoError ? error.code : null;
      print(toJson({ type: "error", sessionId, code, message: explain(error) }));
    }
    throw error;
  }
}

async function answerPrompt(words: string[], flags: RunFlags, onOpen: (session: Session) => void) {
  if (flags.until?.trim() === "") throw usageError('--until needs a command, as in --until "npm test".');
  const answers = readAnswers(words, flags);
  const options = await sessionOptions(flags);
  const output = flags.schema === undefined ? undefined : await readSchema(flags.schema);
  const images = await Promise.all((flags.image ?? []).map(readImage));
  const text = answers ? "" : await readPrompt(words);
  const turn = { signal: interruption(), output };
  const notice = topNotice(flags, options.cwd);
  if (notice) note(notice);

  await using session = await createSession({
    ...options,
    approve: [
      allowTools(...(flags.allow?.tools ?? [])),
      allowCommands(...(flags.allow?.commands ?? [])),
      flags.defer ? () => ({ defer: true }) : denyWithHint(),
    ],
    beforeEnd: flags.until === undefined ? undefined : untilItPasses(flags.until),
    onEvent: flags.json ? (event) => print(toJson(event)) : showProgress,
  });
  onOpen(session);
  if (session.unknownCalls.length > 0) {
    const nextStep = `See them with mino --resume ${idWord(session.id)}`;
    throw new MinoError(
      "recovery_required",
      `A crash left calls of this session without a result.\n${nextStep}`,
    );
  }
  // A prompt would deny these calls, and a script may not know that they wait.
  if (session.pending.length > 0 && !answers && !flags.agent) throw reportPending(session, flags);
  // If no command can run here, that is better known before the model has worked.
  if (flags.until) await session.exec("true", { signal: turn.signal });
  const raiseLimits = `Raise --max-requests and --max-tool-calls (now ${options.limits.requests} and ${options.limits.toolCalls})`;
  const work = async () => {
    if (answers) return session.continue({ ...turn, answers });
    if (!flags.agent) return session.run({ text, images, attachment: await branchNews(session) }, turn);
    const branch = await branchNews({ cwd: session.cwd, messages: [] });
    return runAsRole(session, flags.agent, paragraphs(text, branch), turn);
  };
  const answer = () =>
    work().catch((error) => {
      if (hasCode(error, "approval_pending")) throw reportPending(session, flags);
      if (!isOutOfSteps(error)) throw error;
      throw new MinoError("limit_reached", `Tool limit reached. ${raiseLimits}.`);
    });

  const result = await (flags.json ? answer() : withTimer("Working", answer));
  if (!flags.json) {
    print(output ? toJson(result.output, 2) : safe(result.text.trimEnd()));
    note(describeUsage(result.usage));
  } else if (flags.agent) print(toJson({ type: "done", result }));
  if (result.limitReached) {
    const goOn = flags.agent ? "" : `, or go on with mino run --resume ${idWord(session.id)} "Go on"`;
    note(
      `mino: The model answered at its limit, so the work may be unfinished. ${raiseLimits}${goOn}.`,
      "yellow",
    );
    process.exitCode = EXIT_LIMIT_REACHED;
  }
}

async function runAsRole(
  session: Session,
  agent: string,
  task: string,
  turn: TurnOptions,
): Promise<RunResult<unknown>> {
  const [result] = (await session.spawn([{ agent, task }], turn)).results;
  if (result?.status !== "completed") {
    const { code = "cancelled", message = "The task did not run." } = result?.error ?? {};
    throw new MinoError(code, message, { outOfSteps: result?.limitReached });
  }
  const { text, output, requests, toolCalls, usage, limitReached = false, denied = [] } = result;
  return { sessionId: session.id, text, output, requests, toolCalls, usage, limitReached, denied };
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
  else
    for (const call of pending)
      note(`${subagentTag(call.subagent)}Call ${call.id} waits: ${callSummary(call)}`, "yellow");
  const nextStep = `To be asked, run mino --resume ${idWord(id)}\nA script answers with mino run --resume ${idWord(id)} and --approve CALL or --deny CALL.`;
  return new MinoError("approval_pending", `Approval is needed. ${nextStep}`);
}

function denyWithHint(): Policy {
  const hinted = new Set<string>();
  return ({ tool, sandboxed, writesGit }) => {
    const remedy =
      tool === "bash" && !sandboxed
        ? "Outside the sandbox, only --mode bypass runs it."
        : `To approve it, add --allow ${writesGit ? "'bash(git *)'" : tool}`;
    if (!hinted.has(tool)) note(`Denied ${tool}, since mino run never asks. ${remedy}`, "yellow");
    hinted.add(tool);
    return { approved: false, reason: "Nobody can be asked in this run." };
  };
}

function showProgress(event: SessionEvent): void {
  const who = subagentTag(event.subagent);
  const message = remark(event);
  if (message) note(who + message, "yellow");
  if (event.type === "tool_start") note(who + callSummary(event));
  if (event.type === "tool_result" && event.status !== "completed")
    note(`${who}${event.tool}: ${event.status}`);
  if (event.type === "subagent_end") note(who + describeEnd(event.result));
}
