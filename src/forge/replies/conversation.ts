// Answers the replies under findings, and withdraws a finding that they show to be wrong or intended.

import { ask } from "../../review/ask.js";
import type { Usage } from "../../sdk/index.js";
import { escapeParagraphs } from "../../util/bounded-markdown.js";
import { messageOf } from "../../util/errors.js";
import { codeBlock } from "../../util/inert-markdown.js";
import { ellipsize, paragraphs } from "../../util/text.js";
import { createOnce, findComment, replyOrComment } from "../api/comments.js";
import { postedOrForbidden } from "../api/http.js";
import { fetchChange, visibleText } from "../fetch.js";
import type { Discussion, PullRun } from "../forge.js";
import { marker } from "../record/markers.js";
import { readRecord } from "../record/record.js";
import { SUMMARY_START } from "../record/state.js";
import { closeThread } from "../record/threads.js";
import { withWithdrawn } from "../reviewing/summary.js";
import { type Conversation, readAnswers, waitingConversations } from "./replies.js";
import { replyPrompt, replyShape } from "./reply-prompt.js";

/** A run answers this many threads at most, and the next run goes on. */
const MAX_ANSWERS = 10;
const ANSWER_BYTES = 20_000;
const RULE_LENGTH = 500;
const THREAD_BYTES = 32_000;

const WITHDRAWALS = {
  wrong: "**Withdrawn:** the finding was wrong.",
  intended: "**Withdrawn:** this is intended.",
};

export interface ThreadAnswer extends Conversation {
  text: string;
  /** If the answer withdraws the finding, this sentence says why. */
  withdrawal?: string;
  /** A line for REVIEW.md that would have prevented a finding which is withdrawn as intended. */
  rule?: string;
  usage: Usage;
}

/** Has the model answer each thread. It posts nothing. */
export async function draftAnswers(run: PullRun, conversations: Conversation[]) {
  const answers: ThreadAnswer[] = [];
  const failures: unknown[] = [];
  const { model } = run.options;
  // At a byte for each token of a small context, the thread takes about a third of it.
  const bytes = Math.min(THREAD_BYTES, (typeof model === "object" && model.contextWindow) || THREAD_BYTES);
  for (const conversation of conversations.slice(0, MAX_ANSWERS)) {
    const { kind } = conversation.thread;
    try {
      const options = { ...(await fetchChange(run)), output: replyShape };
      const { output, usage } = await ask(run.redact(replyPrompt(conversation, bytes)), options);
      const withdrawal =
        kind === "finding" && output.outcome !== "stands" ? WITHDRAWALS[output.outcome] : undefined;
      const rule = withdrawal && output.outcome === "intended" ? run.redact(output.rule ?? "") : undefined;
      answers.push({ ...conversation, text: run.redact(output.reply), withdrawal, rule, usage });
    } catch (error) {
      run.options.signal.throwIfAborted();
      failures.push(error);
    }
  }
  return { answers, failures };
}

export function warnUnanswered({ warn }: PullRun, error: unknown): void {
  warn(`A reply stays unanswered until the next run. ${messageOf(error)}`);
}

function offerOf(rule = ""): string {
  const line = ellipsize(
    visibleText(rule)
      .replace(/\s+/g, " ")
      .replace(/^[-*] /, ""),
    RULE_LENGTH,
  );
  return line && `To prevent the next such finding, add this to \`REVIEW.md\`:\n\n${codeBlock(`- ${line}`)}`;
}

/** Posts the answer, unless another run has answered meanwhile. */
export async function postAnswer(run: PullRun, discussion: Discussion, answer: ThreadAnswer): Promise<void> {
  const { thread, lastId, withdrawal } = answer;
  const isAnswered = async () => {
    const replies = (await discussion.threads()).find(({ id }) => id === thread.id)?.replies ?? [];
    return (await readAnswers(discussion, replies)).has(lastId);
  };
  if (await isAnswered()) return;
  // The answer comes last, so that a withdrawal which fails is tried again.
  if (withdrawal) await closeThread(run, thread, "withdrawn", withdrawal);

  const start = marker("reply", lastId);
  const footer = `<sub>Mino, at ${run.pull.head}.</sub>`;
  const text = paragraphs(
    escapeParagraphs(answer.text, ANSWER_BYTES),
    withdrawal,
    offerOf(answer.rule),
    footer,
  );
  await createOnce(() => replyOrComment(discussion, thread, start, text), isAnswered);
}

/**
 * Answers replies in a run that reviews nothing: with `replyId` only the thread where that reply waits, and
 * otherwise all. Nothing is posted before `post`.
 */
export async function answerReplies(run: PullRun, replyId?: string) {
  const discussion = await run.forge.openDiscussion(run.pull.number);
  const { threads } = await readRecord(discussion);
  const conversations = (await waitingConversations(run, discussion, threads)).filter(({ waiting }) =>
    waiting.some(({ id }) => id === (replyId ?? id)),
  );
  const { answers, failures } = await draftAnswers(run, conversations);

  async function postAll() {
    for (const answer of answers) {
      await postAnswer(run, discussion, answer);
      const summary = answer.withdrawal && (await findComment(discussion, SUMMARY_START));
      if (summary) await summary.edit(withWithdrawn(summary.body, answer.thread));
    }
  }
  return { answers, failures, post: () => postedOrForbidden(postAll()) };
}
