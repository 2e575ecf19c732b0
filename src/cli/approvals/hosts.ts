// Asks a person about a host that the sandbox has refused, for the chat and for an editor.
import type { ApproveHost, Policy } from "mino-sdk";
import { Semaphore } from "../../util/semaphore.js";
import { askUnlessAllowed, type Person } from "./policy.js";
import { changeRules, describeRule, readRules } from "./saved-rules.js";

export const HOST_WARNING =
  "Every later command can then send that host what it reads. The same command may run once more without a question.";

type AskAboutHost = (
  request: Parameters<ApproveHost>[0],
) => Promise<"session" | "project" | "no" | undefined>;

/** `hosts` are those that are saved for the project. `approve` lets a retry through, and asks about other calls. */
export async function askAboutHosts(ask: AskAboutHost, person: Person, project: string) {
  const answers = new Map<string, boolean>();
  const retries = new Set<unknown>();
  // Subagents that want the same host share one question.
  const questions = new Semaphore(1);

  async function decide(request: Parameters<ApproveHost>[0]): Promise<boolean> {
    const known = answers.get(request.host);
    if (known !== undefined) return known;
    const answer = await ask(request);
    if (answer) answers.set(request.host, answer !== "no");
    if (!answer || answer === "no") return false;
    retries.add(request.command);
    if (answer === "session") return true;
    const rule = { kind: "hosts", value: request.host } as const;
    const saving = changeRules(project, (all) => [...all, rule]);
    await saving.then(() => person.onSaved?.(describeRule(rule)), person.onError);
    return true;
  }

  const approveHost: ApproveHost = (request) => questions.use(request.signal, () => decide(request));
  const askAboutCall = askUnlessAllowed(person, project);
  const approve: Policy = (request) => {
    const { tool, sandboxed, input } = request;
    if (tool !== "bash" || !sandboxed || !retries.delete(input.command)) return askAboutCall(request);
    person.onAllowed?.(request);
    return true;
  };
  // A file that cannot be read is reported at the first question about a call.
  const saved = await readRules(project).catch(() => []);
  return {
    approveHost,
    approve,
    hosts: saved.flatMap(({ kind, value }) => (kind === "hosts" ? value : [])),
  };
}
