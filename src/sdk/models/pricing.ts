import { isObject } from "../../util/json.js";
import { costOf, type Price, type Usage } from "../core/usage.js";
import { knownPrice } from "./known-models.js";

type GatewayUsage = { cost?: unknown; is_byok?: unknown; cost_details?: unknown };

/** Prices one model's responses: by the user's price, or else by what the service says, or else by the table. */
export class Pricing {
  /** The price in the service's own list of models, once that has been read. */
  listed?: Price;
  /** Each model that is priced as another gets one of these. The next response takes them to the user. */
  readonly warnings: string[] = [];
  readonly #known: ReturnType<typeof knownPrice>;
  readonly #guessed = new Set<string>();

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

  /** Returns what a gateway says that the whole response cost, if that can be believed. */
  billed({ cost, is_byok, cost_details }: GatewayUsage): number | undefined {
    const fee = Number(cost) || 0;
    const upstream = Number(isObject(cost_details) && cost_details.upstream_inference_cost) || 0;
    // With the user's own key at the vendor, OpenRouter's `cost` is only its fee.
    const charge = (is_byok ?? upstream > fee) ? upstream && upstream + fee : fee;
    // Some gateways report 0 for a model that they cannot price, and a budget would then never run out.
    return charge > 0 && !this.own ? charge : undefined;
  }

  /** Prices tokens by the list. After a fallback, `model` names the one that used them. */
  estimate(usage: Partial<Usage> = {}, model = this.model): number | undefined {
    const { inputTokens, outputTokens, cachedTokens = 0 } = usage;
    const other = model === this.model ? undefined : knownPrice(model, this.providerId);
    const pricedAs = other?.of ?? (this.isExact ? this.model : this.#known?.of);
    if (pricedAs && pricedAs !== model && !this.#guessed.has(model)) {
      this.#guessed.add(model);
      const advice = model === this.model ? " Set price to correct it." : "";
      this.warnings.push(
        `No price is known for ${model}, so costs and budgets use that of ${pricedAs}.${advice}`,
      );
    }
    const price = other?.fact(inputTokens ?? 0) ?? this.priceAt(inputTokens);
    if (!price || inputTokens === undefined || outputTokens === undefined) return undefined;
    return costOf({ ...usage, inputTokens, outputTokens, cachedTokens }, price);
  }
}
