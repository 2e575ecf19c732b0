import type { OpenAI } from "openai";
import { parseJson } from "../../../util/json.js";
import { AttemptError } from "../http/failure.js";
import { argumentText, type Loose, type ResponseReader } from "../http/protocol.js";
import type { ResponseOutput } from "../http/response-output.js";
import { endedEarly, judgeStop } from "../http/stop-reasons.js";
import { type CallPiece, StreamedCalls } from "./chat-calls.js";

/** OpenRouter streams reasoning in these pieces. */
interface ReasoningDetail {
  type?: string;
  index?: number;
  [field: string]: unknown;
}

interface Reasoning {
  reasoning_content?: string;
  reasoning?: string;
  reasoning_details?: ReasoningDetail[];
}

/** Mistral sends content as a list of these. */
interface ContentPart {
  text?: string;
  thinking?: string | ContentPart[];
}

interface Delta extends Reasoning, Pick<OpenAI.ChatCompletionChunk.Choice.Delta, "refusal"> {
  content?: string | ContentPart[] | null;
  tool_calls?: CallPiece[] | null;
}

/** DeepSeek counts cached tokens in a field of its own. */
type Usage = Loose<OpenAI.CompletionUsage> & { prompt_cache_hit_tokens?: number };

/** An unstreamed response has the same shape as a chunk, with a whole `message` in place of the `delta`. */
type Choice = Loose<Omit<OpenAI.ChatCompletionChunk.Choice, "delta">> & { delta?: Delta; message?: Delta };
type Chunk = { choices?: Choice[]; usage?: Usage };

export interface ChatState {
  /** Reasoning goes back in the fields that it came in, since each service refuses the fields of the others. */
  reasoning: Reasoning;
  /** These are indexed by the call's position, since the agent may replace its id. */
  extras: (object | null)[];
}

export class ChatReader implements ResponseReader<ChatState> {
  readonly #calls = new StreamedCalls();
  readonly #reasoning: Reasoning = {};
  #finishReason = "";
  #streamed = true;

  constructor(private readonly output: ResponseOutput) {}

  readEvent({ choices, usage }: Chunk): boolean {
    const choice = choices?.[0];
    if (choice?.delta) this.#add(choice.delta);
    if (choice?.finish_reason) this.#finishReason = choice.finish_reason;
    if (usage) this.output.countTokens(usageOf(usage), usage);
    return false;
  }

  readBody({ choices, usage }: Chunk): boolean {
    const choice = choices?.[0];
    if (!choice?.message) return false;
    this.#streamed = false;
    const tool_calls = choice.message.tool_calls?.map((call, index) => ({ ...call, index }));
    this.readEvent({ choices: [{ ...choice, delta: { ...choice.message, tool_calls } }], usage });
    return true;
  }

  finish(closed: boolean) {
    const stop = judgeStop(this.#finishReason || "stop");
    if (!stop.truncated) this.#throwIfIncomplete(closed);
    const extras = this.#calls.all.map(({ extra }) => extra ?? null);
    const hasState = extras.some(Boolean) || Object.keys(this.#reasoning).length > 0;
    return {
      calls: this.#calls.all.map(({ id, name, arguments: text }) => ({ id, name, arguments: text })),
      ...stop,
      state: hasState ? { reasoning: this.#reasoning, extras } : undefined,
    };
  }

  #add(delta: Delta): void {
    const { reasoning_content, reasoning } = delta;
    const kept = this.#reasoning;
    if (typeof reasoning_content === "string")
      kept.reasoning_content = (kept.reasoning_content ?? "") + reasoning_content;
    if (reasoning) kept.reasoning = (kept.reasoning ?? "") + reasoning;
    for (const piece of delta.reasoning_details ?? []) this.#addDetail(piece);
    this.output.reason(reasoning_content || reasoning || "");
    const content = delta.content || delta.refusal;
    if (typeof content === "string") this.output.write(content);
    else if (Array.isArray(content)) for (const part of content) this.#addPart(part);
    for (const piece of delta.tool_calls ?? []) {
      this.output.size.add({ ...piece, function: piece.function?.name });
      this.output.streamArguments(argumentText(piece.function?.arguments), this.#calls.add(piece));
    }
  }

  #addPart({ text, thinking = [] }: ContentPart): void {
    this.output.reason(typeof thinking === "string" ? thinking : thinking.map((part) => part.text).join(""));
    if (typeof text === "string") this.output.write(text);
  }

  #addDetail(piece: ReasoningDetail): void {
    this.output.size.add(piece);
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

  #throwIfIncomplete(closed: boolean): void {
    const broken = this.#calls.all.filter(
      (call) => call.arguments && parseJson(call.arguments) === undefined,
    );
    if (this.#streamed && broken.some((call) => /\}\s*\{/.test(call.arguments))) {
      throw new AttemptError("joinedCalls", "the stream ran two tool calls together");
    }
    if (!this.#finishReason && (!closed || broken.length > 0)) throw endedEarly();
  }
}

function usageOf(usage: Usage) {
  return {
    inputTokens: usage.prompt_tokens,
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens,
    outputTokens: outputTokensOf(usage),
  };
}

/** Gemini counts its reasoning only in the total. */
function outputTokensOf({ prompt_tokens, completion_tokens, total_tokens }: Usage) {
  if (!total_tokens || !prompt_tokens) return completion_tokens;
  return Math.max(completion_tokens ?? 0, total_tokens - prompt_tokens);
}
