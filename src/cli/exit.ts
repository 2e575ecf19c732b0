import { constants } from "node:os";
import { type ErrorCode, MinoError } from "mino-sdk";
import { note } from "./progress.js";

/** The library's messages speak of its options. These name the command's way to the same end. */
const NEXT_STEPS: Partial<Record<ErrorCode, string>> = {
  limit_reached: "On the command line, raise --max-requests or --max-tool-calls.",
  budget_spent: "On the command line, raise --max-tokens.",
  model_auth: "Check the settings with mino doctor.",
};

let interrupted = false;

/** A mistake in what the user typed or saved. The command exits with 2. */
export function usageError(message: string): MinoError {
  return new MinoError("invalid_input", message);
}

/** The cause and the next step, with no stack. */
export function explain(error: unknown): string {
  const nextStep = error instanceof MinoError && NEXT_STEPS[error.code];
  const message = error instanceof Error ? error.message : String(error);
  return nextStep ? `${message}\n${nextStep}` : message;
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
