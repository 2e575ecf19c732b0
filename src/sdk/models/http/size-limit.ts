import { AttemptError } from "./failure.js";

const MAX_MIB = 16;
/** No answer, event or error is held in memory beyond this size. */
export const MAX_BYTES = MAX_MIB * 2 ** 20;

export const tooLarge = (what: string) => new AttemptError("endless", `${what} is over ${MAX_MIB} MiB`);

/** Counts what is kept of a response, and fails the attempt once that is too much. */
export class SizeLimit {
  /** Counts the pieces that held visible text. Some proxies keep a stream alive with blank ones. */
  progress = 0;
  #bytes = 0;

  constructor(private readonly what = "the answer") {}

  add(piece: unknown): void {
    if (typeof piece === "string" && /[^\s\p{Cf}]/u.test(piece)) this.progress++;
    this.#bytes += Buffer.byteLength(typeof piece === "string" ? piece : JSON.stringify(piece ?? ""));
    if (this.#bytes > MAX_BYTES) throw tooLarge(this.what);
  }
}
