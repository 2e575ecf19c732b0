import { statusOf } from "../comments.js";
import type { Forge, PullRequest } from "../forge.js";
import { connect, type GitHubOptions, isForbidden } from "./client.js";
import { openDiscussion } from "./discussion.js";

/** Both an event and the API give these fields. `head.repo` is null when the fork has been deleted. */
export interface GitHubPull {
  number: number;
  title: string;
  body?: string | null;
  base: { ref: string; sha: string; repo: { full_name: string } };
  head: { sha: string; repo: { full_name: string } | null };
}

export function toPullRequest({ number, title, body, base, head }: GitHubPull): PullRequest {
  const isFork = head.repo?.full_name !== base.repo.full_name;
  return { number, title, body: body ?? "", base: base.sha, head: head.sha, branch: base.ref, isFork };
}

/** Encodes the token as git sends it, and as actions/checkout stores it. */
export const basicCredentials = (token: string) => Buffer.from(`x-access-token:${token}`).toString("base64");

export function githubForge(options: GitHubOptions): Forge {
  const { token, repo, urls, log } = options;
  const github = connect(options);
  return {
    name: "GitHub",
    // To git, both spellings are one key. The empty value drops a stored header, as GitHub refuses two.
    gitConfig: {
      [`http.${urls.server}/.extraheader`]: "",
      [`http.${urls.server}/.extraHeader`]: `Authorization: basic ${basicCredentials(token)}`,
    },
    advice: {
      cannotFetch: 'Does the token have "contents: read"?',
      cannotComment: 'The token cannot comment. Give the job the permission "pull-requests: write".',
    },
    isForbidden,
    lineUrl(commit, path, line) {
      const encoded = path.split("/").map(encodeURIComponent).join("/");
      return `${urls.server}/${repo.owner}/${repo.repo}/blob/${commit}/${encoded}#L${line}`;
    },
    hasWriteAccess: (username) =>
      github
        .request("GET /repos/{owner}/{repo}/collaborators/{username}/permission", { ...repo, username })
        .then(
          ({ data }) => ["admin", "write"].includes(data.permission),
          (error) => (statusOf(error) === 404 ? false : Promise.reject(error)),
        ),
    async readPull(pull_number) {
      const { data } = await github.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", {
        ...repo,
        pull_number,
      });
      return toPullRequest(data);
    },
    openDiscussion: (pull_number) => openDiscussion(github, { ...repo, pull_number }, log),
  };
}
