// Finds a pull request from its URL, from its number and the remote, or from the CI job.
import { readFileSync } from "node:fs";
import type { Remote } from "./remotes.js";
import {
  checkRepository,
  type Environment,
  FORGE_KINDS,
  type ForgeKind,
  type ForgeRepository,
  type ForgeServer,
  inputError,
  jobServer,
  knownServers,
} from "./servers.js";

type PullAddress = ForgeRepository & { number: number };

/** Each forge spells the path of a request's page in its own way. Gitea may live under a `root`. */
const PAGES: [ForgeKind, RegExp][] = [
  ["gitlab", /^\/(?<repo>.+?)(?:\/-)?\/merge_requests\/(?<number>\d+)(?:\/|$)/],
  ["github", /^\/(?<repo>[^/]+\/[^/]+)\/pull\/(?<number>\d+)(?:\/|$)/],
  ["gitea", /^(?<root>.*?)\/(?<repo>[^/]+\/[^/]+)\/pulls\/(?<number>\d+)(?:\/|$)/],
];

/** `request` is a URL or a number. Without it, the request is the one that the CI job runs for. */
export function locatePull(request: string | undefined, remotes: Remote[], env: Environment): PullAddress {
  const digits = request?.trim().match(/^[#!]?(\d+)$/)?.[1];
  const address =
    request === undefined ? fromJob(env) : digits ? fromRemote(+digits, remotes, env) : fromUrl(request, env);
  if (!Number.isSafeInteger(address.number) || address.number < 1)
    throw inputError("No pull request has that number. Numbers start at 1.");
  return { ...checkRepository(address), number: address.number };
}

/** An error never quotes the URL, which may hold a password. */
function fromUrl(text: string, env: Environment): PullAddress {
  const url = URL.parse(text.includes("://") ? text : `https://${text.trim()}`);
  for (const [kind, page] of PAGES) {
    const { root = "", repo, number } = url?.pathname.match(page)?.groups ?? {};
    if (!url || !repo || !/^https?:$/.test(url.protocol)) continue;
    // GitLab's groups nest, so only a setting can tell a root from a group.
    const whole = `${url.origin}${root}/${repo}`;
    const isAbove = (known: ForgeServer) => known.kind === "gitlab" && whole.startsWith(`${known.server}/`);
    const server = (kind === "gitlab" && knownServers(env).find(isAbove)?.server) || url.origin + root;
    return { kind, server, repo: whole.slice(server.length + 1), number: Number(number) };
  }
  throw inputError(
    "Name a pull request by its number, or a URL that ends in /pull/7 (GitHub), /-/merge_requests/7 (GitLab) or /pulls/7 (Gitea).",
  );
}

function fromRemote(number: number, remotes: Remote[], env: Environment): PullAddress {
  const origin = remotes.find(({ name }) => name === "origin");
  if (origin?.kind) return { kind: origin.kind, server: origin.server, repo: origin.repo, number };
  const job = origin ? undefined : jobRepository(env);
  if (job) return { ...job, number };
  throw inputError(
    origin
      ? `Cannot tell which forge ${origin.server} is. Pass the request's URL, or name the host in GH_HOST, GITLAB_HOST or GITEA_HOST.`
      : "The remote origin is missing, or is on no forge. Pass the request's URL.",
  );
}

function fromJob(env: Environment): PullAddress {
  const job = jobRepository(env);
  const number = job && (job.kind === "gitlab" ? mergeRequestOf(env) : readEvent(env).number);
  if (job && number) return { ...job, number: Number(number) };
  throw inputError(
    job?.kind === "gitlab"
      ? "This pipeline is for no merge request of this project. Give the job the rules that mino init writes."
      : "Name the pull request with --pr, or in a program with pr. Only a CI job that runs for one needs neither.",
  );
}

/** A branch's pipeline lists the branch's open requests, newest first, as "acme/shop!7,acme/shop!5". */
function mergeRequestOf(env: Environment): string | undefined {
  const open = env.CI_OPEN_MERGE_REQUESTS?.split(",").map((reference) => reference.split("!"));
  return env.CI_MERGE_REQUEST_IID || open?.find(([project]) => project === env.CI_PROJECT_PATH)?.[1];
}

function jobRepository(env: Environment): ForgeRepository | undefined {
  // In a fork's pipeline, the request belongs to another project than the job.
  const project = env.CI_MERGE_REQUEST_PROJECT_PATH || env.CI_MERGE_REQUEST_PROJECT_ID || env.CI_PROJECT_PATH;
  return FORGE_KINDS.flatMap((kind) => {
    const [server, repo] = [jobServer(kind, env), kind === "gitlab" ? project : env.GITHUB_REPOSITORY];
    return server && repo ? { kind, server, repo } : [];
  })[0];
}

/** Reads the event that started a job of GitHub, Gitea or Forgejo. `commenter` is set if that was a comment. */
export function readEvent(env: Environment): { number?: number; commenter?: string } {
  if (!env.GITHUB_EVENT_PATH) return {};
  const { pull_request, issue, comment } = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, "utf8"));
  const number = pull_request?.number ?? (issue?.pull_request ? issue.number : undefined);
  return { number, commenter: comment?.user?.login };
}
