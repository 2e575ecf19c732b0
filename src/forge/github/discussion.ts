import { messageOf } from "../../util/errors.js";
import { firstLine } from "../../util/text.js";
import { createOnce, statusOf } from "../comments.js";
import type { Discussion, LineComment, PostedComment, Thread } from "../forge.js";
import type { GitHubClient } from "./client.js";

const REPO = "/repos/{owner}/{repo}";
const PULL = `${REPO}/pulls/{pull_number}` as const;

// Only GraphQL knows whether a thread is resolved.
const THREADS = `query ($owner: String!, $repo: String!, $pull_number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $pull_number) {
      reviewThreads(first: 100, after: $after) {
        nodes { id isResolved resolvedBy { login } comments(first: 1) { nodes { id } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}`;
const RESOLVE = "mutation ($id: ID!) { resolveReviewThread(input: { threadId: $id }) { thread { id } } }";

type ThreadNode = {
  id: string;
  isResolved: boolean;
  resolvedBy: { login: string } | null;
  comments: { nodes: { id: string }[] };
};
type ThreadPage = { nodes: ThreadNode[]; pageInfo: { hasNextPage: boolean; endCursor: string } };
type ThreadsReply = { repository: { pullRequest: { reviewThreads: ThreadPage } } };
type Authored = { user?: { login: string } | null };
type RestComment = Authored & { id: number; node_id: string; body?: string; html_url: string };

export async function openDiscussion(
  github: GitHubClient,
  pull: { owner: string; repo: string; pull_number: number },
  log: (message: string) => void,
): Promise<Discussion> {
  // The REST API does not tell an installation token who it is.
  const { viewer } = await github.graphql<{ viewer: { login: string } }>("query { viewer { login } }");
  const isOurs = (item: Authored) => item.user?.login === viewer.login;
  const { pull_number, ...repo } = pull;
  const pages = { ...pull, per_page: 100 };
  const reviews = async () => (await github.paginate(`GET ${PULL}/reviews`, pages)).filter(isOurs);

  /** GitHub keeps plain comments under `issues`, and inline ones under `pulls`. */
  async function ourComments(kind: "issues" | "pulls"): Promise<PostedComment[]> {
    const path = `${REPO}/${kind}` as const;
    const all = await github.paginate<RestComment>(`GET ${path}/{pull_number}/comments`, pages);
    return all.filter(isOurs).map(({ id, node_id, body = "", html_url }) => {
      const edit = (body: string) => github.request(`PATCH ${path}/comments/${id}`, { ...repo, body });
      return { id: node_id, body, url: html_url, edit };
    });
  }

  /** With a personal token, a pending review is that person's unsent work, so it stays. */
  async function deletePendingReview(): Promise<boolean> {
    const pending = (await reviews()).find((review) => review.state === "PENDING");
    if (!pending || !viewer.login.endsWith("[bot]")) return false;
    await github.request(`DELETE ${PULL}/reviews/{review_id}`, { ...pull, review_id: pending.id });
    return true;
  }

  /** GitHub's diff can differ from git's: it leaves out large files, and all after the first 3,000. */
  async function inGitHubsDiff(comments: LineComment[]): Promise<LineComment[]> {
    const files = await github.paginate(`GET ${PULL}/files`, pages);
    const patches = new Map(files.map((file) => [file.filename, file.patch]));
    return comments.filter(({ path, line, startLine }) =>
      [...(patches.get(path) ?? "").matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)].some(
        ([, first, count = 1]) => Number(first) <= startLine && line < Number(first) + Number(count),
      ),
    );
  }

  return {
    comments: () => ourComments("issues"),
    inlineComments: () => ourComments("pulls"),
    addComment: (body) => github.request(`POST ${REPO}/issues/{pull_number}/comments`, { ...pull, body }),

    async addInlineComments({ commit, body, comments }) {
      const submit = (some: LineComment[]) => {
        const review = { ...pull, commit_id: commit, body: body(some.length), comments: some.map(anchor) };
        const isPosted = (each: { state: string; body: string }) =>
          each.state !== "PENDING" && each.body.startsWith(firstLine(review.body));
        const create = () => github.request(`POST ${PULL}/reviews`, { ...review, event: "COMMENT" });
        return createOnce(create, async () => (await reviews()).some(isPosted));
      };
      await submit(comments).catch(async (error) => {
        if (statusOf(error) !== 422) throw error;
        // GitHub refuses the whole review without naming the cause, so both known causes are removed.
        const deleted = await deletePendingReview();
        const shown = await inGitHubsDiff(comments);
        if (!deleted && shown.length === comments.length) throw error;
        if (shown.length > 0) await submit(shown);
      });
    },

    async threads() {
      const staysOpen = (error: unknown) =>
        log(`A fixed finding's thread stays open. Resolving it takes "contents: write". ${messageOf(error)}`);
      const threads = new Map<string, Thread>();
      for (let after: string | null = null; ; ) {
        const reply: ThreadsReply = await github.graphql(THREADS, { ...pull, after });
        const { nodes, pageInfo } = reply.repository.pullRequest.reviewThreads;
        for (const { id, isResolved, resolvedBy, comments } of nodes) {
          const resolve = () => github.graphql(RESOLVE, { id }).catch(staysOpen);
          threads.set(comments.nodes[0]?.id ?? "", { isResolved, resolvedBy: resolvedBy?.login, resolve });
        }
        if (!pageInfo.hasNextPage) return threads;
        after = pageInfo.endCursor;
      }
    },
  };
}

function anchor({ startLine, ...comment }: LineComment) {
  const range = startLine < comment.line && { start_line: startLine, start_side: "RIGHT" };
  return { ...comment, side: "RIGHT", ...range };
}
