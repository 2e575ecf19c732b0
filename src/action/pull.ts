import { context } from "@actions/github";
import { createOnce, type GitHub } from "./github.js";

/** The part of GitHub's pull request that both an event and the API give. */
export interface PullData {
  number: number;
  title: string;
  body?: string | null;
  base: { ref: string; sha: string; repo: { full_name: string } };
  /** `repo` is null when the fork has been deleted. */
  head: { sha: string; repo: { full_name: string } | null };
}

export const isFork = (pull: PullData) => pull.head.repo?.full_name !== pull.base.repo.full_name;

export async function readPull(github: GitHub, number: number): Promise<PullData> {
  return (await github.rest.pulls.get({ ...context.repo, pull_number: number })).data;
}

export type Conversation = Awaited<ReturnType<typeof openConversation>>;

/** A pull request's comments and reviews. It lists only our own, so no one else's marker is ever read. */
export async function openConversation(github: GitHub, number: number) {
  // The REST API does not tell an installation token who it is.
  const { viewer } = await github.graphql<{ viewer: { login: string } }>("query { viewer { login } }");
  const isOurs = (item: { user?: { login: string } | null }) => item.user?.login === viewer.login;
  const { issues, pulls } = github.rest;
  const issue = { ...context.repo, issue_number: number };
  const pull = { ...context.repo, pull_number: number };

  async function findComment(start: string) {
    const comments = await github.paginate(issues.listComments, { ...issue, per_page: 100 });
    return comments.find((comment) => isOurs(comment) && comment.body?.startsWith(start));
  }

  return {
    github,
    pull,
    login: viewer.login,
    findComment,
    reviews: async () =>
      (await github.paginate(pulls.listReviews, { ...pull, per_page: 100 })).filter(isOurs),
    inlineComments: async () =>
      (await github.paginate(pulls.listReviewComments, { ...pull, per_page: 100 })).filter(isOurs),

    /** Rewrites our comment that begins with `start`, or adds it. */
    async putComment(start: string, body: string): Promise<void> {
      const existing = await findComment(start);
      if (existing) await issues.updateComment({ ...context.repo, comment_id: existing.id, body });
      else
        await createOnce(
          () => issues.createComment({ ...issue, body }),
          () => findComment(start),
        );
    },
  };
}
