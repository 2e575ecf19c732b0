// Opens a session for an editor, and runs the editor's prompts in it.
import { isAbsolute } from "node:path";
import type * as acp from "@agentclientprotocol/sdk";
import { createSession, MinoError, type SessionEvent } from "mino-sdk";
import { abortable, linkedController } from "../../util/abort.js";
import { hasCode } from "../../util/errors.js";
import { realPathOf } from "../../util/paths.js";
import { paragraphs } from "../../util/text.js";
import { askAboutPending } from "../approvals/policy.js";
import { isOutOfSteps, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { modelOptions, sessionOptions } from "../settings/options.js";
import { topNotice } from "../settings/sandbox-access.js";
import { branchNews } from "../settings/surroundings.js";
import { type Ask, askPerson, confirmRecovery } from "./approve.js";
import { toPrompt, toServers } from "./input.js";
import { modelNames } from "./models.js";
import { EditorView } from "./view.js";

/** `sessionId` names a saved session to continue. */
export type OpenRequest = { cwd: string; mcpServers?: acp.McpServer[]; sessionId?: string };

export type EditorSession = Awaited<ReturnType<typeof openEditorSession>>;

export async function openEditorSession(client: acp.AgentContext, flags: Flags, request: OpenRequest) {
  const { cwd, mcpServers = [] } = request;
  if (!isAbsolute(cwd)) throw usageError(`cwd must be an absolute path, and ${JSON.stringify(cwd)} is not.`);
  const options = await sessionOptions({ ...flags, cwd });
  const models = { names: await modelNames(flags), chosen: options.model };
  const project = realPathOf(cwd) ?? cwd;
  let turn: { controller: AbortController; ended: Promise<unknown> } | undefined;
  const cancel = () => turn?.controller.abort();

  // Messages leave in order, so an answer follows its updates. A write that fails ends the connection.
  const view = new EditorView(project, (update) => {
    client.notify("session/update", { sessionId, update }).catch(() => {});
  });
  const ask: Ask = async (toolCall, options, signal) => {
    const question: acp.RequestPermissionRequest = { sessionId, toolCall, options };
    const asking = client.request("session/request_permission", question, { cancellationSignal: signal });
    const { outcome } = await abortable(asking, signal);
    if (outcome.outcome === "selected")
      return options.find(({ optionId }) => optionId === outcome.optionId)?.optionId;
    // This answer may arrive before the editor's own word that the turn is cancelled.
    cancel();
    return undefined;
  };
  const { approve, approveHost, hosts } = await askPerson(ask, view, project);

  // An editor drops updates for a session that it does not know yet, so these events wait for the first prompt.
  let held: SessionEvent[] | undefined = [];
  const notice = (message?: string) => void (message && held?.push({ type: "notice", message }));
  notice(topNotice(flags, cwd));
  const session = await createSession({
    ...options,
    resume: request.sessionId,
    mcpServers: { ...options.mcpServers, ...toServers(mcpServers, notice) },
    sandbox: { ...options.sandbox, hosts: [...options.sandbox.hosts, ...hosts] },
    approve,
    approveHost,
    onEvent: (event) => (held ? held.push(event) : show(event)),
  });
  const sessionId: string = request.sessionId ?? session.id;

  function show(event: SessionEvent): void {
    if (event.type !== "usage") view.show(event);
    else if (!event.subagent) view.showUsage(event.usage, session.model, session.usage);
  }

  async function run(blocks: acp.ContentBlock[], signal: AbortSignal): Promise<acp.StopReason> {
    const prompt = toPrompt(blocks, project);
    signal.throwIfAborted();
    held?.forEach(show);
    held = undefined;
    session.model = models.chosen;
    if (session.unknownCalls.length > 0) await confirmRecovery(ask, view, session, signal);
    if (session.pending.length > 0) {
      const answers = await askAboutPending(session, approve, signal);
      signal.throwIfAborted();
      await session.continue({ answers, signal });
    }
    const attachment = paragraphs(prompt.attachment, await branchNews(session));
    const { limitReached } = await session.run({ ...prompt, attachment }, { signal });
    return limitReached ? "max_turn_requests" : "end_turn";
  }

  async function prompt(blocks: acp.ContentBlock[], signal: AbortSignal): Promise<acp.StopReason> {
    if (turn && !turn.controller.signal.aborted)
      throw new MinoError("session_busy", "A turn is running. Wait for it, or cancel it.");
    using controller = linkedController(signal);
    // An editor may cancel and prompt again at once, while the cancelled turn is still ending.
    const running = Promise.resolve(turn?.ended).then(() => run(blocks, controller.signal));
    turn = { controller, ended: Promise.allSettled([running]) };
    try {
      const reason = await running;
      return controller.signal.aborted ? "cancelled" : reason;
    } catch (error) {
      if (controller.signal.aborted) return "cancelled";
      if (isOutOfSteps(error)) return "max_turn_requests";
      if (hasCode(error, "approval_pending"))
        throw usageError("That was not sent, since a call still waits for an answer. Send it again.");
      throw error;
    } finally {
      if (turn?.controller === controller) turn = undefined;
    }
  }

  /** The person may choose while a turn runs, so the session takes the model with the next prompt. */
  async function chooseModel(name: unknown): Promise<void> {
    const model = models.names.find((each) => each === name);
    if (!model) throw usageError("That model is not in the list. To use it, start mino acp with --model.");
    models.chosen = (await modelOptions({ ...flags, model })).model;
  }

  return { sessionId, session, view, models, chooseModel, prompt, cancel };
}
