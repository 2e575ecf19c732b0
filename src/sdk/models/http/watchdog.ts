import { AttemptError } from "./failure.js";
import { LONGEST_TIMER_MS } from "./options.js";
import type { SizeLimit } from "./size-limit.js";

/** A model may queue or reason behind keep-alives, so these may last this many times as long as silence. */
export const STALL_FACTOR = 3;

/** Aborts a response that falls silent, or whose stream goes on while `answer` does not grow. */
export function watchdog(stop: AbortController, idleMs: number, answer: SizeLimit) {
  const silence = () => stop.abort(new AttemptError("silence", `nothing came for ${idleMs / 1000} s`));
  const idle = setTimeout(silence, Math.min(idleMs, LONGEST_TIMER_MS));
  const stallMs = STALL_FACTOR * idleMs;
  let [progress, grewAt] = [answer.progress, performance.now()];
  return {
    /** Call this for each piece of the stream. */
    notePiece(): void {
      idle.refresh();
      if (answer.progress > progress) [progress, grewAt] = [answer.progress, performance.now()];
      else if (performance.now() - grewAt > stallMs)
        stop.abort(new AttemptError("stall", `only keep-alives came for ${stallMs / 1000} s`));
    },
    [Symbol.dispose]: () => clearTimeout(idle),
  };
}
