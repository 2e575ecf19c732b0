import { messageOf } from "./errors.js";

/** Wraps a listener so that it cannot break the work it watches. Its first error becomes a process warning. */
export function shielded<Args extends unknown[]>(
  name: string,
  listener: ((...args: Args) => unknown) | undefined,
): (...args: Args) => Promise<unknown> | undefined {
  let warned = false;
  const warn = (error: unknown) => {
    if (!warned) process.emitWarning(`${name} threw: ${messageOf(error)}`, "MinoWarning");
    warned = true;
  };
  return (...args) => {
    try {
      const result = listener?.(...args);
      if (result instanceof Promise) return result.catch(warn);
    } catch (error) {
      warn(error);
    }
    return undefined;
  };
}
