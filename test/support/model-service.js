import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text as readText } from "node:stream/consumers";
import { anthropic } from "./anthropic-wire.js";
import { chat, demand, Refusal, responses } from "./model-wire.js";
import { PromptCache } from "./prompt-cache.js";

const APIS = { "/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": anthropic };

/**
 * A strict model service on loopback, for all three APIs. It is plain JavaScript so that bench/ can use it.
 *
 * `script` is a list of steps, or a function (maybe async) from a request to a step. A step is:
 * - a string, or `{ text, reasoning, calls: [{ tool, input }], usage, truncated }`, and on the Messages
 *   API also `stop`, the stop reason, and `declined`, what the model writes before a classifier stops it;
 *   `usage.extra` is added to the usage as it is sent;
 * - an `Error`: a 400 with its message, which is not retried;
 * - `{ status, headers, body }`: that very reply, with a body of text or JSON;
 * - `{ events, after }`: these events, and then "end" (the default), "hang" or "reset";
 * - `{ raw(response) }`: whatever it does with the Node response.
 *
 * `requests` holds those that reached the script, each `{ api, model, instructions, messages, tools,
 * definitions, body, headers, url }`; `messages` are shaped as the SDK's, and `tools` are names.
 * `refusals` holds the reasons for turning the others down, such as a wrong `key` or a request over
 * `contextWindow`, at four bytes a token.
 *
 * With `models`, it lists those names or entries at /v1/models. `listings` holds the requests for that list.
 *
 * With `deployments`, a map from names to models, it has Azure's paths too.
 *
 * With `cache: true`, usage is billed as the vendor's prompt cache would bill it. Each request then
 * has a `usage` too, once its response has started. With `cache: "blocks"`, Claude's look-back counts
 * each call and each result, as it may outside Anthropic's own service.
 */
