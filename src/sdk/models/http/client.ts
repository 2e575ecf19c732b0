import type { ModelRequest, ModelResponse } from "../../core/model.js";
import { messagesBody, messagesHeaders } from "../anthropic/messages.js";
import { MessagesReader } from "../anthropic/messages-reader.js";
import { cacheStyleOf } from "../cache-marks.js";
import { chatBody } from "../openai/chat.js";
import { ChatReader } from "../openai/chat-reader.js";
import { responsesBody } from "../openai/responses.js";
import { ResponsesReader } from "../openai/responses-reader.js";
import type { Pricing } from "../pricing.js";
import { adapt } from "./adaptations.js";
import { sendAttempt } from "./attempt.js";
import { sendAndRead } from "./exchange.js";
import { AttemptError } from "./failure.js";
import type { Protocol } from "./protocol.js";
import { type Attempt, Retrier } from "./retry.js";
import { addressOf, credentials, outputLimit, type Service } from "./service.js";
import { STALL_FACTOR } from "./watchdog.js";

const PROTOCOLS: Record<Service["api"], Protocol> = {
  anthropic: { bodyOf: messagesBody, Reader: MessagesReader, headersOf: messagesHeaders },
  chat: { bodyOf: chatBody, Reader: ChatReader },
  responses: { bodyOf: responsesBody, Reader: ResponsesReader },
};
const HEADERS = { "content-type": "application/json", "user-agent": "mino-sdk" };
/** Services refuse these fields in a request without tools, such as one for a summary. */
const NO_TOOLS = { tools: undefined, tool_choice: undefined, parallel_tool_calls: undefined };

/**
 * Sends requests to one service over any wire protocol, and adapts its settings to what it refuses.
 * `contextWindow` is a function, since the service may yet be asked for it.
 */
export function httpClient(service: Service, pricing: Pricing, contextWindow: () => number) {
  const retrier = new Retrier(service.maxRetries);
  return (request: ModelRequest) => {
    let secretHeaders: Record<string, string> = {};
    async function send(attempt: Attempt, trial?: Partial<Service>): Promise<ModelResponse> {
      const tried = { ...service, ...trial, contextWindow: contextWindow() };
      secretHeaders = await credentials(tried, attempt.signal);
      return post(tried, pricing, attempt, secretHeaders).catch((error) => {
        // A model that is only on another API is refused with a 404.
        const isRefusal = error instanceof AttemptError && ["refused", "address"].includes(error.kind);
        const refusal = isRefusal ? error.message : "";
        if (adapt(tried, refusal)) {
          // Another request may have met the same refusal, and adapted the settings already.
          service = adapt(service, refusal) ?? service;
          return send(attempt, trial);
        }
        // A gateway may refuse cache marks without naming them. That is a guess, so later requests still have them.
        if (tried.api === "anthropic" || !cacheStyleOf(tried) || !/^HTTP 4(00|22)/.test(refusal)) throw error;
        return send(attempt, { refusesCacheMarks: true });
      });
    }
    return retrier.respond(request, {
      send,
      address: () => addressOf(service),
      secrets: () => [...Object.values(secretHeaders), ...service.baseURL.searchParams.values()],
    });
  };
}

function post(service: Service, pricing: Pricing, attempt: Attempt, secretHeaders: Record<string, string>) {
  const protocol = PROTOCOLS[service.api];
  // Anthropic cannot fall back in the middle of a streamed call.
  const mustNotStream = attempt.failures.some((kind) => kind === "joinedCalls" || kind === "declined");
  const stream = service.body.stream !== false && !mustNotStream;
  const overrides = { ...service.body, stream, ...(attempt.tools.length === 0 && NO_TOOLS) };
  const origin = `${service.api} ${service.baseURL.origin}`;
  const mayFallBack = !("fallbacks" in service.body) || Boolean(service.body.fallbacks);
  return sendAttempt(attempt, { origin, pricing, mayFallBack }, async (request, output) => {
    const headers = { ...HEADERS, ...secretHeaders, ...protocol.headersOf?.(request, service) };
    const body = wellFormedJson({ ...protocol.bodyOf(request, service, stream), ...overrides });
    const reader = new protocol.Reader(output);
    const { signal, onStart } = request;
    // An unstreamed response is silent for as long as the model writes.
    const idleTimeoutMs = service.idleTimeoutMs * (mustNotStream ? STALL_FACTOR : 1);
    const ending = reader.finish(
      await sendAndRead({ ...service, idleTimeoutMs }, { headers, body, signal, onStart }, reader, output),
    );
    // vLLM and llama.cpp may report a response that the limit cut short as a finished one.
    const usedUpLimit = (output.usage?.outputTokens ?? 0) >= (outputLimit(service) ?? Infinity);
    return { ...ending, truncated: ending.truncated || usedUpLimit };
  });
}

/** JSON escapes half a surrogate pair, which would have this request, and every later one, refused. */
function wellFormedJson(body: object): string {
  const json = JSON.stringify(body);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(body, (_, each) => (typeof each === "string" ? each.toWellFormed() : each));
}
