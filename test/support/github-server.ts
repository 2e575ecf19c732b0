import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { graphql, hubState, Refusal, rest } from "./github-api.js";
import { operations } from "./github-openapi.js";

export const TOKEN = "ghs_madeUpTokenForTests";
export const CREDENTIALS = Buffer.from(`x-access-token:${TOKEN}`).toString("base64");

/** The headers of an hourly limit that is spent, and has reset by now. */
export const SPENT = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1" };

const OPERATIONS = operations(Object.keys(rest));

/**
 * A strict GitHub on loopback, closed after the test: the private repository acme/shop, served from
 * `origin`, and its pull request 7. The API is under /api, and GraphQL at a URL that follows from no other.
 *
 * `requests` holds the id of each operation called. `malformed` holds what GitHub's description forbids.
 * `once(id, fault)` hands the next such call to `fault(proceed)`, which may throw a `Refusal`.
 */
export async function githubServer(origin: string) {
  const hub = hubState(origin);
  const [requests, malformed, faults] = [[], [], []];

  function call(id, proceed) {
    requests.push(id);
    const index = faults.findIndex((each) => each.id === id);
    return index === -1 ? proceed() : faults.splice(index, 1)[0].fault(proceed);
  }

  function route(method, url, body) {
    const path = url.pathname.replace(/^\/api/, "");
    const operation = OPERATIONS.find((each) => each.method === method && each.pattern.test(path));
    const parts = Object.entries(path.match(operation?.pattern)?.groups ?? {});
    const params = Object.fromEntries([
      ...parts.map(([name, value]) => [name, decodeURIComponent(value)]),
      ...url.searchParams,
    ]);
    const fault = operation ? operation.fault(params, body) : "no such operation";
    if (fault) {
      malformed.push(`${method} ${path}: ${fault}`);
      throw new Refusal(422, fault);
    }
    const {
      owner,
      repo,
      pull_number = 7,
      issue_number = 7,
    } = operation.id === "issues/get" ? { ...params, issue_number: 7 } : params;
    if (`${owner}/${repo}#${pull_number}#${issue_number}` !== "acme/shop#7#7")
      throw new Refusal(404, "Not Found");
    return call(operation.id, () => {
      if (method !== "GET" && !hub.can.write)
        throw new Refusal(403, "Resource not accessible by integration");
      return rest[operation.id](hub, params, body);
    });
  }

  async function serve(request, response) {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const input = await buffer(request);
    const reply = (status, value, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(value));
    try {
      if (url.pathname.startsWith("/acme/shop/")) return serveGit(origin, request, input, response);
      if (request.headers.authorization !== `token ${TOKEN}`) throw new Refusal(401, "Bad credentials");
      const body = input.length > 0 ? JSON.parse(input) : undefined;
      if (url.pathname === "/graph") {
        const answer = call("graphql", () => graphql(hub, body));
        return reply(200, answer, answer.errors?.[0].type.startsWith("RATE_LIMIT") ? SPENT : {});
      }
      const result = route(request.method, url, body);
      return reply(200, ...(Array.isArray(result) ? page(result, url) : [result]));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return error.status
        ? reply(error.status, { message: error.message }, error.headers)
        : response.destroy();
    }
  }

  const server = createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { GITHUB_SERVER_URL: url, GITHUB_API_URL: `${url}/api`, GITHUB_GRAPHQL_URL: `${url}/graph` };
  return Object.assign(hub, {
    url,
    env,
    requests,
    malformed,
    once: (id, fault) => faults.push({ id, fault }),
  });
}

function page(items, url) {
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const number = Number(url.searchParams.get("page") ?? 1);
  url.searchParams.set("page", number + 1);
  const headers = number * size < items.length ? { link: `<${url}>; rel="next"` } : {};
  return [items.slice((number - 1) * size, number * size), headers];
}

/** Git's smart HTTP, in protocol 2. A push updates the files of the branch that `origin` has checked out. */
export function serveGit(origin, { url, method, headers, headersDistinct }, input, response, token = TOKEN) {
  if (headersDistinct.authorization?.length > 1) throw new Refusal(400, 'Duplicate header: "Authorization"');
  if (headers.authorization?.replace(/^basic /i, "") !== btoa(`x-access-token:${token}`))
    throw new Refusal(404, "Repository not found");
  const advertise = method === "GET";
  const service = url.endsWith("git-receive-pack") ? "receive-pack" : "upload-pack";
  const settings = ["-c", "uploadpack.allowFilter=true", "-c", "receive.denyCurrentBranch=updateInstead"];
  const args = [...settings, service, "--stateless-rpc", origin];
  // For an unknown commit, git fails and prints the error that the client shows.
  const { stdout } = spawnSync("git", advertise ? [...args, "--advertise-refs"] : args, {
    input: advertise ? undefined : headers["content-encoding"] === "gzip" ? gunzipSync(input) : input,
    env: { ...process.env, GIT_PROTOCOL: "version=2" },
    maxBuffer: 2 ** 28,
  });
  const type = `application/x-git-${service}-${advertise ? "advertisement" : "result"}`;
  // Pushing has no protocol 2, and the older one starts with this line.
  const start = advertise && service === "receive-pack" ? "001f# service=git-receive-pack\n0000" : "";
  response.writeHead(200, { "content-type": type }).end(Buffer.concat([Buffer.from(start), stdout]));
}
