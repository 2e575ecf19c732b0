// These functions put counts and events into words. Callers make the text safe to print.

import { homedir } from "node:os";
import { sep } from "node:path";
import type { CallRequest, Mode, Session, SessionEvent, SubagentRef, TaskResult, Usage } from "mino-sdk";
import { dollars } from "../../util/dollars.js";
import { plural } from "../../util/text.js";
import { oneLine } from "./terminal.js";

export const MODE_MEANINGS: Record<Mode, string> = {
  manual: "Reads run; everything else asks.",
  "accept-edits": "Edits and sandboxed commands run without asking.",
  bypass: "Every call runs without asking, even a command outside the sandbox.",
};

/** A command that ran to its end has not failed as a tool, so its exit code stands in place of that word. */
export function resultHeading(status: string, text: string): string {
  const exitCode = status === "failed" && /(?:^|\n)Exit code: (\d+)$/.exec(text)?.[1];
  return exitCode ? `[Exit code: ${exitCode}]` : `[Tool result: ${status}]`;
}

export const withCommas = (value: number) => value.toLocaleString("en-US");

const tokenCount = (count: number) => `${withCommas(count)} token${count === 1 ? "" : "s"}`;

/** Describes a usage, as in `1,200 tokens in, 30 out · $0.01`. */
export function describeUsage({ inputTokens, cachedTokens, outputTokens, cost }: Usage): string {
  const cached = cachedTokens > 0 ? ` (${withCommas(cachedTokens)} cached)` : "";
  const price = inputTokens + outputTokens > 0 ? ` · ${dollars(cost)}` : "";
  return `${tokenCount(inputTokens)} in${cached}, ${withCommas(outputTokens)} out${price}`;
}

/** `start` is a reading of `performance.now()`. */
export function secondsSince(start: number, digits = 1): string {
  return `${((performance.now() - start) / 1000).toFixed(digits)} s`;
}

/** Shortens a path with `~` for the home folder. */
export function shortPath(path: string): string {
  return (path + sep).startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;
}

export function describeUnknownCalls({ unknownCalls }: Session): string {
  return [
    "This session was cut off during these calls, so their results are unknown:",
    ...unknownCalls.map((call) => `  ${oneLine(`${call.name} ${call.arguments}`)}`),
    "They will not run again. Check what they may have changed.",
  ].join("\n");
}

/** Returns the start of each line about a subagent, such as `[subagent 1/3 explorer] `. */
export function subagentTag(subagent: SubagentRef | undefined): string {
  if (!subagent) return "";
  return `[subagent ${subagent.position}/${subagent.total}${subagent.agent ? ` ${subagent.agent}` : ""}] `;
}

/** Describes a call by its tool and its first field. */
export function callSummary({ tool, fields }: Pick<CallRequest, "tool" | "fields">): string {
  const main = fields.find(({ kind }) => kind !== "subagent");
  return main ? `${tool} ${oneLine(main.value, 100)}` : tool;
}

/** Says how a subagent ended, and how many requests and calls it made. */
export function describeEnd(result: TaskResult<unknown>): string {
  const answered = result.limitReached ? "answered at its limit" : "completed";
  const status =
    result.status === "completed" ? answered : `${result.status}: ${oneLine(result.error.message)}`;
  return `${status} · ${plural(result.requests, "request")}, ${plural(result.toolCalls, "tool call")}`;
}

/** Describes the events that every command reports in the same words. */
export function remark(event: SessionEvent): string | undefined {
  switch (event.type) {
    case "notice":
      return event.message;
    case "retry":
      return `Trying again in ${(event.delayMs / 1000).toFixed(1)} s: ${oneLine(event.reason)}`;
    case "compaction":
      return `Compacted the conversation: ${tokenCount(event.tokensBefore)} before, ${withCommas(event.tokensAfter)} now.`;
    default:
      return undefined;
  }
}
