import * as z from "zod";
import { abortable } from "../../util/abort.js";
import { checkOptions } from "../check.js";
import { MinoError } from "../core/errors.js";
import {
  type Amount,
  addAmounts,
  describeLimit,
  type Ledger,
  NO_AMOUNT,
  newLedger,
  reachedLimit,
  settle,
  tryReserve,
} from "../core/ledger.js";

/** Ends a reservation with what its request used. */
export type Settle = (used: Amount) => Promise<void>;

/** A ceiling on the requests of all the sessions and reviews that are given it. */
export interface Budget {
  readonly limits: Partial<Amount>;
  /** Throws `budget_spent` if nothing is left. A budget that another machine keeps cannot tell at once, and lacks this. */
  throwIfSpent?(): void;
  /** Sets aside the most that a request may use. Waits while those under way could use up the rest. */
  reserve(estimate: Amount, signal: AbortSignal): Promise<Settle>;
}

/** Makes a budget in tokens, US dollars or both, which several sessions and reviews can share. */
export function createBudget(limits: { tokens?: number | undefined; cost?: number | undefined }): Budget {
  const amount = z.number().min(0).or(z.literal(Infinity)).optional();
  const schema = z.strictObject({ tokens: amount, cost: amount });
  return new LocalBudget(checkOptions(schema, limits, "createBudget"));
}

/** A budget for the requests of one process. */
export class LocalBudget implements Budget {
  readonly #ledger: Ledger;
  #reservations = 0;
  /** These wake the requests that wait for another to end. */
  readonly #waiting: (() => void)[] = [];

  /** Each request is reserved in `shared` as well. */
  constructor(
    readonly limits: Partial<Amount>,
    private readonly shared?: Budget,
  ) {
    this.#ledger = newLedger(limits);
  }

  /** Counts what another process has spent on work that this one takes up. */
  carryOver(spent: Amount): void {
    this.#ledger.spent = addAmounts(this.#ledger.spent, spent);
  }

  throwIfSpent(): void {
    this.shared?.throwIfSpent?.();
    const unit = reachedLimit(this.#ledger.spent, this.limits);
    if (!unit) return;
    // The message names no option, since users of the command and the Action read it too.
    const message = `The budget of ${describeLimit(unit, this.limits)} is spent. Raise it to go on.`;
    throw new MinoError("budget_spent", message);
  }

  async reserve(estimate: Amount, signal: AbortSignal): Promise<Settle> {
    const id = `${++this.#reservations}`;
    while (!tryReserve(this.#ledger, id, estimate)) {
      this.throwIfSpent();
      await abortable(new Promise<void>((wake) => this.#waiting.push(wake)), signal);
    }
    const settleShared = await this.shared?.reserve(estimate, signal).catch((error: unknown) => {
      this.#settle(id, NO_AMOUNT);
      throw error;
    });
    return async (used) => {
      this.#settle(id, used);
      await settleShared?.(used);
    };
  }

  #settle(id: string, used: Amount): void {
    settle(this.#ledger, id, used);
    for (const wake of this.#waiting.splice(0)) wake();
  }
}
