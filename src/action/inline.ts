// Posts findings as one review with a comment on each.
import { randomUUID } from "node:crypto";
import type { Finding } from "mino-sdk/review";
import { createOnce, isForbidden, statusOf } from "./github.js";
import { marker } from "./markers.js";
import type { Conversation } from "./pull.js";
import { inlineComment, plural, type Reviewed } from "./report.js";
import { messageOf, warn } from "./runner.js";

export type Anchored = Finding & { inDiff: true };
type Target = Pick<Reviewed, "head" | "branch">;

/** Only a missing permission throws. Whatever else keeps a finding from its line leaves it to the summary. */
export async function postInline(
  conversation: Conversation,
  target: Target,
  findings: Anchored[],
): Promise<void> {
  try {
    await submit(conversation, target, findings).catch(async (error) => {
      if (statusOf(error) !== 422) throw error;
      // GitHub refuses the whole review without naming the cause, so remove both of the known ones.
      const deleted = await deletePendingReview(conversation);
      const shown = await inGitHubsDiff(conversation, findings);
      if (!deleted && shown.length === findings.length) throw error;
      await submit(conversation, target, shown);
    });
  } catch (error) {
    if (isForbidden(error)) throw error;
    warn(`GitHub refused the inline comments, so the findings go into the summary. ${messageOf(error)}`);
  }
}

async function submit(
  conversation: Conversation,
  { head, branch }: Target,
  findings: Anchored[],
): Promise<void> {
  if (findings.length === 0) return;
  const start = marker("review", randomUUID());
  const review = {
    ...conversation.pull,
    commit_id: head,
    event: "COMMENT" as const,
    body: `${start}\nMino has ${plural(findings.length, "new finding")} in ${head}.`,
    comments: findings.map((finding) => ({ ...anchor(finding), body: inlineComment(finding, branch) })),
  };
  await createOnce(
    () => conversation.github.rest.pulls.createReview(review),
    async () =>
      (await conversation.reviews()).some((each) => each.state !== "PENDING" && each.body.startsWith(start)),
  );
}

function anchor({ path, line, startLine = line }: Anchored) {
  return {
    path,
    line,
    side: "RIGHT",
    ...(startLine < line && { start_line: startLine, start_side: "RIGHT" }),
  };
}

/** With a personal token, a pending review is that person's unsent work, and stays. */
async function deletePendingReview({ github, pull, login, reviews }: Conversation): Promise<boolean> {
  const pending = (await reviews()).find((review) => review.state === "PENDING");
  if (!pending || !login.endsWith("[bot]")) return false;
  await github.rest.pulls.deletePendingReview({ ...pull, review_id: pending.id });
  return true;
}

/** GitHub's diff can differ from git's: it leaves out large files, and all after the first 3,000. */
async function inGitHubsDiff({ github, pull }: Conversation, findings: Anchored[]): Promise<Anchored[]> {
  const files = await github.paginate(github.rest.pulls.listFiles, { ...pull, per_page: 100 });
  const patches = new Map(files.map((file) => [file.filename, file.patch]));
  return findings.filter(({ path, line, startLine = line }) => {
    const hunks = [...(patches.get(path) ?? "").matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)];
    return hunks.some(
      ([, first, count = 1]) => Number(first) <= startLine && line < Number(first) + Number(count),
    );
  });
}
