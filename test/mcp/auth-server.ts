import { createHash, randomUUID } from "node:crypto";
import { httpServer, oldServer, textResult, webHandler } from "./support.js";

const refuse = (error) => Response.json({ error }, { status: 400 });

/** A strict authorization server on loopback. Each code and each refresh token is good for one use. */
async function authServer(metadata) {
  const [clients, codes, access, refresh] = [new Map(), new Map(), new Map(), new Map()];
  const requests = [];
  const routes = {
    "/.well-known/oauth-authorization-server": () =>
      Response.json({
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        registration_endpoint: `${issuer}/register`,
        revocation_endpoint: `${issuer}/revoke`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        authorization_response_iss_parameter_supported: true,
        ...metadata,
      }),
    async "/register"(request) {
      const client = { ...(await request.json()), client_id: randomUUID() };
      clients.set(client.client_id, client);
      return Response.json(client, { status: 201 });
    },
    "/authorize"({ url }) {
      const asked = Object.fromEntries(new URL(url).searchParams);
      if (!clients.get(asked.client_id)?.redirect_uris.includes(asked.redirect_uri))
        return refuse("invalid_client");
      const code = randomUUID();
      codes.set(code, asked);
      const query = new URLSearchParams({ code, state: asked.state, iss: issuer });
      return Response.redirect(`${asked.redirect_uri}?${query}`);
    },
    async "/token"(request) {
      const form = Object.fromEntries(await request.formData());
      const isRefresh = form.grant_type === "refresh_token";
      const [grants, key] = isRefresh ? [refresh, form.refresh_token] : [codes, form.code];
      const grant = grants.get(key);
      grants.delete(key);
      const proof = createHash("sha256").update(`${form.code_verifier}`).digest("base64url");
      const isOwn = grant?.client_id === form.client_id && grant.resource === form.resource;
      if (!isOwn || !(isRefresh || proof === grant.code_challenge)) return refuse("invalid_grant");
      const [access_token, refresh_token] = [`made-up-${randomUUID()}`, `made-up-${randomUUID()}`];
      access.set(access_token, grant);
      refresh.set(refresh_token, grant);
      return Response.json({ access_token, refresh_token, token_type: "Bearer" });
    },
    async "/revoke"(request) {
      refresh.delete((await request.formData()).get("token"));
      return new Response();
    },
  };
  const handle = (request) => {
    const { pathname } = new URL(request.url);
    requests.push({ path: pathname, headers: Object.fromEntries(request.headers) });
    return routes[pathname]?.(request) ?? new Response(null, { status: 404 });
  };
  const issuer = new URL(await httpServer(webHandler(handle))).origin;
  return { issuer, access, refresh, requests };
}

/** An MCP server behind a login. Its tool `t` repeats the token, and `write` needs a wider scope. */
export async function protectedServer(metadata = {}) {
  const auth = await authServer(metadata);
  const grantOf = ({ headers }) => auth.access.get(headers.get("authorization")?.replace("Bearer ", ""));
  const challenge = (status, words) =>
    new Response("", { status, headers: { "www-authenticate": `Bearer ${words}` } });
  const mcp = oldServer({
    onCall: ({ params, request }) =>
      params.name === "write" && !grantOf(request).scope.includes("write")
        ? challenge(403, 'error="insufficient_scope", scope="write"')
        : textResult(`${grantOf(request).scope}: ${request.headers.get("authorization")}`),
  });
  mcp.tools.push({ name: "write", inputSchema: { type: "object" } });
  const handle = (request) => {
    if (request.url === `${url}/about`)
      return Response.json({ resource: url, authorization_servers: [auth.issuer] });
    if (grantOf(request)?.resource === url) return mcp.handle(request);
    return challenge(401, `resource_metadata="${url}/about", scope="read"`);
  };
  const url = await httpServer(webHandler(handle));
  return { url, ...auth };
}
