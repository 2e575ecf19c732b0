// What an event asks for, and whether whoever caused it may ask.
import { context } from "@actions/github";
import { type GitHub, hasWriteAccess } from "./github.js";
import type { Inputs } from "./inputs.js";
import { codeSpan } from "./markdown.js";
import { isFork, type PullData, readPull } from "./pull.js";
import { modelKeys } from "./secrets.js";

type Job =
  | { kind: "skip"; reason: string }
  | { kind: "prompt"; prompt: string; fork: boolean }
  | { kind: "review"; pull: PullData; full: boolean; focus?: string }
  | { kind: "question"; pull: PullData; question: string; commentId: number };

export type JobOf<Kind> = Extract<Job, { kind: Kind }>;

/** Events that only someone with write access can cause. Any other, future ones too, may be a stranger's. */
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

const skipped = (reason: string): Job => ({ kind: "skip", reason });
const stranger = (login: string) => skipped(`${codeSpan(login)} has no write access to this repository.`);

/** `github` connects on first use: a prompt on a trusted event needs no token. */
export async function chooseJob(inputs: Inputs, github: () => GitHub): Promise<Job> {
  const { eventName, actor } = context;
  const pull = context.payload.pull_request as PullData | undefined;
  const fork = pull !== undefined && isFork(pull);
  if ((fork || actor === "dependabot[bot]") && modelKeys().length === 0) {
    const command = codeSpan(`${inputs.trigger} review`);
    return skipped(
      `A fork's or Dependabot's run gets no secrets, so there is no key. A maintainer can comment ${command}.`,
    );
  }
  if (inputs.prompt) {
    const allowed = TRUSTED_EVENTS.includes(eventName) || (await hasWriteAccess(github(), actor));
    return allowed ? { kind: "prompt", prompt: inputs.prompt, fork } : stranger(actor);
  }
  if (pull && ["pull_request", "pull_request_target"].includes(eventName))
    return { kind: "review", pull, full: false };
  if (eventName === "issue_comment") return commentJob(inputs.trigger, github);
  throw new Error(`Mino reviews on pull_request and issue_comment. On ${eventName}, set the input prompt.`);
}

async function commentJob(trigger: string, github: () => GitHub): Promise<Job> {
  const { action, issue, comment } = context.payload;
  if (action !== "created" || !issue?.pull_request || !comment)
    return skipped("This is no new comment on a pull request.");
  if (comment.user.type === "Bot") return skipped("The comment is a bot's.");
  const request = after(trigger, comment.body);
  if (!request)
    return skipped(`The comment is not ${codeSpan(trigger)} followed by \`review\` or a question.`);
  if (!(await hasWriteAccess(github(), comment.user.login))) return stranger(comment.user.login);

  const pull = await readPull(github(), issue.number);
  const focus = after("review", request.replace(/[\r\n].*/s, ""));
  if (focus === undefined) return { kind: "question", pull, question: request, commentId: comment.id };
  return { kind: "review", pull, full: true, focus };
}

/** What follows `word`, in any letter case, if the text starts with it. */
function after(word: string, text: string): string | undefined {
  const start = text.trimStart();
  const gap = start.slice(word.length).match(/^[,.:!]?(\s|$)/)?.[0];
  if (gap === undefined || start.slice(0, word.length).toLowerCase() !== word.toLowerCase()) return undefined;
  return start.slice(word.length + gap.length).trim();
}
