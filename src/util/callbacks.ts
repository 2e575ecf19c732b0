import { AsyncLocalStorage } from "node:async_hooks";
import { abortable } from "./abort.js";

const current = new AsyncLocalStorage<{ owner: Callbacks | undefined }>();

/** Runs the user's code that holds one of a session's queues, so that a call back into them is noticed. */
export class Callbacks {
  /** Whether the caller is such code, and is still being waited for. */
  get inside(): boolean {
    return current.getStore()?.owner === this;
  }

  async run<T>(callback: () => T | PromiseLike<T>, signal: AbortSignal): Promise<T> {
    const frame: { owner: Callbacks | undefined } = { owner: this };
    try {
      return await abortable(current.run(frame, callback), signal);
    } finally {
      frame.owner = undefined;
    }
  }
}
