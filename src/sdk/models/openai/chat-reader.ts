import { parseJson } from "../../../util/json.js";
import { Failure } from "../http/failure.js";
import type { Reader } from "../http/protocol.js";
import type { ResponseText } from "../http/response-text.js";
import { CallDrafts, type CallPiece } from "./chat-calls.js";

/** A piece of OpenRouter's reasoning. */
interface Detail {
  type?: string;
  index?: number;
  [field: string]: unknown;
}

interface Reasoning {
  reasoning_content?: string;
  reasoning?: string;
  reasoning_details?: Detail[];
}

interface Delta extends Reasoning {
  content?: string | null;
  refusal?: string | null;
  tool_calls?: CallPiece[] | null;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number };
    prompt_cache_hit_tokens?: number;
  };
}

export interface ChatState {
  /** In the fields that it came in: each service refuses the others'. */
  reasoning: Reasoning;
  /** By the call's position, since its id may be replaced. */
  extras: (object | null)[];
}

export class ChatReader implements Reader<ChatState> {
  readonly #drafts = new CallDrafts();
  readonly #reasoning: Reasoning = {};
  #usage: Chunk["usage"];
  #finishReason = "";
  #streamed = true;

  constructor(private readonly output: ResponseText) {}

  event({ choices, usage }: Chunk): boolean {
    const choice = choices?.[0];
    if (choice?.delta) this.#add(choice.delta);
    if (choice?.finish_reason) this.#finishReason = choice.finish_reason;
    if (usage) this.#usage = usage;
    return false;
  }

  whole({ choices, usage }: Chunk): boolean {
    const choice = choices?.[0];
    if (!choice?.message) return false;
    this.#streamed = false;
    const tool_calls = choice.message.tool_calls?.map((call, index) => ({ ...call, index }));
    this.event({ choices: [{ ...choice, delta: { ...choice.message, tool_calls } }], usage });
    return true;
  }

  finish(closed: boolean) {
    const truncated = this.#finishReason === "length";
    if (!truncated) this.#checkWhole(closed);
    const extras = this.#drafts.all.map(({ extra }) => extra ?? null);
    const hasState = extras.some(Boolean) || Object.keys(this.#reasoning).length > 0;
    const usage = this.#usage;
    return {
      calls: this.#drafts.all.map(({ extra, ...call }) => call),
      truncated,
      usage: usage && {
        inputTokens: usage.prompt_tokens,
        cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
        outputTokens: usage.completion_tokens,
      },
      state: hasState ? { reasoning: this.#reasoning, extras } : undefined,
    };
  }

  #add(delta: Delta): void {
    const { reasoning_content, reasoning } = delta;
    const kept = this.#reasoning;
    if (typeof reasoning_content === "string")
      kept.reasoning_content = (kept.reasoning_content ?? "") + reasoning_content;
    if (reasoning) kept.reasoning = (kept.reasoning ?? "") + reasoning;
    if (delta.reasoning_details) for (const piece of delta.reasoning_details) this.#addDetail(piece);
    this.output.reason(reasoning_content || reasoning || "");
    const text = delta.content || delta.refusal;
    if (typeof text === "string") this.output.write(text);
    if (delta.tool_calls) for (const piece of delta.tool_calls) this.#drafts.add(piece);
  }

  #addDetail(piece: Detail): void {
    this.#reasoning.reasoning_details ??= [];
    const details = this.#reasoning.reasoning_details;
    const known = details.findLast(({ type, index }) => type === piece.type && index === piece.index);
    // Encrypted blocks come whole, and several may share an index.
    if (!known || piece.type === "reasoning.encrypted") return void details.push(piece);
    for (const [field, value] of Object.entries(piece)) {
      if (value)
        known[field] = field === "text" || field === "summary" ? `${known[field] ?? ""}${value}` : value;
    }
  }

  #checkWhole(closed: boolean): void {
    const reason = this.#finishReason;
    if (reason === "content_filter") throw new Failure("filtered", "a content filter stopped the response");
    const broken = this.#drafts.all.filter(
      (call) => call.arguments && parseJson(call.arguments) === undefined,
    );
    if (this.#streamed && broken.some((call) => /\}\s*\{/.test(call.arguments))) {
      throw new Failure("joinedCalls", "the stream ran two tool calls together");
    }
    const unfinished = reason ? reason === "error" : !closed || broken.length > 0;
    if (unfinished) throw new Failure("connection", "the response ended early");
  }
}