export async function startModelService(
  script,
  { key = "", contextWindow = Infinity, tls, cache = false, models = undefined, deployments = {} } = {},
) {
  const promptCache = cache && new PromptCache(cache === "blocks");
  const listings = [];
  const requests = [];
  const refusals = [];
  let callCount = 0;

  function accept({ url, headers }, text) {
    const api = url.startsWith("/openai/")
      ? azureApi(url, JSON.parse(text), deployments)
      : APIS[url.split("?")[0]];
    if (!api) throw new Refusal(`Unknown path ${url}.`, 404);
    if (
      key &&
      headers.authorization !== `Bearer ${key}` &&
      !(api === anthropic && headers["x-api-key"] === key)
    ) {
      throw new Refusal(`Incorrect API key provided: ${headers.authorization}.`, 401, "invalid_api_key");
    }
    const body = JSON.parse(text, (_, value) => {
      demand(typeof value !== "string" || value.isWellFormed(), "Invalid JSON: lone surrogate.");
      return value;
    });
    const view = api.read(body, headers);
    const tools = view.definitions.map(({ name }) => name);
    demand(body.model, "No model.");
    checkTools(tools, body);
    for (const { parameters } of view.definitions) checkSchema(parameters);
    checkHistory(view.messages);
    if (tokensOf(view) > contextWindow) {
      throw new Refusal(
        `This model's maximum context length is ${contextWindow} tokens.`,
        400,
        "context_length_exceeded",
      );
    }
    return { api: api.name, model: body.model, ...view, tools, body, headers, url };
  }

  function reply(step, request, number, bill) {
    if (step instanceof Error) return { status: 400, body: { error: { message: step.message } } };
    if (step.status || step.events || step.raw) return step;
    const {
      text = "",
      reasoning = "",
      truncated,
      ...rest
    } = typeof step === "string" ? { text: step } : step;
    const calls = (rest.calls ?? []).map(({ tool, input = {} }) => {
      return { id: `call_${++callCount}`, name: tool, arguments: JSON.stringify(input) };
    });
    const { instructions, messages, definitions } = request;
    const inputTokens = tokensOf({ instructions, messages, definitions });
    const usage = {
      inputTokens,
      cachedTokens: 0,
      outputTokens: tokensOf([text, calls]),
      ...bill?.usage,
      ...rest.usage,
    };
    if (bill) request.usage = usage;
    bill?.store();
    const response = {
      number,
      text,
      reasoning,
      calls,
      usage,
      truncated,
      stop: rest.stop,
      declined: rest.declined,
      body: request.body,
    };
    const api = Object.values(APIS).find(({ name }) => name === request.api);
    return request.body.stream
      ? { events: api.events(response) }
      : { status: 200, body: api.whole(response) };
  }

  async function serve(incoming, response) {
    if (incoming.url.split("?")[0] === "/v1/models") {
      listings.push({ url: incoming.url, headers: incoming.headers });
      const data = models?.map((each) => (typeof each === "string" ? { id: each } : each));
      return send(response, { status: data ? 200 : 404, body: { data } });
    }
    try {
      const request = accept(incoming, await readText(incoming));
      const number = requests.push(request);
      const bill = promptCache ? promptCache.bill(request) : undefined;
      const step = typeof script === "function" ? await script(request) : script[number - 1];
      demand(step !== undefined, `The script has no step for request ${number}.`);
      await send(response, reply(step, request, number, bill));
    } catch (error) {
      const { message, status = 400, code } = error;
      refusals.push(message);
      const isAnthropic = incoming.url.startsWith("/v1/messages");
      send(response, {
        status,
        body: isAnthropic ? anthropic.error(status, message) : { error: { message, code } },
      });
    }
  }

  const server = tls ? createTlsServer(tls, serve) : createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  const url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}/v1`;
  return { url, requests, refusals, listings, server, close };
}

/** Chat Completions is under a deployment's URL. Responses is not, and takes the deployment as its model. */
function azureApi(url, body, deployments) {
  const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
  const [, inPath] = /^\/openai\/deployments\/([^/]+)\/chat\/completions$/.exec(pathname) ?? [];
  const isFound = inPath ? searchParams.has("api-version") : pathname === "/openai/v1/responses";
  if (!isFound) throw new Refusal("Resource not found", 404);
  demand(inPath || !/^\d/.test(searchParams.get("api-version")), "API version not supported");
  const model = deployments[inPath ?? body.model];
  if (!model) throw new Refusal("The API deployment for this resource does not exist.", 404);
  demand(
    !inPath || !/codex/.test(model),
    `The chatCompletion operation does not work with the specified model, ${model}.`,
  );
  return inPath ? chat : responses;
}

function tokensOf(value) {
  const json = JSON.stringify(value, (name, each) => (name === "base64" ? "" : each));
  return Math.ceil(Buffer.byteLength(json) / 4);
}

function checkTools(names, body) {
  demand(body.tools?.length !== 0, "tools must not be empty.");
  demand(body.tools || !body.tool_choice, "tool_choice needs tools.");
  demand(new Set(names).size === names.length, "Tool names must be unique.");
  for (const name of names) demand(/^[A-Za-z_][\w-]{0,63}$/.test(name), `Invalid tool name ${name}.`);
}

function checkSchema(schema) {
  demand(schema.type === "object", "A tool's schema must have the type object.");
  demand(
    !schema.anyOf && !schema.oneOf && !schema.allOf,
    "A tool's schema may not have anyOf, oneOf or allOf at its root.",
  );
  JSON.stringify(schema, (_, part) => {
    demand(
      ![part?.type].flat().includes("array") || part.items !== undefined,
      "An array's schema lacks items.",
    );
    return part;
  });
}

function checkHistory(messages) {
  demand(messages.length > 0, "No messages.");
  const seen = new Set();
  const open = new Set();
  for (const { role, callId, calls = [] } of messages) {
    if (role === "tool") demand(open.delete(callId), `The result for ${callId} answers no open call.`);
    else demand(open.size === 0, `No result for ${[...open]}.`);
    for (const { id, name, arguments: input } of calls) {
      demand(id && !seen.has(id), `Empty or repeated call id "${id}".`);
      demand(/^[\w-]{1,64}$/.test(name), `Invalid name ${name} in a call.`);
      demand(JSON.parse(input)?.constructor === Object, `The arguments of ${id} are not an object.`);
      seen.add(id);
      open.add(id);
    }
  }
  demand(open.size === 0, `No result for ${[...open]}.`);
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function send(response, { raw, status, headers, body = "", events, after = "end" }) {
  if (raw) return raw(response);
  if (status)
    return response.writeHead(status, { "content-type": "application/json", ...headers }).end(asText(body));
  const stream = events.map(
    (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${asText(event)}\n\n`,
  );
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (after === "end") return response.end(stream.join(""));
  return response.write(`: open\n\n${stream.join("")}`, () => after === "reset" && response.destroy());
}
