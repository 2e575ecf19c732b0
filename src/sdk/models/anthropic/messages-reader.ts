import type { Anthropic } from "@anthropic-ai/sdk";
import { AttemptError } from "../http/failure.js";
import { argumentText, type Loose, type ResponseEnding, type ResponseReader } from "../http/protocol.js";
import type { ResponseOutput } from "../http/response-output.js";
import { claudeRefusal, endedEarly, judgeStop } from "../http/stop-reasons.js";
import { modelName, usageOf } from "./usage.js";

/** The parts of a block that are streamed. A delta holds more of one of them. */
type Pieces = { text?: string; thinking?: string; signature?: string; partial_json?: string };

export type Block = Loose<Anthropic.ContentBlock | Anthropic.Beta.BetaFallbackBlock> & Pieces;

const THINKING = ["thinking", "redacted_thinking"];
/** Of what a model wrote before it declined, only these blocks may be used or sent back. */
const OUTLASTS_FALLBACK = ["text", "fallback"];

export class MessagesReader implements ResponseReader<Block[]> {
  /** Blocks are kept by their index, since llama.cpp leaves all of them open until the end. */
  readonly #blocks = new Map<number | undefined, { block: Block; json: string }>();
  readonly #tokens: Record<string, number> = {};
  #ending: Loose<Anthropic.RawMessageDeltaEvent.Delta> = {};

  constructor(private readonly output: ResponseOutput) {}

  readEvent(event: Loose<Anthropic.RawMessageStreamEvent>): boolean {
    if (event.type === "message_start") this.#count(event.message?.usage);
    if (event.type === "content_block_start" && event.content_block)
      this.#startBlock(event.index, event.content_block);
    if (event.type === "content_block_delta") this.#extendBlock(event.index, event.delta as Pieces);
    if (event.type === "message_delta" && event.delta?.stop_reason) this.#ending = event.delta;
    if ("usage" in event) this.#count(event.usage);
    return event.type === "message_stop";
  }

  readBody(body: Loose<Anthropic.Message>): boolean {
    if (!Array.isArray(body.content)) return false;
    for (const [index, block] of body.content.entries()) this.#startBlock(index, block);
    this.readEvent({ type: "message_delta", delta: body, usage: body.usage });
    return true;
  }

  finish(): ResponseEnding<Block[]> {
    const stop = judgeStop(this.#stopReason());
    const all = [...this.#blocks.values()];
    const calls = all.flatMap(({ block, json }) => {
      if (block.type !== "tool_use") return [];
      return { id: block.id ?? "", name: block.name ?? "", arguments: json || argumentText(block.input) };
    });
    return { ...stop, calls, state: blocksToReplay(all.map(({ block }) => block)) };
  }

  /** The counts are cumulative, and a later event gives null for one that it does not repeat. */
  #count(usage: object | undefined): void {
    if (!usage) return;
    for (const [name, count] of Object.entries(usage))
      if (typeof count === "number") this.#tokens[name] = count;
    this.output.countTokens(usageOf(this.#tokens), usage);
  }

  #stopReason(): string {
    const { stop_reason: reason, stop_details } = this.#ending;
    if (!reason) throw endedEarly();
    if (reason === "refusal") throw claudeRefusal(stop_details);
    if (reason === "schema_enforcement_failed") {
      throw new AttemptError("refused", "the service could not keep the response to its schema");
    }
    return reason;
  }

  #startBlock(index: number | undefined, block: Block): void {
    const { text = "", thinking = "", ...rest } = block;
    this.output.size.add(rest);
    if (block.type === "fallback") {
      this.output.fallbackModel = modelName(block.to?.model);
      for (const [key, { block }] of this.#blocks)
        if (!OUTLASTS_FALLBACK.includes(block.type)) this.#blocks.delete(key);
    }
    this.#blocks.set(index, {
      block: block.type === "thinking" ? { signature: "", ...block } : block,
      json: "",
    });
    this.output.reason(thinking);
    this.output.write(text);
  }

  #extendBlock(index: number | undefined, delta: Pieces = {}): void {
    const open = this.#blocks.get(index);
    if (!open) throw new AttemptError("connection", "the stream added to a block that it never started");
    const { text = "", thinking = "", signature = "", partial_json = "" } = delta;
    this.output.size.add(signature);
    this.output.streamArguments(partial_json, open.block.type === "tool_use" ? open.block : undefined);
    this.output.reason(thinking);
    this.output.write(text);
    open.json += partial_json;
    for (const field of ["text", "thinking", "signature"] as const) {
      if (delta[field]) open.block[field] = (open.block[field] ?? "") + delta[field];
    }
  }
}

/** Returns undefined if there is no thinking, since the message's text and calls then say everything. */
function blocksToReplay(blocks: Block[]): Block[] | undefined {
  // Thinking that was cut off has no signature, and the service refuses a message that ends in thinking.
  const last = blocks.findLastIndex(({ type, text }) => type === "tool_use" || text?.trim());
  const kept = blocks.slice(0, last + 1).flatMap((block) => {
    if (block.type === "tool_use") return { type: block.type };
    return [...OUTLASTS_FALLBACK, ...THINKING].includes(block.type) ? block : [];
  });
  return kept.some(({ type }) => THINKING.includes(type)) ? kept : undefined;
}
