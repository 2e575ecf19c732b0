import { isObject } from "../../util/json.js";
import type { ModelResponse } from "../core/model.js";
import { costOf, type Price, type Usage } from "../core/usage.js";
import { iterationsOf } from "./anthropic/usage.js";
import { knownPrice } from "./known-models.js";

type GatewayUsage = { cost?: unknown; is_byok?: unknown; cost_details?: unknown };

/** Prices one model's responses: by the user's price, or else by what the service says, or else by the table. */
export class Pricing {
  /** The price in the service's own list of models, once that has been read. */
  listed?: Price;
  readonly #known: ReturnType<typeof knownPrice>;
  #hasWarned = false;

  constructor(
    readonly model: string,
    private readonly providerId: string | undefined,
    private readonly own?: Price,
  ) {
    this.#known = knownPrice(model, providerId);
  }

  /** False if there is no price, or only that of another version. */
  get isExact(): boolean {
    return Boolean(this.own ?? this.listed) || this.#known?.of === this.model;
  }

  priceAt(inputTokens = 0): Price | undefined {
    return this.own ?? this.listed ?? this.#known?.fact(inputTokens);
  }

  /** Returns the cost if the service's usage says more of it than its counts of tokens do. */
  billed(wireUsage: object): number | undefined {
    const charge = this.own ? 0 : gatewayCharge(wireUsage);
    // Some gateways report 0 for a model that they cannot price, and a budget would then never run out.
    if (charge > 0) return charge;
    const iterations = iterationsOf(wireUsage);
    if (!iterations.some(({ isFallback }) => isFallback)) return undefined;
    const costs = iterations.map(({ model = this.model, usage }) => {
      const other = model === this.model ? undefined : knownPrice(model, this.providerId);
      return costIfKnown(usage, other?.fact(usage.inputTokens ?? 0) ?? this.priceAt(usage.inputTokens));
    });
    return costs.every((cost) => cost !== undefined) ? costs.reduce((a, b) => a + b) : undefined;
  }

  /** Prices a response that has no cost yet. The first that is priced as another model says so. */
  addCost(response: ModelResponse): ModelResponse {
    const { usage = {}, warning } = response;
    const cost = usage.cost === undefined ? costIfKnown(usage, this.priceAt(usage.inputTokens)) : undefined;
    const priced = cost === undefined ? response : { ...response, usage: { ...usage, cost } };
    if (this.isExact || !this.#known || this.#hasWarned || usage.cost !== undefined) return priced;
    this.#hasWarned = true;
    const guess = `No price is known for ${this.model}, so costs and budgets use that of ${this.#known.of}. Set price to correct it.`;
    return { ...priced, warning: warning ? `${warning} ${guess}` : guess };
  }
}

/** With the user's own key at the vendor, OpenRouter's `cost` is only its fee. */
function gatewayCharge({ cost, is_byok, cost_details }: GatewayUsage): number {
  const upstream = is_byok && isObject(cost_details) ? cost_details.upstream_inference_cost : 0;
  return (Number(cost) || 0) + (Number(upstream) || 0);
}

function costIfKnown(usage: Partial<Usage>, price: Price | undefined): number | undefined {
  const { inputTokens, outputTokens, cachedTokens = 0 } = usage;
  if (!price || inputTokens === undefined || outputTokens === undefined) return undefined;
  return costOf({ ...usage, inputTokens, outputTokens, cachedTokens }, price);
}
