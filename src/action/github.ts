import { setTimeout as sleep } from "node:timers/promises";
import { context, getOctokit } from "@actions/github";
import { log, messageOf } from "./runner.js";

const ATTEMPTS = 4;

export type GitHub = ReturnType<typeof getOctokit>;

/** How Octokit reports a failed request. One that got no answer has the status 500. */
interface Failure {
  status?: number;
  response?: { headers: Record<string, string | undefined> };
}

export const statusOf = (error: unknown) => (error as Failure).status ?? 0;

/** A client that waits out rate limits, and repeats a failed request unless it may have created something. */
export function connect(token: string | undefined, signal: AbortSignal): GitHub {
  if (!token) throw new Error("The input github_token is empty. Leave it out to use the job's token.");
  const github = getOctokit(token);
  github.graphql = github.graphql.defaults({ url: context.graphqlUrl });
  github.hook.before("request", (options) => {
    options.request = { ...options.request, signal };
  });
  github.hook.wrap("request", async (request, options) => {
    const creates = options.method === "POST" && options.url !== context.graphqlUrl;
    for (let attempt = 1; ; attempt++) {
      try {
        return unlessRateLimited(await request(options));
      } catch (error) {
        const unwell = statusOf(error) >= 500;
        if (attempt === ATTEMPTS || !(unwell || isRateLimit(error))) throw error;
        const seconds = secondsToWait(error, attempt);
        log(`GitHub answered ${statusOf(error)}. Waiting ${seconds} s.`);
        await sleep(seconds * 1000, undefined, { signal });
        if (unwell && creates) throw error;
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
  const headers = (error as Failure).response?.headers ?? {};
  const limited = "retry-after" in headers || /rate limit/i.test(messageOf(error));
  return statusOf(error) === 429 || (statusOf(error) === 403 && limited);
}

function secondsToWait(error: unknown, attempt: number): number {
  const headers = (error as Failure).response?.headers ?? {};
  if (headers["retry-after"]) return Number(headers["retry-after"]);
  if (headers["x-ratelimit-remaining"] === "0") {
    return Math.max(0, Math.ceil(Number(headers["x-ratelimit-reset"]) - Date.now() / 1000) + 1);
  }
  return (isRateLimit(error) ? 60 : 1) * 2 ** (attempt - 1);
}

export const CANNOT_WRITE = `The token cannot comment. Give the job the permission "pull-requests: write".`;

/** Whether the token lacks the permission. */
export function isForbidden(error: unknown): boolean {
  return statusOf(error) === 403 && !isRateLimit(error);
}

/** GitHub's own messages say neither who speaks nor what to do. */
export function explain(error: unknown): string {
  const status = (error as Failure).response && statusOf(error);
  if (!status) return messageOf(error);
  const refused = status === 401 || status === 404 || isForbidden(error);
  const advice = refused
    ? 'Check that the token is valid and has "pull-requests: write".'
    : "Run the job again.";
  return `GitHub answered ${status}. ${advice} ${messageOf(error)}`;
}

/** GitHub may store what it answers with an error, so look before sending it again. */
export async function createOnce(
  create: () => Promise<unknown>,
  find: () => Promise<unknown>,
): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await create();
      return;
    } catch (error) {
      if (statusOf(error) !== 422 && statusOf(error) < 500) throw error;
      if (await find()) return;
      if (statusOf(error) === 422 || attempt === ATTEMPTS) throw error;
    }
  }
}

export async function hasWriteAccess(github: GitHub, username: string): Promise<boolean> {
  try {
    const { data } = await github.rest.repos.getCollaboratorPermissionLevel({ ...context.repo, username });
    return ["admin", "write"].includes(data.permission);
  } catch (error) {
    if (statusOf(error) === 404) return false;
    throw error;
  }
}
