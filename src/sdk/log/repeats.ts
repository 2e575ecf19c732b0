import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../../util/json.js";
import { once } from "../../util/once.js";
import type { ToolCall } from "../core/messages.js";
import type { RecordOf } from "./records.js";

/** A circle of more calls than this is not noticed, so that a step costs the same however long the turn is. */
const REMEMBERED_CALLS = 8;
const TIMES_TO_NOTICE = 3;

interface Seen {
  call: ToolCall;
  input(): unknown;
  result: RecordOf<"tool_result">;
  /** How often it has had this result since any call brought something new. */
  times: number;
  /** How many of those were failures, since any call succeeded. */
  failures: number;
}

/** Counts the calls that come again with the same result, in a row or by turns with others that do. */
export class Repeats {
  #recent: Seen[] = [];
  #noticed = false;

  /** `beginsCircle` is true once for each circle, when the first of its calls has come often enough. */
  add(call: ToolCall, result: RecordOf<"tool_result">): { beginsCircle: boolean; failures: number } {
    const input = once(() => parseJson(call.arguments) ?? call.arguments);
    let seen = this.#recent.find(
      (other) =>
        other.call.name === call.name &&
        isSameResult(other.result, result) &&
        (other.call.arguments === call.arguments || isDeepStrictEqual(other.input(), input())),
    );
    const succeeded = result.status === "completed";
    for (const other of this.#recent) {
      if (!seen) other.times = 0;
      if (!seen || succeeded) other.failures = 0;
      // A result that changes back and forth is news each time.
      if (other !== seen && other.call.name === call.name && other.call.arguments === call.arguments)
        other.times = other.failures = 0;
    }
    if (!seen) {
      this.#noticed = false;
      seen = { call, input, result, times: 0, failures: 0 };
      if (this.#recent.push(seen) > REMEMBERED_CALLS) this.#recent.shift();
    }
    seen.times++;
    if (!succeeded) seen.failures++;
    const beginsCircle = !this.#noticed && seen.times === TIMES_TO_NOTICE;
    this.#noticed ||= beginsCircle;
    return { beginsCircle, failures: seen.failures };
  }
}

function isSameResult(a: RecordOf<"tool_result">, b: RecordOf<"tool_result">): boolean {
  return a.text === b.text && a.status === b.status && isDeepStrictEqual(a.images, b.images);
}
