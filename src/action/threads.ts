// The threads under our inline comments. Only GraphQL knows whether one is resolved.
import { context } from "@actions/github";
import type { Finding } from "mino-sdk/review";
import { hasWriteAccess } from "./github.js";
import { marker, readMarker } from "./markers.js";
import type { Conversation } from "./pull.js";
import { log, messageOf } from "./runner.js";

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

interface ThreadNode {
  id: string;
  isResolved: boolean;
  resolvedBy: { login: string } | null;
  comments: { nodes: { id: string }[] };
}
interface ThreadPage {
  repository: {
    pullRequest: {
      reviewThreads: { nodes: ThreadNode[]; pageInfo: { hasNextPage: boolean; endCursor: string } };
    };
  };
}

/** Our inline comments by finding id. Those marked fixed are left out, so a defect that returns is posted. */
export async function postedFindings(conversation: Conversation) {
  const comments = await conversation.inlineComments();
  return new Map(
    comments.flatMap((comment) => {
      const id = readMarker(comment.body, "finding")?.value;
      return id ? [[id, comment] as const] : [];
    }),
  );
}

export type Threads = Awaited<ReturnType<typeof readThreads>>;

export async function readThreads(conversation: Conversation) {
  const posted = await postedFindings(conversation);
  const nodes = posted.size > 0 ? await threadNodes(conversation) : [];
  const byComment = new Map(nodes.map((node) => [node.comments.nodes[0]?.id, node]));
  return new Map([...posted].map(([id, comment]) => [id, { comment, node: byComment.get(comment.node_id) }]));
}

async function threadNodes({ github, pull }: Conversation): Promise<ThreadNode[]> {
  const all: ThreadNode[] = [];
  for (let after: string | null = null; ; ) {
    const page: ThreadPage = await github.graphql(THREADS, { ...pull, after });
    const { nodes, pageInfo } = page.repository.pullRequest.reviewThreads;
    all.push(...nodes);
    if (!pageInfo.hasNextPage) return all;
    after = pageInfo.endCursor;
  }
}

/** Who dismissed each finding, by its id. A fork's author may resolve threads too, which dismisses nothing. */
export async function dismissals({ github }: Conversation, threads: Threads): Promise<Map<string, string>> {
  const dismissed = new Map<string, string>();
  const writers = new Map<string, boolean>();
  for (const [id, { node }] of threads) {
    const login = node?.isResolved && node.resolvedBy?.login;
    if (!login) continue;
    if (!writers.has(login)) writers.set(login, await hasWriteAccess(github, login));
    if (writers.get(login)) dismissed.set(id, login);
  }
  return dismissed;
}

export async function markFixed(
  { github }: Conversation,
  threads: Threads,
  { id, line }: Finding,
  head: string,
) {
  const thread = threads.get(id);
  // If a person resolved it and its line still stands, it stays dismissed: another run may find it again.
  if (!thread || (thread.node?.isResolved && line !== null)) return;
  const { comment, node } = thread;
  const body = `${marker("fixed", id)}\n**Fixed** in ${head}.\n${comment.body.replace(/^.*/, "")}`;
  await github.rest.pulls.updateReviewComment({ ...context.repo, comment_id: comment.id, body });
  if (!node || node.isResolved) return;
  await github.graphql(RESOLVE, { id: node.id }).catch((error) => {
    log(`A fixed finding's thread stays open. Resolving it takes "contents: write". ${messageOf(error)}`);
  });
}
