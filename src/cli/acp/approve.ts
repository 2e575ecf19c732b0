// These functions put Mino's questions to the person, as the protocol's permission requests.
import { randomUUID } from "node:crypto";
import type { PermissionOption, PermissionOptionKind, ToolCall } from "@agentclientprotocol/sdk";
import { MinoError, type Policy, type Session } from "mino-sdk";
import { askAboutHosts, HOST_WARNING } from "../approvals/hosts.js";
import type { Person } from "../approvals/policy.js";
import { explain } from "../exit.js";
import { oneLine } from "../output/terminal.js";
import { describeUnknownCalls } from "../output/words.js";
import { codeBlock } from "./calls.js";
import type { EditorView } from "./view.js";

/** Resolves to the id of the option that the person took, if any. */
export type Ask = (
  call: ToolCall,
  options: PermissionOption[],
  signal: AbortSignal,
) => Promise<string | undefined>;

const option = (kind: PermissionOptionKind, name: string, optionId: string = kind) => ({
  optionId,
  kind,
  name,
});

export async function askPerson(ask: Ask, view: EditorView, project: string) {
  const rejected = new Set<string>();
  const person: Person = {
    onError: (error) => view.notice(explain(error)),
    async ask(request, offer) {
      const tool = `${oneLine(request.tool)} in this session`;
      const options = [option("allow_once", "Allow")];
      if (offer.tool) options.push(option("allow_always", `Always allow ${tool}`));
      if (offer.rules)
        options.push(option("allow_always", `Always allow ${offer.rules} in this project`, "allow_project"));
      options.push(option("reject_once", "Reject"), option("reject_always", `Always reject ${tool}`));
      const choice = await ask(view.showCall(request, "pending"), options, request.signal);
      if (choice === "allow_always") return "allow_tool";
      if (choice === "allow_project") return "save_rules";
      if (choice === "reject_always") rejected.add(request.tool);
      return choice === undefined ? undefined : choice === "allow_once";
    },
  };
  const asking = await askAboutHosts(
    async ({ host, command, signal }) => {
      const options = [
        option("allow_always", "Allow in this session", "session"),
        option("allow_always", "Always allow in this project", "project"),
        option("reject_always", "Reject", "no"),
      ];
      const text = `The sandbox refused it to: ${command}\n${HOST_WARNING}`;
      const choice = await askAside(ask, view, { title: `Allow the host ${host}?`, text, options }, signal);
      return (["session", "project", "no"] as const).find((answer) => answer === choice);
    },
    person,
    project,
  );
  const approve: Policy = (request) => !rejected.has(request.tool) && asking.approve(request);
  return { ...asking, approve };
}

/** Asks a question that belongs to no call. The protocol has no other way than to show it as one. */
async function askAside(
  ask: Ask,
  view: EditorView,
  { title, text, options }: { title: string; text: string; options: PermissionOption[] },
  signal: AbortSignal,
): Promise<string | undefined> {
  const question = { toolCallId: randomUUID(), title, content: [codeBlock(text)] };
  view.send({ sessionUpdate: "tool_call", ...question });
  let choice: string | undefined;
  try {
    choice = await ask(question, options, signal);
    return choice;
  } finally {
    const agreed = options.some(({ optionId, kind }) => optionId === choice && kind.startsWith("allow"));
    view.send({
      sessionUpdate: "tool_call_update",
      toolCallId: question.toolCallId,
      status: agreed ? "completed" : "failed",
    });
  }
}

/** After a crash that left calls without a result, this throws unless the person agrees to go on. */
export async function confirmRecovery(ask: Ask, view: EditorView, session: Session, signal: AbortSignal) {
  const options = [option("allow_once", "Go on"), option("reject_once", "Stop")];
  const question = { title: "Go on with this session?", text: describeUnknownCalls(session), options };
  const agreed = (await askAside(ask, view, question, signal)) === "allow_once";
  if (!agreed) throw new MinoError("recovery_required", "That was not sent, and the session is as it was.");
  await session.acknowledge();
}
