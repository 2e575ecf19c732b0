import { MinoError } from "../core/errors.js";
import type { Limits } from "../core/limits.js";
import type { Model } from "../core/model.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";

type Budget = Partial<Pick<Limits, "tokens" | "cost">>;

/** Counts tokens and dollars, and passes them up: from a subagent to its batch, its turn and the session. */
export class Meter {
  usage = NO_USAGE;

  constructor(
    private readonly parent?: Meter,
    private readonly budget: Budget = {},
  ) {}

  add(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    this.parent?.add(usage);
  }

  throwIfSpent(): void {
    this.parent?.throwIfSpent();
    const { tokens = Infinity, cost = Infinity } = this.budget;
    if (this.usage.inputTokens + this.usage.outputTokens >= tokens) {
      throw new MinoError("budget_spent", `The budget of ${tokens} tokens is spent. Raise limits.tokens.`);
    }
    if ((this.usage.cost ?? 0) >= cost) {
      throw new MinoError("budget_spent", `The budget of $${cost} is spent. Raise limits.cost.`);
    }
  }
}

/** A budget in dollars would never run out for a model with no price. */
export function refuseUnpriced(model: Model, { cost = Infinity }: Budget): void {
  if (model.price || cost === Infinity) return;
  throw new MinoError(
    "invalid_options",
    `limits.cost needs a price, and none is known for ${model.name}. Give the model a price, or use limits.tokens.`,
  );
}
