// Gitea and Forgejo share this API. Where they or their versions differ, a request's status tells.
import { connectApi } from "../api/http.js";
import type { AdapterOptions, Forge } from "../forge.js";
import { readWriteAccess } from "./access.js";
import { openDiscussion } from "./discussion.js";

type Side = { ref: string; sha: string; repo_id: number };
type GiteaPull = Record<"title" | "body" | "state" | "merge_base", string> & { base: Side; head: Side };

const NEEDS = "GITEA_TOKEN needs the scopes write:repository, write:issue, read:user and read:organization.";
const UNKNOWN_ACCESS = "If they may, use the token of someone in their team, or of the repository's admin.";

export function giteaForge({ server, repo, token, signal, log }: AdapterOptions): Forge {
  const headers: Record<string, string> = token ? { authorization: `token ${token}` } : {};
  const api = connectApi({ name: "Gitea", url: `${server}/api/v1`, advice: NEEDS, signal, log }, headers);
  const repository = `/repos/${repo}`;
  const access = new Map<string, boolean | undefined>();

  return {
    name: "Gitea",
    advice: { cannotFetch: NEEDS, cannotComment: `The token cannot comment. ${NEEDS}`, cannotPush: NEEDS },
    filesUrl: `${server}/${repo}/src/commit`,
    projectUrl: `${server}/${repo}`,
    mayHideIssues: true,

    readIssue: (number) => api.get<{ title: string; body: string }>(`${repository}/issues/${number}`),

    async hasWriteAccess(login) {
      if (!access.has(login)) {
        access.set(login, await readWriteAccess(api, repository, login));
        if (access.get(login) === undefined)
          log(`Gitea does not show this token that ${login} may write. ${UNKNOWN_ACCESS}`);
      }
      return access.get(login) === true;
    },

    async readPull(number) {
      const { title, body, state, merge_base, base, head } = await api.get<GiteaPull>(
        `${repository}/pulls/${number}`,
      );
      const isOpen = state === "open";
      // Any reader can push to refs/for/BRANCH, which opens a request with neither a fork nor a branch.
      const isFork = head.repo_id !== base.repo_id || head.ref.startsWith("refs/pull/");
      const commits = { base: isOpen ? base.sha : merge_base, head: head.sha };
      return { number, title, body, ...commits, branch: base.ref, headBranch: head.ref, isFork, isOpen };
    },

    openDiscussion: (number) => openDiscussion(api, repository, number),
  };
}
