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
  // A generator takes several promises for each value, so it yields all the events that have come as one.
  const batches = batchesOf(run, leaving.signal);
  let batch: Iterator<SessionEvent> = [].values();
  let refilling: Promise<boolean> | undefined;
  async function refill(): Promise<boolean> {
    const { done, value } = await batches.next().finally(() => {
      refilling = undefined;
    });
    if (!done) batch = value.values();
    return !done;
  }
  function next(): Promise<IteratorResult<SessionEvent>> {
    const result = batch.next();
    if (!result.done) return Promise.resolve(result);
    refilling ??= refill();
    return refilling.then((hasMore) => (hasMore ? next() : result));
  }
  return {
    next,
    // A generator's own `return` waits for the next event, and a silent model sends none.
    async return() {
      leaving.abort();
      await batches.return();
      batch = [].values();
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

async function* batchesOf(run: Run, left: AbortSignal): AsyncGenerator<SessionEvent[], void> {
  let queue: SessionEvent[] = [];
  let news = latch();
  let backlog: ReturnType<typeof latch> | undefined;
  let ended = false;

  const running = run({
    emit(event) {
      if (queue.push(event) > 1) return;
      backlog ??= latch();
      news.open();
    },
    caughtUp: async (signal) => backlog && abortable(backlog.opened, signal).catch(() => {}),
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
      yield events;
    }
    if (!left.aborted) await running;
  } finally {
    await settled;
  }
}
