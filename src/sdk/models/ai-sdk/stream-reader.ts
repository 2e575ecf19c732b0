import type * as AiSdk from "@ai-sdk/provider";
import { isObject } from "../../../util/json.js";
import type { ToolCall } from "../../core/messages.js";
import type { ResponseEnding } from "../http/protocol.js";
import type { ResponseOutput } from "../http/response-output.js";
import { SizeLimit } from "../http/size-limit.js";
import { claudeRefusal, endedEarly, judgeStop } from "../http/stop-reasons.js";

export type StreamEvent = AiSdk.LanguageModelV3StreamPart;
type TextEvent = Extract<StreamEvent, { type: `${"text" | "reasoning"}-${"start" | "delta" | "end"}` }>;

/** One part of a response, in the form in which it goes back in a prompt. */
export interface ResponsePart {
  type: "text" | "reasoning" | "tool-call";
  text?: string;
  /** Holds each provider's own data, such as a signature, under that provider's name. */
  providerOptions?: AiSdk.SharedV3ProviderMetadata;
}

/** Gathers one response from the events of an AI SDK stream. */
export class StreamReader {
  #parts: ResponsePart[] = [];
  readonly #open = new Map<string, ResponsePart>();
  readonly #begunCalls = new Map<string, Omit<ToolCall, "arguments">>();
  #calls: ToolCall[] = [];
  /** Finished calls repeat what was streamed, so they are counted apart from it. */
  readonly #partsSize = new SizeLimit();
  #ending?: StreamEvent & { type: "finish" };

  constructor(private readonly output: ResponseOutput) {}

  read(event: StreamEvent): void {
    if (event.type === "finish") this.#end(event);
    else if (event.type === "raw" && startsFallback(event.rawValue)) this.#dropAllButText();
    else if (event.type === "tool-input-start" && !event.providerExecuted) this.#beginCall(event);
    else if (event.type === "tool-input-delta")
      this.output.streamArguments(event.delta, this.#begunCalls.get(event.id));
    else if (event.type === "tool-call" && !event.providerExecuted) this.#addCall(event);
    else if (isText(event)) this.#addText(event);
  }

  finish(): ResponseEnding<ResponsePart[]> {
    const { unified = "error", raw } = this.#ending?.finishReason ?? {};
    const details = this.#ending?.providerMetadata?.anthropic?.stopDetails;
    if (raw === "refusal" && isObject(details)) throw claudeRefusal(details);
    // A provider reports "other", with no reason of the service's, for a stream that simply stopped.
    const reason = unified === "other" ? raw : unified;
    if (!reason || reason === "error") throw endedEarly(raw);
    // Services refuse empty text, and reasoning that led to nothing.
    const parts = this.#parts.filter(({ type, text }) => type !== "text" || text);
    const kept = parts.slice(0, parts.findLastIndex(({ type }) => type !== "reasoning") + 1);
    const state = kept.some((part) => part.providerOptions || part.type === "reasoning") ? kept : undefined;
    return { ...judgeStop(reason), calls: this.#calls, state };
  }

  #end(event: StreamEvent & { type: "finish" }): void {
    this.#ending = event;
    // Vercel's gateway reports its charge apart from the usage.
    const cost = event.providerMetadata?.gateway?.cost;
    if (event.usage) this.output.countTokens(usageOf(event.usage), { cost, ...event.usage.raw });
  }

  /** The reasoning and the calls of a model that then declined may not be used or sent back. */
  #dropAllButText(): void {
    this.#parts = this.#parts.filter(({ type }) => type === "text");
    this.#calls = [];
  }

  #beginCall({ id, toolName: name }: StreamEvent & { type: "tool-input-start" }): void {
    this.output.size.add({ id, name });
    this.#begunCalls.set(id, { id, name });
  }

  #addCall({
    toolCallId = "",
    toolName = "",
    input = "",
    providerMetadata,
  }: StreamEvent & { type: "tool-call" }) {
    const call = { id: toolCallId, name: toolName, arguments: input };
    this.#partsSize.add(call);
    this.#calls.push(call);
    this.#addMetadata(this.#addPart({ type: "tool-call" }), providerMetadata);
  }

  #addText(event: TextEvent): void {
    const type = event.type.startsWith("text") ? "text" : "reasoning";
    const delta = ("delta" in event && event.delta) || "";
    const key = `${type} ${event.id}`;
    // Some providers use an id again once its part has ended.
    const part = (!event.type.endsWith("-start") && this.#open.get(key)) || this.#addPart({ type, text: "" });
    this.#open.set(key, part);
    part.text += delta;
    this.#addMetadata(part, event.providerMetadata);
    if (type === "text") this.output.write(delta);
    else this.output.reason(delta);
  }

  #addPart(part: ResponsePart): ResponsePart {
    this.output.size.add(part);
    this.#parts.push(part);
    return part;
  }

  /** A signature may come with a part's start, with any of its deltas or with its end. */
  #addMetadata(part: ResponsePart, metadata: AiSdk.SharedV3ProviderMetadata = {}): void {
    for (const [provider, data] of Object.entries(metadata)) {
      this.#partsSize.add(data);
      part.providerOptions ??= {};
      part.providerOptions[provider] = { ...part.providerOptions[provider], ...data };
    }
  }
}

const startsFallback = (event: unknown) =>
  isObject(event) && isObject(event.content_block) && event.content_block.type === "fallback";

const isText = (event: StreamEvent): event is TextEvent =>
  /^(text|reasoning)-(start|delta|end)$/.test(event.type);

function usageOf({ inputTokens, outputTokens }: Partial<AiSdk.LanguageModelV3Usage>) {
  return {
    inputTokens: inputTokens?.total,
    cachedTokens: inputTokens?.cacheRead,
    cacheWriteTokens: inputTokens?.cacheWrite,
    outputTokens: outputTokens?.total,
  };
}
