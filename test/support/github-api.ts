// One pull request, and what GitHub's API does with it. Anchors are judged by git's own diff.
import { git } from "./project.js";

const BOT = "github-actions[bot]";

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers = {},
  ) {
    super(message);
  }
}

function demand(condition, message, status = 422) {
  if (!condition) throw new Refusal(status, message);
}

/** `origin` is a repository with the branches `main` and `change`. */
export function hubState(origin: string) {
  let lastId = 1000;
  const hub = {
    origin,
    login: BOT,
    /** What the token may do. */
    can: { write: true, resolve: true },
    permissions: { maintainer: "write", owner: "admin", stranger: "read" },
    pull: { title: "A change", body: null, base: "main", fork: false, state: "open", laggingBase: undefined },
    /** Files that GitHub finds too large to show. */
    withoutPatch: [],
    issues: {},
    comments: [],
    reviews: [],
    inline: [],
    statuses: [],
    add(list, fields, login = hub.login) {
      const id = ++lastId;
      const item = {
        id,
        node_id: `node${id}`,
        html_url: `http://127.0.0.1:9/c/${id}`,
        user: { login, type: login.endsWith("[bot]") ? "Bot" : "User" },
        ...fields,
      };
      list.push(item);
      return item;
    },
    pullData() {
      const [base, head] = git(origin, "rev-parse", hub.pull.base, "change").split("\n");
      const { title, body, fork, state, laggingBase } = hub.pull;
      return {
        number: 7,
        state,
        title,
        body,
        base: { ref: hub.pull.base, sha: laggingBase ?? base, repo: { full_name: "acme/shop" } },
        head: { ref: "change", sha: head, repo: { full_name: fork ? "stranger/shop" : "acme/shop" } },
      };
    },
  };
  return hub;
}

function changedFiles(hub, head) {
  const diff = (...args) => git(hub.origin, "diff", "--find-renames", `${hub.pull.base}...${head}`, ...args);
  const names = diff("--name-only", "-z").split("\0");
  const sections = diff()
    .split(/^diff --git /m)
    .slice(1);
  return sections.slice(0, 3000).map((section, index) => {
    const shown = section.includes("\n@@") && !hub.withoutPatch.includes(names[index]);
    return { filename: names[index], patch: shown ? section.slice(section.indexOf("\n@@") + 1) : undefined };
  });
}

/** Each hunk as a map from a line's number in the head to its text. */
function hunksOf(patch = "") {
  const hunks = [];
  let number = 0;
  for (const line of patch.split("\n")) {
    if (line.startsWith("@@")) {
      number = Number(line.match(/\+(\d+)/)[1]);
      hunks.push(new Map());
    } else if (/^[ +]/.test(line)) hunks.at(-1).set(number++, line.slice(1));
  }
  return hunks;
}

/** The text of the line that a comment sits on. */
function anchoredText(files, { path, line, side, start_line, start_side }) {
  const file = files.find(({ filename }) => filename === path);
  demand(file, "Path could not be resolved");
  demand(side === "RIGHT" && (start_line === undefined || start_side === "RIGHT"), "Side is invalid");
  demand(start_line === undefined || start_line < line, "Start line must precede the end line");
  const hunk = hunksOf(file.patch).find((lines) => lines.has(line) && lines.has(start_line ?? line));
  demand(hunk, "Line could not be resolved");
  return hunk.get(line);
}

function checked(body) {
  demand(body?.trim(), "Body cannot be blank");
  demand(Buffer.byteLength(body) <= 65_536, "Body is too long (maximum is 65536 characters)");
  return body;
}

function edit(list, id, { body }) {
  const item = list.find((each) => each.id === id);
  demand(item, "Not Found", 404);
  return Object.assign(item, { body: checked(body) });
}

const isPending = (hub) => (review) => review.state === "PENDING" && review.user.login === hub.login;

