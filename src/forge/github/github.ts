import { onStatus } from "../api/http.js";
import type { AdapterOptions, Forge } from "../forge.js";
import { connect } from "./client.js";
import { openDiscussion } from "./discussion.js";

const REPO = "/repos/{owner}/{repo}";

export function githubForge(options: AdapterOptions): Forge {
  const github = connect(options);
  const { request, repository } = github;
  const tipOf = async (branch: string) =>
    (await request(`GET ${REPO}/git/ref/{ref}`, { ...repository, ref: `heads/${branch}` })).data.object.sha;

  return {
    name: "GitHub",
    advice: {
      cannotFetch: 'The token needs "contents: read".',
      cannotComment:
        'The token cannot comment. It needs "pull-requests: write", which a fork\'s pull_request run never has.',
      cannotPush: 'The token needs "contents: write".',
      cannotResolve: 'To resolve threads, the token needs "contents: write".',
    },
    suggestionFence: () => "suggestion",
    filesUrl: `${options.server}/${options.repo}/blob`,
    projectUrl: `${options.server}/${options.repo}`,

    async readIssue(issue_number) {
      const { data } = await request(`GET ${REPO}/issues/{issue_number}`, { ...repository, issue_number });
      // GitHub redirects to an issue that was transferred, even to a private repository that the token can read.
      return data.repository_url.toLowerCase().endsWith(`/repos/${options.repo.toLowerCase()}`)
        ? data
        : undefined;
    },

    hasWriteAccess: (username) =>
      request(`GET ${REPO}/collaborators/{username}/permission`, { ...repository, username })
        .then(({ data }) => ["admin", "write"].includes(data.permission))
        .catch(onStatus([404], () => false)),

    async readPull(number) {
      const pull = await request(`GET ${REPO}/pulls/{pull_number}`, { ...repository, pull_number: number });
      const { title, body, state, base, head } = pull.data;
      // `head.repo` is null when the fork has been deleted.
      const isFork = head.repo?.full_name !== base.repo.full_name;
      const isOpen = state !== "closed";
      // The request's own `base.sha` can lag behind its branch.
      const commits = { base: isOpen ? await tipOf(base.ref) : base.sha, head: head.sha };
      return {
        number,
        title,
        body: body ?? "",
        ...commits,
        branch: base.ref,
        headBranch: head.ref,
        isFork,
        isOpen,
      };
    },

    setResult(sha, { passed, description }) {
      const status = { context: "Mino", state: passed ? "success" : "failure", description } as const;
      return request(`POST ${REPO}/statuses/{sha}`, { ...repository, sha, ...status });
    },

    openDiscussion: (number) => openDiscussion(github, number),
  };
}
