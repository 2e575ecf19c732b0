import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Refusal } from "./github-api.js";
import { serveGit } from "./github-server.js";
import { labState, PROJECT, routes } from "./gitlab-api.js";

export const GITLAB_TOKEN = "glpat-madeUpTokenForTests";

/**
 * A strict GitLab on loopback, closed after the test: the private project acme/web/shop, served from
 * `origin`, and its merge request 7.
 *
 * `once(route, fault)` hands the next such call to `fault(proceed)`, which may throw a `Refusal`.
 */
export async function gitlabServer(origin: string) {
  const lab = labState(origin);
  const faults = [];

  function route(method, url, body) {
    const path = url.pathname
      .replace(/^\/api\/v4/, "")
      .replace(new RegExp(`^/projects/(1|${encodeURIComponent(PROJECT)})(?=/|$)`), "/PROJECT")
      .replace(/^\/PROJECT\/merge_requests\/7\b/, "/MR");
    for (const [name, handle] of Object.entries(routes)) {
      const match = `${method} ${path}`.match(`^${name.replace(/:\w+/g, "([^/]+)")}$`);
      if (!match) continue;
      const proceed = () => {
        if (method !== "GET" && !lab.canWrite) throw new Refusal(403, "insufficient_scope");
        return handle(
          lab,
          body ?? Object.fromEntries(url.searchParams),
          ...match.slice(1).map(decodeURIComponent),
        );
      };
      const index = faults.findIndex((each) => each.name === name);
      return index === -1 ? proceed() : faults.splice(index, 1)[0].fault(proceed);
    }
    throw new Refusal(404, "404 Not Found");
  }

  async function serve(request, response) {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const input = await buffer(request);
    const reply = (status, value, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(value));
    try {
      if (lab.movedGit && url.pathname.startsWith(`/${PROJECT}`))
        return reply(301, {}, { location: lab.movedGit + request.url });
      if (!lab.canPush && request.url.endsWith("git-receive-pack")) throw new Refusal(403, "403 Forbidden");
      if (url.pathname.startsWith(`/${PROJECT}.git/`))
        return serveGit(origin, request, input, response, GITLAB_TOKEN);
      if (request.headers["private-token"] !== GITLAB_TOKEN) throw new Refusal(401, "401 Unauthorized");
      const result = route(request.method, url, input.length > 0 ? JSON.parse(input) : undefined);
      return reply(
        request.method === "POST" ? 201 : 200,
        ...(Array.isArray(result) ? page(result, url) : [result]),
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return reply(error.status, { message: error.message }, error.headers);
    }
  }

  const server = createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(lab, { url, once: (name, fault) => faults.push({ name, fault }) });
}

/** Pages are smaller than GitLab's, so that every test needs more than one. */
function page(items, url) {
  const number = Number(url.searchParams.get("page") ?? 1);
  url.searchParams.set("page", number + 1);
  const headers = number * 2 < items.length ? { link: `<${url}>; rel="next"` } : {};
  return [items.slice((number - 1) * 2, number * 2), headers];
}
