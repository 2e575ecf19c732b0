import { createSession, openaiModel } from "mino-sdk";
import { onTestFinished } from "vitest";
import { modelServer } from "../support/model-server.js";
import { project } from "../support/project.js";

export const APIS = ["chat", "responses", "anthropic"];
export const QUESTION = { role: "user", text: "Hello?" };
const READ = { name: "read", description: "Reads.", parameters: { type: "object", properties: {} } };

/** Asks `model` once, and adds what it emits to `events`. */
export function respond(model, request = {}, events = []) {
  return model.respond({
    sessionId: "0".repeat(32),
    instructions: "Be brief.",
    messages: [QUESTION],
    tools: [READ],
    signal: new AbortController().signal,
    emit: (event) => events.push(event),
    ...request,
  });
}

/** An `openaiModel` on a fake service. */
export async function connect(script, options = {}, serverOptions = {}) {
  const service = await modelServer(script, serverOptions);
  const model = openaiModel({ model: "test-model", baseURL: service.url, ...options });
  const events = [];
  return {
    ...service,
    model,
    events,
    ask: (request = {}) => respond(model, request, events),
    failure: (request = {}) => respond(model, request, events).catch((error) => error),
    streamed: (type) => events.flatMap((event) => (event.type === type ? event.text : [])).join(""),
    retries: () => events.filter((event) => event.type === "retry"),
  };
}

/** The request that follows `response`, as the agent makes it: new ids, and state that was stored as JSON. */
export function after({ text, calls, providerData }) {
  const renamed = calls.map((call, position) => ({ ...call, id: `own_${position}` }));
  const results = renamed.map(({ id }) => ({
    role: "tool",
    callId: id,
    status: "completed",
    text: "Result.",
  }));
  const reply = JSON.parse(JSON.stringify({ role: "assistant", text, calls: renamed, providerData }));
  return { messages: [QUESTION, reply, ...(results.length > 0 ? results : [QUESTION])] };
}

export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

/** A whole Chat Completions stream of these deltas. */
export const deltas = (list, finish = "stop") => ({
  events: [...list.map((delta) => chunk(delta)), chunk({}, finish), "[DONE]"],
});

/** An error reply that may be retried at once. */
export const refusal = (status, error, headers = { "retry-after-ms": "0" }) => ({
  status,
  headers,
  body: { error },
});

/** A stream of exactly this text. */
export const wire = (body) => ({ status: 200, headers: { "content-type": "text/event-stream" }, body });

/** A session on any model, closed after the test. */
export async function open(model, options = {}) {
  const events = [];
  const cwd = "resume" in options ? undefined : project({ "a.txt": "green\n" });
  const session = await createSession({ cwd, model, onEvent: (event) => events.push(event), ...options });
  onTestFinished(() => session.close());
  return { session, eventsOf: (type) => events.filter((event) => event.type === type) };
}

export const PNG = { mediaType: "image/png", base64: "aGVsbG8=" };

/** A history in which the first of two results holds an image. */
export const WITH_TOOL_IMAGE = [
  QUESTION,
  { role: "assistant", text: "", calls: ["a", "b"].map((id) => ({ id, name: "read", arguments: "{}" })) },
  { role: "tool", callId: "a", status: "completed", text: "A picture.", images: [PNG] },
  { role: "tool", callId: "b", status: "failed", text: "No such file." },
];
