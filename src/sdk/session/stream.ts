import { abortable } from "../../util/abort.js";
import type { SessionEvent } from "../core/events.js";

/** Is how a turn reaches the code that reads its stream of events. */
export interface Reader {
  emit(event: SessionEvent): void;
  /** Resolves when the reader wants more than has been emitted, or `signal` aborts. */
  caughtUp(signal: AbortSignal): Promise<void>;
  /** Aborts when the reader leaves. */
  left: AbortSignal;
}

/** Makes a promise that can be resolved from outside. */
function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

type Run = (reader: Reader) => Promise<unknown>;

/** Yields what `run` emits, then ends as `run` does. */
export function streamOf(run: Run): AsyncIterableIterator<SessionEvent> {
  const leaving = new AbortController();
  const events = eventsOf(run, leaving.signal);
  return {
    next: () => events.next(),
    // A generator's own `return` waits for the next event, and a silent model sends none.
    return() {
      leaving.abort();
      return events.return();
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

async function* eventsOf(run: Run, left: AbortSignal): AsyncGenerator<SessionEvent, void> {
  let queue: SessionEvent[] = [];
  let news = latch();
  let backlog: ReturnType<typeof latch> | undefined;
  let ended = false;

  const running = run({
    emit(event) {
      queue.push(event);
      backlog ??= latch();
      news.open();
    },
    caughtUp: (signal) => abortable(backlog?.opened, signal).catch(() => {}),
    left,
  });
  const end = () => {
    ended = true;
    news.open();
  };
  const settled = running.then(end, end);

  try {
    while (queue.length > 0 || !ended) {
      if (queue.length === 0) {
        backlog?.open();
        backlog = undefined;
        news = latch();
        await news.opened;
      }
      const events = queue;
      queue = [];
      for (const event of events) yield event;
    }
    if (!left.aborted) await running;
  } finally {
    await settled;
  }
}
