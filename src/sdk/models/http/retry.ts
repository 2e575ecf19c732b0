import { ellipsize, plural } from "../../../util/text.js";
import { MinoError, RequestRefused } from "../../core/errors.js";
import type { AttemptError } from "./failure.js";
import { addressOf, type Service } from "./service.js";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
/** A request fails at once if the service asks for a longer wait than this. */
const LONGEST_WAIT_MS = 120_000;
const SHORTEST_SECRET = 4;

/** Returns undefined if the request should not be retried. `earlier` holds this request's failures so far. */
export function retryDelay(
  failure: AttemptError,
  earlier: readonly AttemptError[],
  maxRetries: number,
): number | undefined {
  const { retry } = failure.handling;
  if (!retry || earlier.length >= maxRetries) return undefined;
  if (retry === "once") return earlier.some(({ kind }) => kind === failure.kind) ? undefined : 0;
  if (failure.waitMs !== undefined) return failure.waitMs <= LONGEST_WAIT_MS ? failure.waitMs : undefined;
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** earlier.length, LONGEST_DELAY_MS);
  return Math.round(ceiling * (0.5 + Math.random() / 2));
}

/** Returns one short, printable line. Services echo credentials in their errors, so those are taken out. */
export function redactedReason(
  failure: AttemptError,
  { url }: Service,
  credentials: Record<string, string>,
): string {
  const secrets = [...Object.values(credentials), ...url.searchParams.values()]
    .map((value) => value.replace(/^(Bearer|Basic) /i, ""))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  const redacted = secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), failure.message);
  return ellipsize(redacted.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim(), 500);
}

export function finalError(
  failure: AttemptError,
  reason: string,
  service: Service,
  attempts: number,
): MinoError {
  const { code = "model_error", advice } = failure.handling;
  const times = attempts > 1 ? ` after ${plural(attempts, "attempt")}` : "";
  const wait = failure.waitMs ? ` It asks for a wait of ${Math.ceil(failure.waitMs / 1000)} s.` : "";
  const cause = reason.replace(/\.$/, "");
  const message = `The request to ${addressOf(service)} failed${times}: ${cause}.${wait} ${advice}`;
  const refused = failure.kind === "refused" || failure.kind === "filtered";
  return refused ? new RequestRefused(code, message) : new MinoError(code, message);
}
