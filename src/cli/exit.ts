import { constants } from "node:os";
import { MinoError } from "mino-sdk";
import { note } from "./progress.js";

/** The library's messages name its options. These are the command's ways to the same ends. */
const OWN_WORDS: [RegExp, string][] = [
  [/\blimits\.(requests|subagentRequests)\b/, "--max-requests"],
  [/\blimits\.(toolCalls|subagentToolCalls)\b/, "--max-tool-calls"],
  [/\blimits\.tokens\b/, "--max-tokens"],
  [/^Invalid options for \w+\. sandbox\.hosts\[\d+\]/, "--allow-host, or sandbox.hosts in config.json"],
  [/\bcontextWindow\b/, "context_window in config.json"],
  [/\bor (pass )?apiKey\b/, "or api_key in config.json"],
  [/^Invalid options for openaiModel in (\w+)\./, "$1:"],
];

let interrupted = false;

/** A mistake in what the user typed or saved. The command exits with 2. */
export function usageError(message: string): MinoError {
  return new MinoError("invalid_input", message);
}

/** The cause and the next step, with no stack. */
export function explain(error: unknown): string {
  if (!(error instanceof MinoError)) return error instanceof Error ? error.message : String(error);
  return OWN_WORDS.reduce((message, [theirs, ours]) => message.replace(theirs, ours), error.message);
}

/** Reports the error that ended a command, and sets the exit code. */
export function fail(error: unknown): void {
  if (interrupted) return;
  const code = error instanceof MinoError ? error.code : undefined;
  process.exitCode =
    code === "invalid_options" || code === "invalid_input" ? 2 : code === "cancelled" ? 130 : 1;
  note(`mino: ${explain(error)}`, "red");
}

/**
 * Aborts on one of these signals, or when nobody reads the output any more, so that the command can
 * clean up. The same signal again ends the process at once.
 */
export function interruption(signals: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"]): AbortSignal {
  const controller = new AbortController();
  const stop = (signal: NodeJS.Signals) => {
    interrupted = true;
    process.exitCode ??= 128 + constants.signals[signal];
    controller.abort();
  };
  for (const signal of signals) process.once(signal, stop);
  process.stdout.once("error", () => stop("SIGPIPE"));
  return controller.signal;
}
