import type { Responses } from "openai/resources/responses/responses";
import { AttemptError, streamFailure } from "../http/failure.js";
import { argumentText, type Loose, type ResponseReader } from "../http/protocol.js";
import type { ResponseOutput } from "../http/response-output.js";
import { SizeLimit } from "../http/size-limit.js";
import { endedEarly } from "../http/stop-reasons.js";

export type OutputItem = Loose<Responses.ResponseOutputItem>;
type ResponseBody = Loose<Responses.Response>;

const BETWEEN_MESSAGES = "\n\n";

export class ResponsesReader implements ResponseReader<OutputItem[]> {
  /** Finished items repeat what was streamed, so they are counted apart from it. */
  readonly #itemsSize = new SizeLimit();
  #items: OutputItem[] = [];
  readonly #begunCalls = new Map<number | undefined, { id?: string; name?: string }>();
  #response: ResponseBody | undefined;
  #streamedText = false;

  constructor(private readonly output: ResponseOutput) {}

  readEvent(event: Loose<Responses.ResponseStreamEvent>): boolean {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        this.#streamedText = true;
        this.output.write(event.delta ?? "");
        break;
      case "response.reasoning_text.delta":
      case "response.reasoning_summary_text.delta":
        this.output.reason(event.delta ?? "");
        break;
      case "response.output_item.added":
        if (this.#streamedText && event.item?.type === "message") this.output.write(BETWEEN_MESSAGES);
        // Hidden reasoning shows only as new items, which must count as progress.
        this.output.size.add(event.item?.id);
        if (event.item?.type === "function_call") {
          const call = { id: event.item.call_id, name: event.item.name };
          this.output.size.add(call);
          this.#begunCalls.set(event.output_index, call);
        }
        break;
      case "response.function_call_arguments.delta":
        this.output.streamArguments(event.delta, this.#begunCalls.get(event.output_index));
        break;
      case "response.output_item.done":
        this.#itemsSize.add(event.item);
        if (event.item) this.#items.push(event.item);
        break;
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        this.#end({
          ...event.response,
          status: event.type.replace("response.", "") as Responses.ResponseStatus,
        });
        return true;
      case "error":
        throw streamFailure(JSON.stringify(event));
    }
    return false;
  }

  readBody(body: ResponseBody): boolean {
    if (Array.isArray(body.output)) this.#end(body);
    return this.#response !== undefined;
  }

  finish() {
    if (!this.#response) throw endedEarly();
    const calls = this.#items.filter((item) => item.type === "function_call");
    return {
      calls: calls.map((call) => ({
        id: call.call_id ?? "",
        name: call.name ?? "",
        arguments: argumentText(call.arguments),
      })),
      truncated: this.#response.status === "incomplete",
      state: itemsToReplay(this.#items),
    };
  }

  #end(response: ResponseBody): void {
    if (response.usage) this.output.countTokens(usageOf(response.usage), response.usage);
    if (response.error || response.status === "failed") {
      throw streamFailure(JSON.stringify(response.error ?? { message: "the response failed" }));
    }
    if (response.incomplete_details?.reason === "content_filter") {
      throw new AttemptError("filtered", "a content filter stopped the response");
    }
    this.#response = response;
    if (response.output?.length) this.#items = response.output;
    if (this.#streamedText) return;
    const messages = this.#items.filter((item) => item.type === "message");
    const texts = messages.map(({ content }) =>
      content?.map((part) => (part.type === "refusal" ? part.refusal : part.text)).join(""),
    );
    this.output.write(texts.join(BETWEEN_MESSAGES));
  }
}

function usageOf(usage: NonNullable<ResponseBody["usage"]>) {
  return {
    inputTokens: usage.input_tokens,
    cachedTokens: usage.input_tokens_details?.cached_tokens,
    cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens,
    outputTokens: usage.output_tokens,
  };
}

/** Returns undefined if the items can be rebuilt from the message's text and calls. */
function itemsToReplay(items: OutputItem[]): OutputItem[] | undefined {
  // Without storage, the service refuses reasoning that is not encrypted or that led to nothing.
  const last = items.findLastIndex((item) => item.type !== "reasoning");
  const kept = items.slice(0, last + 1).filter((item) => item.type !== "reasoning" || item.encrypted_content);
  if (!kept.some((item) => item.type === "reasoning" || ("phase" in item && item.phase))) return undefined;
  return kept.map((item) => (item.type === "function_call" ? { type: item.type, id: item.id } : item));
}
