import { setTimeout as sleep } from "node:timers/promises";
import { once } from "../../../util/once.js";
import { redactor } from "../../../util/redact.js";
import { knownSecrets, withoutScheme } from "../../../util/secrets.js";
import { ellipsize, plural } from "../../../util/text.js";
import { MinoError, RequestRefused, stopped } from "../../core/errors.js";
import type { ModelRequest, ModelResponse } from "../../core/model.js";
import { AttemptError, type FailureKind } from "./failure.js";

const DEFAULT_RETRIES = 4;
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
/** Most rate limits count by the minute, and four waits that double from this one outlast it. */
const FIRST_RATE_LIMIT_DELAY_MS = 5000;
/** A request fails at once if the service asks for a longer wait than this. */
const LONGEST_WAIT_MS = 300_000;
const BAD_CALL_NOTE = "Your last tool call was rejected. Make it again, with valid arguments. The error:";

type Retry = { kind: FailureKind; delayMs: number };

/** One try at a request. `failures` says why the earlier tries failed, so that this one can avoid it. */
export type Attempt = ModelRequest & { failures: readonly FailureKind[] };

interface Sender {
  send(attempt: Attempt): Promise<ModelResponse>;
  /** Names the service in errors. */
  address(): string;
  /** Services echo credentials in their errors, so these values are taken out. */
  secrets?(): string[];
}

/** Retries one model's requests. A rate limit that one of them meets holds back all the others. */
export class Retrier {
  #pausedUntil = 0;

  constructor(private readonly maxRetries?: number) {}

  respond(request: ModelRequest, sender: Sender): Promise<ModelResponse> {
    return this.#respond(request, sender).catch((error) => {
      throw request.signal.aborted ? stopped(request.signal) : error;
    });
  }

  async #respond(request: ModelRequest, sender: Sender): Promise<ModelResponse> {
    const { signal, emit } = request;
    const retries: Retry[] = [];
    let { messages } = request;
    const onStart = once(() => request.onStart?.());
    for (let waitedUntil = 0; ; ) {
      // Another request may extend the pause while this one waits.
      while (this.#pausedUntil > Math.max(waitedUntil, performance.now())) {
        waitedUntil = this.#pausedUntil;
        const delayMs = Math.ceil(waitedUntil - performance.now());
        emit({
          type: "retry",
          attempt: retries.length + 1,
          delayMs,
          reason: "Another request met a rate limit.",
        });
        await sleep(delayMs, undefined, { signal });
      }
      if (retries.length > 0) await request.beforeRetry?.();
      // A response that has begun is billed, even if it fails before the service has counted it.
      const onAttemptStart = once(() => {
        request.onUsage?.({});
        onStart();
      });
      try {
        const failures = retries.map(({ kind }) => kind);
        const response = await sender.send({ ...request, messages, failures, onStart: onAttemptStart });
        onStart();
        return response;
      } catch (error) {
        if (signal.aborted || !(error instanceof AttemptError)) throw error;
        // Shrinking the text would not cure a request that its images make too large.
        const blamesImages = error.kind === "tooLarge" && messages.some((message) => "images" in message);
        const failure = blamesImages ? new AttemptError("refused", error.message) : error;
        const reason = redactedReason(failure, sender.secrets?.() ?? []);
        const delayMs = retryDelay(failure, retries, this.maxRetries);
        if (delayMs === undefined) throw finalError(failure, reason, sender.address(), retries.length + 1);
        retries.push({ kind: failure.kind, delayMs });
        waitedUntil = performance.now() + delayMs;
        if (failure.kind === "rateLimit") this.#pausedUntil = Math.max(this.#pausedUntil, waitedUntil);
        if (failure.kind === "badCall") {
          messages = [...request.messages, { role: "user", text: `${BAD_CALL_NOTE} ${reason}` }];
        }
        emit({ type: "retry", attempt: retries.length, delayMs, reason });
        await sleep(delayMs, undefined, { signal });
      }
    }
  }
}

/** Returns undefined if the request should not be retried. Rate limits are counted apart from other failures. */
function retryDelay(failure: AttemptError, all: readonly Retry[], maxRetries?: number): number | undefined {
  const { handling, waitMs } = failure;
  const isRateLimit = failure.kind === "rateLimit";
  const earlier = all.filter(({ kind }) => (kind === "rateLimit") === isRateLimit);
  if (!handling.retry) return undefined;
  if (earlier.length >= (maxRetries ?? DEFAULT_RETRIES)) {
    if (!isRateLimit || !waitMs || maxRetries !== undefined) return undefined;
    const delayMs = Math.max(waitMs, backoff(earlier.length - DEFAULT_RETRIES));
    return earlier.reduce((sum, retry) => sum + retry.delayMs, delayMs) <= LONGEST_WAIT_MS
      ? delayMs
      : undefined;
  }
  if (handling.retry === "once") return earlier.some(({ kind }) => kind === failure.kind) ? undefined : 0;
  if (waitMs !== undefined) return waitMs <= LONGEST_WAIT_MS ? waitMs : undefined;
  if (!isRateLimit) return backoff(earlier.length);
  return FIRST_RATE_LIMIT_DELAY_MS * 2 ** Math.min(earlier.length, 3) + backoff(earlier.length);
}

function backoff(retries: number): number {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** retries, LONGEST_DELAY_MS);
  return Math.round(ceiling * (0.5 + Math.random() / 2));
}

/** Returns one short, printable line. */
function redactedReason(failure: AttemptError, values: string[]): string {
  const redacted = redactor([...knownSecrets(), ...values.map(withoutScheme)])(failure.message);
  return ellipsize(redacted.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim(), 500);
}

function finalError(failure: AttemptError, reason: string, address: string, attempts: number): MinoError {
  const { code = "model_error", advice } = failure.handling;
  const times = attempts > 1 ? ` after ${plural(attempts, "attempt")}` : "";
  const wait = failure.waitMs ? ` It asks for a wait of ${Math.ceil(failure.waitMs / 1000)} s.` : "";
  const message = `The request to ${address} failed${times}: ${reason.replace(/\.$/, "")}.${wait} ${advice}`;
  const refused = ["refused", "declined", "filtered"].includes(failure.kind);
  return refused ? new RequestRefused(code, message) : new MinoError(code, message);
}
