// Decides what an event asks for, and whether the person who caused it may ask.
import { context } from "@actions/github";
import type { Forge, PullRequest } from "../forge/forge.js";
import { type GitHubPull, toPullRequest } from "../forge/github/github.js";
import { codeSpan } from "../forge/markdown.js";
import type { Inputs } from "./inputs.js";
import { modelKeys } from "./secrets.js";

type ActionJob =
  | { kind: "skip"; reason: string }
  | { kind: "prompt"; prompt: string; isFork: boolean }
  | { kind: "review"; pull: PullRequest; reviewAll: boolean; focus?: string }
  | { kind: "question"; pull: PullRequest; question: string; commentId: number };

export type JobOf<Kind> = Extract<ActionJob, { kind: Kind }>;

/** Only someone with write access can cause these events. Any other event may be a stranger's. */
const TRUSTED_EVENTS = [
  "push",
  "schedule",
  "workflow_dispatch",
  "repository_dispatch",
  "release",
  "merge_group",
  "create",
  "delete",
];

const skipped = (reason: string): ActionJob => ({ kind: "skip", reason });
const stranger = (login: string) => skipped(`${codeSpan(login)} has no write access to this repository.`);

/** `forge` connects on first use: a prompt on a trusted event needs no token. */
export async function chooseJob(inputs: Inputs, forge: () => Forge): Promise<ActionJob> {
  const { eventName, actor } = context;
  const payload = context.payload.pull_request as GitHubPull | undefined;
  const pull = payload && toPullRequest(payload);
  const isFork = pull?.isFork ?? false;
  if ((isFork || actor === "dependabot[bot]") && modelKeys().length === 0) {
    const command = codeSpan(`${inputs.trigger} review`);
    return skipped(
      `A fork's or Dependabot's run gets no secrets, so there is no key. A maintainer can comment ${command}.`,
    );
  }
  if (inputs.prompt) {
    const allowed = TRUSTED_EVENTS.includes(eventName) || (await forge().hasWriteAccess(actor));
    return allowed ? { kind: "prompt", prompt: inputs.prompt, isFork } : stranger(actor);
  }
  if (pull && ["pull_request", "pull_request_target"].includes(eventName))
    return { kind: "review", pull, reviewAll: false };
  if (eventName === "issue_comment") return commentJob(inputs.trigger, forge);
  throw new Error(`Mino reviews on pull_request and issue_comment. On ${eventName}, set the input prompt.`);
}

async function commentJob(trigger: string, forge: () => Forge): Promise<ActionJob> {
  const { action, issue, comment } = context.payload;
  if (action !== "created" || !issue?.pull_request || !comment)
    return skipped("This is no new comment on a pull request.");
  if (comment.user.type === "Bot") return skipped("The comment is a bot's.");
  const request = after(trigger, comment.body);
  if (!request)
    return skipped(`The comment is not ${codeSpan(trigger)} followed by \`review\` or a question.`);
  if (!(await forge().hasWriteAccess(comment.user.login))) return stranger(comment.user.login);

  const pull = await forge().readPull(issue.number);
  const focus = after("review", request.replace(/[\r\n].*/s, ""));
  if (focus === undefined) return { kind: "question", pull, question: request, commentId: comment.id };
  return { kind: "review", pull, reviewAll: true, focus };
}

/** Returns what follows `word`, in any letter case, if the text starts with it. */
function after(word: string, text: string): string | undefined {
  const start = text.trimStart();
  const gap = start.slice(word.length).match(/^[,.:!]?(\s|$)/)?.[0];
  if (gap === undefined || start.slice(0, word.length).toLowerCase() !== word.toLowerCase()) return undefined;
  return start.slice(word.length + gap.length).trim();
}
