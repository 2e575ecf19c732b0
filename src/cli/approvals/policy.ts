// What the chat and an editor have in common when they ask a person about calls.
import type { Answer, CallRequest, Policy, Session } from "mino-sdk";
import { allows, changeRules, describeRule, readRules, rulesFor } from "./saved-rules.js";

export interface Person {
  /**
   * The answer may be to allow the tool for the session, if `offer.tool`, or to save the rules that `offer.rules`
   * describes. With no answer, a new call is denied, and a deferred one stays pending.
   */
  ask(
    request: CallRequest,
    offer: { tool: boolean; rules: string },
  ): Promise<Answer | "allow_tool" | "save_rules">;
  /** Is told of a call that an earlier answer covers. */
  onAllowed?(request: CallRequest): void;
  onSaved?(rules: string): void;
  onError(error: unknown): void;
}

/** Asks about each call that no earlier answer covers. Without a project, no rule is read or saved. */
export function askUnlessAllowed(person: Person, project?: string): Policy {
  const allowedTools = new Set<string>();
  const report = (error: unknown) => void person.onError(error);
  return async (request) => {
    const repeatable = request.tool !== "bash" || request.sandboxed;
    const saved = project ? await readRules(project).catch(report) : undefined;
    // A yes to all commands, given for one that left git alone, does not cover those that write to it.
    const kind = request.writesGit ? "bash, with git" : request.tool;
    if ((repeatable && allowedTools.has(kind)) || (saved && (await allows(saved, request)))) {
      person.onAllowed?.(request);
      return true;
    }
    const known = saved?.map(describeRule);
    const added = known
      ? (await rulesFor(request)).filter((rule) => !known.includes(describeRule(rule)))
      : [];
    const rules = added.map(describeRule).join(", ");
    const answer = await person.ask(request, { tool: repeatable, rules });
    if (answer === "allow_tool") {
      if (repeatable) allowedTools.add(request.tool).add(kind);
      return repeatable;
    }
    if (answer !== "save_rules") return answer;
    if (!project || !rules) return false;
    await changeRules(project, (all) => [...all, ...added]).then(() => person.onSaved?.(rules), report);
    return true;
  };
}

/** Asks about the calls that an earlier run deferred, until one gets no answer. */
export async function askAboutPending({ pending }: Session, ask: Policy, signal: AbortSignal) {
  const answers: Record<string, Answer> = {};
  for (const call of pending) {
    const answer = await ask({ ...call, signal });
    if (answer === undefined) break;
    answers[call.id] = answer;
  }
  return answers;
}
