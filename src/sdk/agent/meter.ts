import { MinoError } from "../core/errors.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";

/** Counts tokens, and passes them up: from a subagent to its batch, its turn and the session. */
export class Meter {
  usage = NO_USAGE;

  constructor(
    private readonly parent?: Meter,
    private readonly limit = Number.POSITIVE_INFINITY,
  ) {}

  add(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    this.parent?.add(usage);
  }

  throwIfSpent(): void {
    this.parent?.throwIfSpent();
    if (this.usage.inputTokens + this.usage.outputTokens < this.limit) return;
    throw new MinoError("budget_spent", `The budget of ${this.limit} tokens is spent. Raise limits.tokens.`);
  }
}