/** By the operation ids of GitHub's description. */
export const rest = {
  "pulls/get": (hub) => hub.pullData(),
  "git/get-ref"(hub, { ref }) {
    const sha = git(hub.origin, "for-each-ref", "--format=%(objectname)", `refs/${ref}`);
    demand(sha, "Not Found", 404);
    return { ref: `refs/${ref}`, object: { type: "commit", sha } };
  },
  "pulls/create-reply-for-review-comment"(hub, { comment_id }, { body }) {
    const parent = hub.inline.find(({ id }) => id === comment_id);
    demand(parent, "Not Found", 404);
    demand(!parent.in_reply_to_id, "Replies to replies are not supported");
    return hub.add(hub.inline, { body: checked(body), in_reply_to_id: comment_id });
  },
  "pulls/list-files": (hub) => changedFiles(hub, "change"),
  "pulls/list-reviews": (hub) => hub.reviews,
  "pulls/list-review-comments": (hub) => hub.inline,
  "pulls/update-review-comment": (hub, { comment_id }, body) => edit(hub.inline, comment_id, body),
  "pulls/create-review"(hub, _, { commit_id = "change", event, body, comments = [] }) {
    demand(!hub.reviews.some(isPending(hub)), "User can only have one pending review per pull request");
    demand(event !== "APPROVE", "GitHub Actions is not permitted to approve pull requests.");
    const files = changedFiles(hub, commit_id);
    const placed = comments.map((each) => ({
      ...each,
      body: checked(each.body),
      text: anchoredText(files, each),
    }));
    const review = hub.add(hub.reviews, {
      commit_id,
      body: checked(body),
      state: event ? "COMMENTED" : "PENDING",
    });
    for (const comment of placed)
      hub.add(hub.inline, {
        ...comment,
        commit_id,
        original_commit_id: commit_id,
        original_line: comment.line,
        resolvedBy: null,
      });
    return review;
  },
  "pulls/delete-pending-review"(hub, { review_id }) {
    const index = hub.reviews.findIndex((review) => review.id === review_id && isPending(hub)(review));
    demand(index !== -1, "Can not delete a non-pending pull request review");
    return hub.reviews.splice(index, 1)[0];
  },
  "issues/get"(hub, { issue_number }) {
    demand(hub.issues[issue_number], "Not Found", 404);
    return { repository_url: "http://127.0.0.1/repos/acme/shop", ...hub.issues[issue_number] };
  },
  "issues/list-comments": (hub) => hub.comments,
  "issues/create-comment": (hub, _, { body }) => hub.add(hub.comments, { body: checked(body) }),
  "issues/update-comment": (hub, { comment_id }, body) => edit(hub.comments, comment_id, body),
  "repos/create-commit-status"(hub, { sha }, status) {
    demand(status.description.length <= 140, "description is too long (maximum is 140 characters)");
    return hub.add(hub.statuses, { sha, ...status });
  },
  "repos/get-collaborator-permission-level"(hub, { username }) {
    demand(hub.permissions[username], `${username} is not a user`, 404);
    return { permission: hub.permissions[username] };
  },
};

/** Knows the queries by their fields. It checks nothing against GitHub's GraphQL schema. */
export function graphql(hub, { query, variables }) {
  if (query.includes("viewer")) return { data: { viewer: { login: hub.login } } };
  if (query.includes("resolveReviewThread")) {
    if (!hub.can.resolve)
      return { errors: [{ type: "FORBIDDEN", message: "Resource not accessible by integration" }] };
    hub.inline.find(({ id }) => `thread${id}` === variables.id).resolvedBy = { login: hub.login };
    return { data: { resolveReviewThread: { thread: { id: variables.id } } } };
  }
  const start = Number(variables.after ?? 0);
  const firsts = hub.inline.filter(({ in_reply_to_id }) => !in_reply_to_id);
  const nodes = firsts.slice(start, start + 100).map(({ id, node_id, resolvedBy = null }) => {
    return {
      id: `thread${id}`,
      isResolved: resolvedBy !== null,
      resolvedBy,
      comments: { nodes: [{ id: node_id }] },
    };
  });
  const pageInfo = { hasNextPage: start + 100 < firsts.length, endCursor: String(start + 100) };
  return { data: { repository: { pullRequest: { reviewThreads: { nodes, pageInfo } } } } };
}
