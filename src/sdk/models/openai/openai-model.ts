import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../../util/abort.js";
import { stopped } from "../../core/errors.js";
import type { Message } from "../../core/messages.js";
import type { Model, ModelRequest, ModelResponse } from "../../core/model.js";
import { Encoder } from "../http/encoder.js";
import { exchange } from "../http/exchange.js";
import { Failure } from "../http/failure.js";
import type { Protocol } from "../http/protocol.js";
import { ResponseText } from "../http/response-text.js";
import { describe, finalError, retryDelay } from "../http/retry.js";
import { credentials, type OpenAIModelOptions, resolveService, type Service } from "../http/service.js";
import { type Transport, transportFor } from "../http/transport.js";
import { chat } from "./chat.js";
import { responses } from "./responses.js";

const HEADERS = { "content-type": "application/json", "user-agent": "mino-sdk" };
const BAD_CALL_NOTE = "Your last tool call was rejected. Make it again, with valid arguments. The error:";

/** A model behind any OpenAI-compatible service, over the Responses or the Chat Completions API. */
export function openaiModel(options: OpenAIModelOptions): Model {
  const service = resolveService(options);
  const client = service.api === "chat" ? new Client(service, chat) : new Client(service, responses);
  return {
    name: service.model,
    contextWindow: service.contextWindow,
    respond: (request) =>
      client.respond(request).catch((error) => {
        throw request.signal.aborted ? stopped(request.signal) : error;
      }),
  };
}

class Client<State> {
  readonly #transport: Transport;
  readonly #encoder: Encoder<State>;

  constructor(
    private readonly service: Service,
    private readonly protocol: Protocol<State>,
  ) {
    this.#transport = transportFor(service);
    this.#encoder = new Encoder(service, protocol);
  }

  async respond(original: ModelRequest): Promise<ModelResponse> {
    const { service } = this;
    const { signal, messages } = original;
    const failures: Failure[] = [];
    let request = original;
    let stream = service.body.stream !== false;
    for (;;) {
      const secrets = await abortable(credentials(service), signal);
      try {
        return await this.#attempt(request, stream, secrets);
      } catch (failure) {
        if (signal.aborted || !(failure instanceof Failure)) throw failure;
        const reason = describe(failure, service, secrets);
        const delayMs = retryDelay(failure, failures, service.maxRetries);
        failures.push(failure);
        if (delayMs === undefined) throw finalError(failure, reason, service, failures.length);
        if (failure.kind === "joinedCalls") stream = false;
        if (failure.kind === "staleReasoning") this.#encoder.dropState(messages);
        if (failure.kind === "badCall")
          request = { ...original, messages: [...messages, badCallNote(reason)] };
        request.emit({ type: "retry", attempt: failures.length, delayMs, reason });
        await sleep(delayMs, undefined, { signal });
      }
    }
  }

  async #attempt(request: ModelRequest, stream: boolean, secrets: object): Promise<ModelResponse> {
    const output = new ResponseText(request.emit);
    const reader = this.protocol.reader(output);
    const body = this.#encoder.body(request, stream);
    const post = { headers: { ...HEADERS, ...secrets }, body, signal: request.signal };
    const closed = await exchange(this.#transport, post, reader, this.service.idleTimeoutMs);
    const { calls, usage, state, ...ending } = reader.finish(closed);
    const text = output.end();
    const truncated = ending.truncated || usedUpLimit(this.service, usage?.outputTokens ?? 0);
    if (!text && calls.length === 0 && !truncated) throw new Failure("empty", "the response was empty");
    return {
      text,
      calls: calls.map((call) => ({ ...call, arguments: call.arguments.trim() || "{}" })),
      usage: usage ?? undefined,
      truncated,
      providerData: this.#encoder.providerData(state),
    };
  }
}

/** vLLM and llama.cpp may report a response that the limit cut short as a finished one. */
function usedUpLimit({ body }: Service, outputTokens: number): boolean {
  const limit = Number(body.max_output_tokens ?? body.max_completion_tokens ?? body.max_tokens);
  return limit > 0 && outputTokens >= limit;
}

function badCallNote(reason: string): Message {
  return { role: "user", text: `${BAD_CALL_NOTE} ${reason}` };
}
