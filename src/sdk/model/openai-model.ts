import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../core/abort.js";
import { MinoError } from "../core/errors.js";
import type { Model, ModelRequest, ModelResponse } from "../core/model.js";
import { Answer } from "./answer.js";
import { chat } from "./chat.js";
import { Encoder } from "./encoder.js";
import { exchange } from "./exchange.js";
import { Failure } from "./failure.js";
import type { Protocol } from "./protocol.js";
import { responses } from "./responses.js";
import { describe, finalError, retryDelay } from "./retry.js";
import { credentials, type OpenAIModelOptions, resolveService, type Service } from "./service.js";
import { transportFor } from "./transport.js";

const HEADERS = { "content-type": "application/json", "user-agent": "mino-sdk" };
const BAD_CALL_NOTE = "Your last tool call was rejected. Make it again, with valid arguments. The error:";

/** A model behind any OpenAI-compatible service, over the Responses or the Chat Completions API. */
export function openaiModel(options: OpenAIModelOptions): Model {
  const service = resolveService(options);
  const respond = service.api === "chat" ? responder(service, chat) : responder(service, responses);
  return {
    name: service.model,
    contextWindow: service.contextWindow,
    respond: (request) =>
      respond(request).catch((error) => {
        throw request.signal.aborted ? new MinoError("cancelled", "The request was cancelled.") : error;
      }),
  };
}

function responder<State>(service: Service, protocol: Protocol<State>): Model["respond"] {
  const transport = transportFor(service);
  const encoder = new Encoder(service, protocol);
  const { max_output_tokens, max_completion_tokens, max_tokens } = service.body;
  const outputLimit = Number(max_output_tokens ?? max_completion_tokens ?? max_tokens);

  async function attempt(request: ModelRequest, stream: boolean, secrets: object): Promise<ModelResponse> {
    request.signal.throwIfAborted();
    const answer = new Answer(request.emit);
    const reader = protocol.reader(answer);
    const post = {
      headers: { ...HEADERS, ...secrets },
      body: encoder.body(request, stream),
      signal: request.signal,
    };
    const closed = await exchange(transport, post, reader, service.idleTimeoutMs);
    const { calls, usage, state, truncated: reported } = reader.finish(closed);
    const text = answer.end();
    // vLLM and llama.cpp may report a response that the limit cut short as a finished one.
    const truncated = reported || (outputLimit > 0 && (usage?.outputTokens ?? 0) >= outputLimit);
    if (!text && calls.length === 0 && !truncated) throw new Failure("empty", "the response was empty");
    return {
      text,
      calls: calls.map((call) => ({ ...call, arguments: call.arguments.trim() || "{}" })),
      usage: usage ?? undefined,
      truncated,
      providerData: encoder.providerData(state),
    };
  }

  return async (request) => {
    const { signal } = request;
    const failures: Failure[] = [];
    let messages = request.messages;
    let stream = service.body.stream !== false;
    for (;;) {
      const secrets = await abortable(credentials(service), signal);
      try {
        return await attempt({ ...request, messages }, stream, secrets);
      } catch (failure) {
        if (signal.aborted || !(failure instanceof Failure)) throw failure;
        const reason = describe(failure, service, secrets);
        const delayMs = retryDelay(failure, failures, service.maxRetries);
        failures.push(failure);
        if (delayMs === undefined) throw finalError(failure, reason, service, failures.length);
        if (failure.kind === "joinedCalls") stream = false;
        if (failure.kind === "staleReasoning") encoder.dropState(messages);
        if (failure.kind === "badCall")
          messages = [...request.messages, { role: "user", text: `${BAD_CALL_NOTE} ${reason}` }];
        request.emit({ type: "retry", attempt: failures.length, delayMs, reason });
        await sleep(delayMs, undefined, { signal });
      }
    }
  };
}
