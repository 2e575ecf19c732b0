import { type Redact, redactor, streamRedactor } from "../../util/redact.js";
import { plainSoFar, plainText } from "../../util/terminal-text.js";
import { truncateMiddle } from "../../util/text.js";
import { MAX_RESULT_BYTES } from "../core/limits.js";

/** Leaves room in a tool result to say how the command ended, and which files it could not read. */
const MAX_OUTPUT_BYTES = MAX_RESULT_BYTES - 2048;

/** A listener may keep all that it gets, so a flood must not reach it. */
const MAX_STREAMED_BYTES = 1024 * 1024;

/** Holds the start and the end of the redacted output, so that a flood costs no memory. */
export class CappedOutput {
  /** Is set once the middle is first dropped. */
  #start = "";
  #kept = "";
  #bytes = 0;
  #dropped = 0;

  readonly #redact: Redact;
  /** Secrets go before the middle does, or a cut could leave half of one. */
  readonly #stream: ReturnType<typeof streamRedactor>;

  constructor(
    secrets: string[],
    private readonly listener?: (text: string) => void,
  ) {
    this.#redact = redactor(secrets);
    this.#stream = streamRedactor(secrets, (text) => this.#keep(text));
  }

  add(text: string): void {
    this.#stream.add(text);
  }

  #keep(text: string): void {
    if (this.#bytes < MAX_STREAMED_BYTES) this.listener?.(text);
    this.#bytes += Buffer.byteLength(text);
    this.#kept += text;
    if (this.#kept.length <= 8 * MAX_OUTPUT_BYTES) return;
    // Colours and old frames go first, so that they push out no real output.
    this.#kept = plainSoFar(this.#kept);
    if (this.#kept.length <= 4 * MAX_OUTPUT_BYTES) return;
    const middle = this.#kept.slice(this.#start ? 0 : MAX_OUTPUT_BYTES, -MAX_OUTPUT_BYTES);
    this.#dropped += Buffer.byteLength(middle);
    this.#start ||= this.#kept.slice(0, MAX_OUTPUT_BYTES);
    this.#kept = this.#kept.slice(-MAX_OUTPUT_BYTES);
  }

  /** Adds notes of Mino's own, each on a new line. */
  addLines(lines: readonly string[]): void {
    for (const line of lines) {
      this.#stream.end();
      this.add(this.#kept === "" || this.#kept.endsWith("\n") ? line : `\n${line}`);
    }
  }

  text(): string {
    this.#stream.end();
    return this.soFar();
  }

  /** The text of a program that may still run. It lacks an end that could be the start of a secret. */
  soFar(): string {
    // A secret that was printed in pieces, with the cursor moved between them, is whole only in the plain text.
    return truncateMiddle(this.#redact(this.#start + plainText(this.#kept)), MAX_OUTPUT_BYTES, this.#dropped);
  }
}
