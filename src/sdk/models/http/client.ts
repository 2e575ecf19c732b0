import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../../util/abort.js";
import type { Message } from "../../core/messages.js";
import type { ModelRequest, ModelResponse } from "../../core/model.js";
import { RequestEncoder } from "./encoder.js";
import { sendAndRead } from "./exchange.js";
import { AttemptError } from "./failure.js";
import type { Protocol } from "./protocol.js";
import { ResponseText } from "./response-text.js";
import { finalError, redactedReason, retryDelay } from "./retry.js";
import { credentials, type Service } from "./service.js";
import { type Transport, transportFor } from "./transport.js";

const HEADERS = { "content-type": "application/json", "user-agent": "mino-sdk" };
const BAD_CALL_NOTE = "Your last tool call was rejected. Make it again, with valid arguments. The error:";

/** Sends requests to one service over any wire protocol, and retries those that fail. */
export class Client<State> {
  readonly #transport: Transport;
  readonly #encoder: RequestEncoder<State>;

  constructor(
    private readonly service: Service,
    private readonly protocol: Protocol<State>,
  ) {
    this.#transport = transportFor(service);
    this.#encoder = new RequestEncoder(service, protocol);
  }

  async respond(original: ModelRequest): Promise<ModelResponse> {
    const { service } = this;
    const { signal, messages } = original;
    const failures: AttemptError[] = [];
    let request = original;
    let stream = service.body.stream !== false;
    for (;;) {
      const secrets = await abortable(credentials(service), signal);
      try {
        return await this.#attempt(request, stream, secrets);
      } catch (failure) {
        if (signal.aborted || !(failure instanceof AttemptError)) throw failure;
        const reason = redactedReason(failure, service, secrets);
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
    const closed = await sendAndRead(this.#transport, post, reader, this.service.idleTimeoutMs);
    const { calls, usage, state, ...ending } = reader.finish(closed);
    const text = output.end();
    const truncated = ending.truncated || usedUpLimit(this.service, usage?.outputTokens ?? 0);
    if (!text && calls.length === 0 && !truncated) throw new AttemptError("empty", "the response was empty");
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
