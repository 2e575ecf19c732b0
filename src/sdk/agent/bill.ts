import { MinoError } from "../core/errors.js";
import { type Amount, addAmounts, amountOf, NO_AMOUNT } from "../core/ledger.js";
import type { Model, ModelEvent } from "../core/model.js";
import { costOf, type Usage } from "../core/usage.js";
import { BYTES_PER_TOKEN } from "../models/tokens.js";
import type { Settle } from "./budget.js";
import type { Turn } from "./turn.js";

/** A response is assumed to stay within this many tokens, if its model states no limit. */
const DEFAULT_OUTPUT_TOKENS = 32_000;
/** Dense text, such as JSON or Chinese, has up to twice the tokens that its size suggests. */
const INPUT_MARGIN = 2;

/** Accounts for one request: it reserves each attempt in the budget, and counts the failed ones too. */
export class Bill implements AsyncDisposable {
  /** A model that races two services has two attempts under way. */
  readonly #reservations: Settle[] = [];
  #ended = false;
  #unsettled = NO_AMOUNT;
  /** What the service has counted of the attempt under way. It is absent until that attempt's response begins. */
  #reported?: Partial<Usage>;
  #bytesSinceReport = 0;

  constructor(
    private readonly turn: Turn,
    private readonly inputEstimate: number,
  ) {}

  /** Waits until the budget has room for an attempt. Throws `budget_spent` if it never will. */
  async reserve(): Promise<void> {
    await this.#closeAttempt();
    const { agent, scope } = this.turn;
    const most = mostThatItUses(agent.model, this.inputEstimate);
    this.#reservations.push(await agent.runtime.budget.reserve(most, scope.signal));
    if (!this.#ended && !scope.signal.aborted) return;
    await this.#closeAttempt();
    throw new MinoError("cancelled", "The request ended while this attempt waited for the budget.");
  }

  noteUsage(usage: Partial<Usage>): void {
    this.#reported = usage;
    if (usage.outputTokens !== undefined) this.#bytesSinceReport = 0;
  }

  noteOutput(text: string): void {
    this.#reported ??= {};
    this.#bytesSinceReport += Buffer.byteLength(text);
  }

  noteEvent(event: ModelEvent): void {
    if (event.type !== "retry") this.noteOutput(event.text);
    // Attempt 0 is no new attempt: the text is only sent again in another form.
    else if (event.attempt > 0) this.#countFailedAttempt();
  }

  /** Counts the attempt under way. Estimates fill in what the service left out. */
  count(reported: Partial<Usage>, outputEstimate: number): Usage {
    this.#reported = undefined;
    this.#bytesSinceReport = 0;
    return this.#add(reported, outputEstimate);
  }

  /** Counts a model that declined, while the attempt goes on with another. */
  countDeclined(reported: Partial<Usage>): void {
    this.#log(this.#add(reported, 0), this.turn.agent.log);
  }

  #add(reported: Partial<Usage>, outputEstimate: number): Usage {
    const { agent, scope } = this.turn;
    const { inputTokens = this.inputEstimate, cachedTokens = 0, cacheWriteTokens } = reported;
    const outputTokens = reported.outputTokens ?? outputEstimate;
    const counts = { inputTokens, cachedTokens, ...(cacheWriteTokens && { cacheWriteTokens }), outputTokens };
    const cost = reported.cost ?? (agent.model.price && costOf(counts, agent.model.price));
    const usage = cost === undefined ? counts : { ...counts, cost };
    this.#unsettled = addAmounts(this.#unsettled, amountOf(usage));
    // The session's log learns of each request at once, so that a crash hides none from its budget.
    if (agent.log !== agent.runtime.logs.main) this.#log(usage, agent.runtime.logs.main);
    scope.emit({ type: "usage", usage: { ...usage } });
    return usage;
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#ended = true;
    return this.#closeAttempt();
  }

  async #closeAttempt(): Promise<void> {
    this.#countFailedAttempt();
    for (const settle of this.#reservations.splice(0)) {
      const used = this.#unsettled;
      this.#unsettled = NO_AMOUNT;
      await settle(used);
    }
  }

  /** A service bills for a response that has begun, however it ends. */
  #countFailedAttempt(): void {
    if (!this.#reported) return;
    const { outputTokens: counted = 0, ...rest } = this.#reported;
    const usage = this.count(rest, counted + Math.ceil(this.#bytesSinceReport / BYTES_PER_TOKEN));
    this.#log(usage, this.turn.agent.log);
  }

  /** A log that has failed has stopped the turn already. */
  #log(usage: Usage, log: Turn["agent"]["log"]): void {
    if (!this.turn.agent.runtime.logs.failed.aborted) log.append({ kind: "usage", usage });
  }
}

/** Assumes the longest response, and a prompt that is all written to the cache if that costs more. */
function mostThatItUses({ price, contextWindow, maxOutputTokens }: Model, inputEstimate: number): Amount {
  const input = INPUT_MARGIN * inputEstimate;
  const output = maxOutputTokens ?? Math.min(DEFAULT_OUTPUT_TOKENS, contextWindow);
  const cost = price ? input * Math.max(price.input, price.cacheWrite ?? 0) + output * price.output : 0;
  return { tokens: input + output, cost: cost / 1e6 };
}
