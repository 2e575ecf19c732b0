import type { SessionEvent, Usage } from "mino-sdk";
import { dollars } from "../../util/dollars.js";
import { tokens } from "../words.js";

const NOTHING: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, cost: 0 };

const PRICE_HINT =
  'For dollars, put the price of a million tokens in config.json, as in "price": { "input": 1, "output": 5 }';

const isUsed = ({ inputTokens, outputTokens }: Usage) => inputTokens + outputTokens > 0;

/** Adds `other`, or with the sign -1 takes it away. The cost is unknown if that of a used part is. */
export function combine(usage: Usage, other: Usage, sign = 1): Usage {
  const isPriced = [usage, other].every((part) => part.cost !== undefined || !isUsed(part));
  return {
    inputTokens: usage.inputTokens + sign * other.inputTokens,
    cachedTokens: usage.cachedTokens + sign * other.cachedTokens,
    outputTokens: usage.outputTokens + sign * other.outputTokens,
    cost: isPriced ? (usage.cost ?? 0) + sign * (other.cost ?? 0) : undefined,
  };
}

/** Follows what the session does not count: how full its context is, and what reviews have used. */
export class Spending {
  /** Is unknown until the model has answered. */
  contextTokens?: number;
  #reviews = NOTHING;

  constructor(
    private readonly contextWindow: number,
    earlier?: Spending,
  ) {
    this.contextTokens = earlier?.contextTokens;
    if (earlier) this.#reviews = earlier.#reviews;
  }

  follow(event: SessionEvent): void {
    if (event.subagent) return;
    if (event.type === "usage") this.contextTokens = event.usage.inputTokens + event.usage.outputTokens;
    if (event.type === "compaction") this.contextTokens = event.tokensAfter;
  }

  addReview(usage: Usage): void {
    this.#reviews = combine(this.#reviews, usage);
  }

  brief(session: Usage): string[] {
    const total = combine(session, this.#reviews);
    return [
      ...(this.contextTokens === undefined ? [] : [`context ${this.#percent()}`]),
      ...(isUsed(total) ? [dollars(total.cost)] : []),
    ];
  }

  describe(session: Usage): string {
    const window = `${this.contextWindow.toLocaleString("en-US")} tokens`;
    return [
      `Session: ${tokens(session)}`,
      ...(isUsed(this.#reviews) ? [`Reviews: ${tokens(this.#reviews)}`] : []),
      `Context: ${this.contextTokens === undefined ? `room for ${window}` : `${this.#percent()} of ${window}`}`,
      ...(combine(session, this.#reviews).cost === undefined ? [PRICE_HINT] : []),
    ].join("\n");
  }

  #percent(): string {
    return `${Math.ceil((100 * (this.contextTokens ?? 0)) / this.contextWindow)}%`;
  }
}
