// What the model is asked about a thread, and the shape of its answer.

import * as z from "zod";
import { paragraphs, tailOf, truncateEnd, truncateMiddle } from "../../util/text.js";
import { withoutData } from "../record/markers.js";
import type { Conversation } from "./replies.js";

export const replyShape = z.object({
  reply: z.string().trim().min(1).describe("Your answer in the thread, in a few sentences of Markdown."),
  outcome: z
    .enum(["stands", "wrong", "intended"])
    .describe('What becomes of the finding. "wrong" and "intended" withdraw it for good.'),
  rule: z
    .string()
    .nullish()
    .describe(
      'With "intended": one sentence for the team\'s REVIEW.md that would prevent findings of this kind, no wider than what the reply said.',
    ),
});

const TASK = `Answer the replies that follow your last message. Their authors maintain this project.
Check what they say against the code, and run a command if that would settle it. Then submit your reply and an outcome:
- "wrong" if the discussion shows that the finding was mistaken.
- "intended" if a reply says that this behaviour is meant, or accepted. That is theirs to decide.
- "stands" in every other case: a question, a claim that the code contradicts, or a fix, which a review will check.
You cannot change the pull request, so promise no edit.`;

/** The thread takes about `bytes`. */
export function replyPrompt({ thread, messages }: Conversation, bytes: number) {
  const { path, quote: line } = thread.finding;
  const where = ` in ${JSON.stringify(path)}, at the line ${JSON.stringify(line)}`;
  const replies = messages.map(
    ({ author, body }) => `${author} wrote:\n${quote(truncateMiddle(body, bytes / 4))}`,
  );
  return paragraphs(
    `What is your answer in this thread? It is under your finding${where} (data):`,
    quote(truncateEnd(withoutData(thread.body), bytes / 2)),
    tailOf(paragraphs(...replies), bytes / 2),
    TASK,
  );
}

/** Leaves out the marker, and the breaks that Mino's escaping put into its own text. */
function quote(body: string): string {
  return body.replace(/^<!-- mino:.*\n|\u200b/g, "").replace(/^/gm, "> ");
}
