import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { messageOf } from "../../util/errors.js";
import { MAX_ATTEMPTS, statusOf } from "../comments.js";

export interface GitHubOptions {
  token: string;
  repo: { owner: string; repo: string };
  urls: Record<"server" | "api" | "graphql", string>;
  fetch?: typeof fetch;
  signal: AbortSignal;
  log(message: string): void;
}

export type GitHubClient = ReturnType<typeof connect>;

/** Octokit reports a failed request in this shape. One that got no answer has no response, and the status 500. */
type FailedRequest = { response?: { headers: Record<string, string | undefined> } };

/** The client waits out rate limits, and repeats a failed request unless it may have created something. */
export function connect({ token, urls, fetch, signal, log }: GitHubOptions) {
  const github = new (Octokit.plugin(paginateRest))({
    auth: token,
    baseUrl: urls.api,
    request: { fetch, signal },
  });
  github.graphql = github.graphql.defaults({ url: urls.graphql });
  github.hook.wrap("request", async (request, options) => {
    const creates = options.method === "POST" && options.url !== urls.graphql;
    for (let attempt = 1; ; attempt++) {
      try {
        return unlessRateLimited(await request(options));
      } catch (error) {
        const isServerError = statusOf(error) >= 500;
        if (attempt === MAX_ATTEMPTS || !(isServerError || isRateLimit(error))) throw error;
        const seconds = secondsToWait(error, attempt);
        log(`GitHub answered ${statusOf(error)}. Waiting ${seconds} s.`);
        await sleep(seconds * 1000, undefined, { signal });
        if (isServerError && creates) throw error;
      }
    }
  });
  return github;
}

/** GraphQL reports its limit in an answer with the status 200. */
function unlessRateLimited<T extends { data?: { errors?: { type?: string }[] } }>(response: T): T {
  if (!response.data?.errors?.some(({ type }) => type === "RATE_LIMITED")) return response;
  throw Object.assign(new Error("GitHub's GraphQL rate limit is spent."), { status: 429, response });
}

function isRateLimit(error: unknown): boolean {
  const headers = (error as FailedRequest).response?.headers ?? {};
  const limited = "retry-after" in headers || /rate limit/i.test(messageOf(error));
  return statusOf(error) === 429 || (statusOf(error) === 403 && limited);
}

function secondsToWait(error: unknown, attempt: number): number {
  const headers = (error as FailedRequest).response?.headers ?? {};
  if (headers["retry-after"]) return Number(headers["retry-after"]);
  if (headers["x-ratelimit-remaining"] === "0") {
    return Math.max(0, Math.ceil(Number(headers["x-ratelimit-reset"]) - Date.now() / 1000) + 1);
  }
  return (isRateLimit(error) ? 60 : 1) * 2 ** (attempt - 1);
}

/** Tells whether a request failed because the token lacks a permission. */
export function isForbidden(error: unknown): boolean {
  return statusOf(error) === 403 && !isRateLimit(error);
}

/** GitHub's own messages say neither who speaks nor what to do. */
export function explainGitHubError(error: unknown): string {
  const status = (error as FailedRequest).response && statusOf(error);
  if (!status) return messageOf(error);
  const refused = status === 401 || status === 404 || isForbidden(error);
  const advice = refused
    ? 'Check that the token is valid and has "pull-requests: write".'
    : "Run the job again.";
  return `GitHub answered ${status}. ${advice} ${messageOf(error)}`;
}
