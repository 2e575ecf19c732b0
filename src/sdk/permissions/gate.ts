import type { Callbacks } from "../../util/callbacks.js";
import { messageOf } from "../../util/errors.js";
import { Semaphore } from "../../util/semaphore.js";
import { blocked, ToolFailure } from "../core/errors.js";
import type { Notice } from "../core/events.js";
import { decide, type Effect, type Mode } from "./decide.js";
import type { CallRequest, Guard, Policy } from "./request.js";

/** Decides whether each call of a session or its subagents may run. It asks one question at a time. */
export class Gate {
  readonly #questions = new Semaphore(1);

  constructor(
    public mode: Mode,
    private readonly rules: { guard?: Guard; policies: readonly Policy[]; callbacks: Callbacks },
  ) {}

  /** Returns whether a policy was asked. Throws a `denied` failure when the call must not run. */
  async admit(request: CallRequest, effect: Effect, notice: Notice): Promise<boolean> {
    const { guard } = this.rules;
    const refusal = guard && (await this.#consult(guard, request, notice, "the guard failed."));
    if (typeof refusal === "string") throw blocked(refusal);
    if (decide(effect, this.mode) === "run") return false;
    return this.#questions.use(request.signal, async () => {
      // The mode may have changed while the question waited.
      if (decide(effect, this.mode) === "run") return false;
      await this.#ask(request, notice);
      return true;
    });
  }

  async #ask(request: CallRequest, notice: Notice): Promise<void> {
    for (const policy of this.rules.policies) {
      const answer = await this.#consult(policy, request, notice, false);
      if (answer === undefined) continue;
      // The answer is read loosely, since a JavaScript policy can return anything.
      const { approved, reason } =
        answer instanceof Object ? answer : { approved: answer, reason: undefined };
      if (approved === true) return;
      throw notApproved(reason);
    }
    throw notApproved();
  }

  async #consult<T>(
    rule: (request: CallRequest) => T | Promise<T>,
    request: CallRequest,
    notice: Notice,
    denial: T,
  ): Promise<T> {
    try {
      return await this.rules.callbacks.run(() => rule(request), request.signal);
    } catch (error) {
      request.signal.throwIfAborted();
      notice(`A policy or guard threw, so ${request.tool} was denied: ${messageOf(error)}`);
      return denial;
    }
  }
}

function notApproved(reason?: string): ToolFailure {
  return new ToolFailure("denied", `The user did not approve this call.${reason ? ` ${reason}` : ""}`);
}
