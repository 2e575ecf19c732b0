// Every request to a host passes through here, which waits out rate limits and keeps the token at one origin.
import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../util/errors.js";
import { boundedFetch } from "../../util/http.js";
import { parseJson } from "../../util/json.js";
import { ellipsize } from "../../util/text.js";

export const MAX_ATTEMPTS = 4;
const MAX_PAGES = 500;
/** A limit that lasts longer fails the request, so that the run can still report what it has. */
const MAX_WAIT_SECONDS = 900;
const REPLY_LIMITS = {
  idleMs: 120_000,
  maxBytes: 64 * 2 ** 20,
  tooLarge: () => new RangeError("Its reply exceeds 64 MiB."),
};

interface ApiOptions {
  /** Errors call the host by this name. */
  name: string;
  /** No request goes to another origin than this URL's. */
  url: string;
  /** An error has this sentence when the host refuses the token. */
  advice: string;
  signal: AbortSignal;
  log(message: string): void;
  /** Set it where a POST is safe to send twice, as in GraphQL. */
  repeatsPosts?: boolean;
  /** Recognizes a rate limit in a reply with the status 200. */
  isLimited?(data: unknown): boolean;
}

export type Api = ReturnType<typeof connectApi>;

/** A request that got no answer has the status 500, and a rate limit always has 429. */
export class ForgeError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly headers: IncomingHttpHeaders = {},
  ) {
    super(message);
  }
}

/** Returns the HTTP status of a failed request, or 0 for any other error. */
export const statusOf = (error: unknown) => (error instanceof ForgeError ? error.status : 0);

/** With these statuses, a host or its version says that it lacks a part of the API. */
export const UNSUPPORTED = [404, 405];

/** Makes a handler for `catch` that recovers from these statuses, and passes any other failure on. */
export function onStatus<T>(statuses: number[], recover: (error: unknown) => T) {
  return (error: unknown) => (statuses.includes(statusOf(error)) ? recover(error) : Promise.reject(error));
}

/** A token that may not comment is an outcome to report. */
export const postedOrForbidden = (posting: Promise<unknown>) =>
  posting.then(
    () => "posted" as const,
    onStatus([403], () => "forbidden" as const),
  );

/**
 * Sends a JSON request, again after a rate limit or the host's failure, and throws a `ForgeError` if it is refused.
 * A POST that fails with 5xx may have been stored, so it is not repeated here: see `createOnce`.
 */
export async function requestJson(options: ApiOptions, url: URL, init: RequestInit) {
  const { name, signal, log, repeatsPosts } = options;
  if (url.origin !== new URL(options.url).origin)
    throw new ForgeError(`${name} led to ${url.origin}, where the token does not go.`, 400);
  for (let attempt = 1; ; attempt++) {
    try {
      return await requestOnce(options, url, init);
    } catch (error) {
      if (!(error instanceof ForgeError) || (error.status !== 429 && error.status < 500)) throw error;
      const seconds = secondsToWait(error, attempt);
      if (attempt === MAX_ATTEMPTS || seconds > MAX_WAIT_SECONDS) throw error;
      log(`${error.message} Waiting ${seconds} s.`);
      await sleep(seconds * 1000, undefined, { signal });
      if (error.status >= 500 && init.method === "POST" && !repeatsPosts) throw error;
    }
  }
}

/** Makes a client for GitLab's or Gitea's API. Each path is added to `url`, and `credentials` carry the token. */
export function connectApi(options: ApiOptions, credentials: Record<string, string>) {
  const headers = { "content-type": "application/json", ...credentials };

  async function send<T>(method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE", path: string, body?: object) {
    const init = { method, headers, body: JSON.stringify(body) };
    return (await requestJson(options, new URL(options.url + path), init)).data as T;
  }

  /** `path` names the size of a page, as in "/notes?per_page=100". */
  async function list<T>(path: string): Promise<T[]> {
    const url = new URL(options.url + path);
    const items: T[] = [];
    for (let page = 1; ; page++) {
      checkPage(options.name, page);
      const reply = await requestJson(options, url, { headers });
      const found = (reply.data ?? []) as T[];
      items.push(...found);
      // Some of Gitea's lists give a total and no link.
      const { link = "", "x-total-count": total } = reply.headers;
      const hasMore = link.includes('rel="next"') || items.length < Number(total);
      if (!hasMore || found.length === 0) return items;
      url.searchParams.set("page", `${page + 1}`);
    }
  }

  return { send, list, get: <T>(path: string) => send<T>("GET", path) };
}

/** A forge takes in a push in the background. This looks for the result, for 15 s at most. */
export async function lookAfterPush<T>(signal: AbortSignal, look: () => Promise<T | false>) {
  for (const seconds of [0, 1, 2, 4, 8]) {
    await sleep(seconds * 1000, undefined, { signal });
    const found = await look();
    if (found) return found;
  }
  return undefined;
}

/** Ends a list that has no end. */
export function checkPage(name: string, page: number): void {
  if (page > MAX_PAGES) throw new Error(`${name} gives a list of more than ${MAX_PAGES} pages.`);
}

async function requestOnce(options: ApiOptions, url: URL, init: RequestInit, redirects = 0) {
  const { name, signal, advice } = options;
  const { status, headers, text } = await exchange(url, { ...init, signal }).catch((error) => {
    signal.throwIfAborted();
    const message = `${name} gave no usable answer at ${url.origin}. ${messageOf(error)}`;
    throw new ForgeError(message, error instanceof RangeError ? 413 : 500);
  });
  // A repository that was renamed redirects.
  const moved = [301, 307, 308].includes(status) && URL.parse(headers.location ?? "", url.href);
  if (moved && moved.origin === url.origin && redirects < 3)
    return requestOnce(options, moved, init, redirects + 1);

  // A reply that is no JSON, such as a sign-in page, is a failure whatever its status.
  const data = parseJson(text || "null");
  const isLimited =
    status === 429 ||
    (status === 403 && ("retry-after" in headers || /rate limit/i.test(text))) ||
    options.isLimited?.(data);
  if (status < 300 && !isLimited && data !== undefined) return { data, headers };
  const hint = !isLimited && [401, 403, 404].includes(status) ? ` ${advice}` : "";
  const said = ellipsize(text.replace(/\s+/g, " "), 500);
  throw new ForgeError(`${name} answered ${status}.${hint} ${said}`, isLimited ? 429 : status, headers);
}

async function exchange(url: URL, init: RequestInit) {
  const reply = await boundedFetch(url, init, REPLY_LIMITS);
  return { status: reply.status, headers: Object.fromEntries(reply.headers), text: await reply.text() };
}

function secondsToWait({ status, headers }: ForgeError, attempt: number): number {
  const asked = Number(headers["retry-after"]);
  if (asked >= 0) return asked;
  const reset = Number(headers["x-ratelimit-reset"]);
  if (headers["x-ratelimit-remaining"] === "0" && reset >= 0)
    return Math.max(0, Math.ceil(reset - Date.now() / 1000) + 1);
  return (status === 429 ? 60 : 1) * 2 ** (attempt - 1);
}
