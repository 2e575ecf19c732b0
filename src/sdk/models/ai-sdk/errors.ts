import { messageOf } from "../../../util/errors.js";
import { isObject } from "../../../util/json.js";
import { AttemptError, networkFailure, replyFailure, streamFailure } from "../http/failure.js";

/** Classifies what a provider throws, or sends as an `error` part, as Mino's own transport would. */
export function attemptErrorOf(error: unknown): AttemptError {
  if (error instanceof AttemptError) return error;
  if (!(error instanceof Error)) return streamFailure(JSON.stringify({ error }));
  const { statusCode, responseHeaders, responseBody, isRetryable } = error as Error & Record<string, unknown>;
  if (typeof statusCode === "number" && statusCode >= 300) {
    const headers = isObject(responseHeaders) ? (responseHeaders as Record<string, string>) : {};
    return replyFailure(statusCode, headers, typeof responseBody === "string" ? responseBody : error.message);
  }
  if (/LoadAPIKey/.test(error.name) || /credential/i.test(error.message)) {
    return new AttemptError("providerAuth", error.message);
  }
  // A connection that breaks in the middle of a response is a TypeError whose cause says why.
  const isNetwork = isRetryable || statusCode === 200 || (error instanceof TypeError && error.cause);
  return isNetwork ? networkFailure(error) : new AttemptError("refused", messageOf(error));
}
