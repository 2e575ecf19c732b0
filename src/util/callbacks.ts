import { AsyncLocalStorage } from "node:async_hooks";
import { abortable } from "./abort.js";

const current = new AsyncLocalStorage<{ owner: Callbacks | undefined }>();

/** Runs callbacks that hold up a queue. Code inside one must not wait for that queue, or it would deadlock. */
export class Callbacks {
  /** True if the caller runs inside a callback that `run` is still waiting for. */
  get inside(): boolean {
    return current.getStore()?.owner === this;
  }

  async run<T>(callback: () => T | PromiseLike<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
    const frame: { owner: Callbacks | undefined } = { owner: this };
    try {
      return await abortable(current.run(frame, callback), signal, graceMs);
    } finally {
      frame.owner = undefined;
    }
  }
}
