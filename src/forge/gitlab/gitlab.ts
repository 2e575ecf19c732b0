import { connectApi, onStatus } from "../api/http.js";
import type { AdapterOptions, Forge } from "../forge.js";
import { openDiscussion } from "./discussion.js";
import type { MergeRequest } from "./position.js";

/** This is the access level of the Developer role, the lowest that may push. */
const DEVELOPER = 30;
/** GitLab would apply a longer suggestion to only this many of the lines above its own. */
const MAX_LINES_ABOVE = 100;

type Project = { visibility: string; issues_access_level: string };
type Issue = { title: string; description: string | null; confidential: boolean };

const NEEDS = "GITLAB_TOKEN needs the scope api and the Developer role. CI_JOB_TOKEN cannot post.";

export function gitlabForge({ server, repo, token, signal, log }: AdapterOptions): Forge {
  const headers: Record<string, string> = token ? { "private-token": token } : {};
  const api = connectApi({ name: "GitLab", url: `${server}/api/v4`, advice: NEEDS, signal, log }, headers);
  const project = `/projects/${encodeURIComponent(repo)}`;
  const getIfThere = <T>(path: string) => api.get<T>(path).catch(onStatus([404], () => undefined));

  return {
    name: "GitLab",
    advice: {
      cannotFetch: NEEDS,
      cannotComment: `The token cannot comment. ${NEEDS}`,
      cannotPush: NEEDS,
      cannotResolve: NEEDS,
    },
    suggestionFence: ({ startLine, line }) =>
      line - startLine > MAX_LINES_ABOVE ? undefined : `suggestion:-${line - startLine}+0`,
    filesUrl: `${server}/${repo}/-/blob`,
    projectUrl: `${server}/${repo}`,
    mayHideIssues: true,

    async readIssue(number) {
      const { visibility, issues_access_level } = await api.get<Project>(project);
      // Then only members may read the issues, though others may read the review.
      if (visibility !== "private" && issues_access_level === "private") return undefined;
      const issue = await api.get<Issue>(`${project}/issues/${number}`);
      return issue.confidential ? undefined : { title: issue.title, body: issue.description };
    },

    async hasWriteAccess(login) {
      const [user] = await api.get<{ id: number }[]>(`/users?username=${encodeURIComponent(login)}`);
      const member =
        user && (await getIfThere<{ access_level: number }>(`${project}/members/all/${user.id}`));
      return (member?.access_level ?? 0) >= DEVELOPER;
    },

    async readPull(number) {
      const request = await api.get<MergeRequest>(`${project}/merge_requests/${number}`);
      const { title, description, sha, target_branch: branch, source_branch: headBranch } = request;
      const isOpen = request.state === "opened";
      const branchPath = `${project}/repository/branches/${encodeURIComponent(branch)}`;
      const tip = isOpen ? await getIfThere<{ commit: { id: string } }>(branchPath) : undefined;
      const base = tip?.commit.id ?? request.diff_refs?.start_sha;
      if (!base || !sha) throw new Error("GitLab has no diff for this merge request yet. Try again shortly.");
      const isFork = request.source_project_id !== request.target_project_id;
      return { number, title, body: description ?? "", base, head: sha, branch, headBranch, isFork, isOpen };
    },

    openDiscussion: (number) =>
      openDiscussion(api, {
        path: `${project}/merge_requests/${number}`,
        page: `${server}/${repo}/-/merge_requests/${number}`,
        signal,
      }),
  };
}
