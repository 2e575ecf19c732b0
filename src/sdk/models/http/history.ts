import type { Message } from "../../core/messages.js";
import type { Protocol } from "./protocol.js";
import { withLeadingCommas } from "./serialise.js";

/** Where a protocol joins blocks, this is the role of the message that is still open. */
type Side = "user" | "assistant" | undefined;

/** `end` is where the message's bytes end. */
type Entry<State> = { message: Message; state?: State; cacheMark: boolean; end: number; side: Side };

/** One conversation as the items of a JSON list. It serialises only from the first message that has changed. */
export class EncodedHistory<State> {
  readonly #entries: Entry<State>[] = [];
  #bytes = Buffer.alloc(0);

  constructor(private readonly protocol: Protocol<State>) {}

  /** Returns the items, each with a comma before it. The bytes are valid until the next call. */
  encode(messages: readonly Message[], states: readonly (State | undefined)[]): Buffer {
    const entries = this.#entries;
    const marks = this.protocol.cacheMarks?.(messages) ?? [];
    const changed = entries.findIndex(
      ({ message, state, cacheMark }, index) =>
        !isSame(message, messages[index]) || state !== states[index] || cacheMark !== marks.includes(index),
    );
    if (changed >= 0) entries.length = changed;
    for (const message of messages.slice(entries.length))
      this.#add(message, states[entries.length], marks.includes(entries.length));
    const { end = 0, side } = entries.at(-1) ?? {};
    const length = side ? this.#write(end, "]}") : end;
    return this.#bytes.subarray(0, length);
  }

  #add(message: Message, state: State | undefined, cacheMark: boolean): void {
    let { end = 0, side } = this.#entries.at(-1) ?? {};
    let text = withLeadingCommas(this.protocol.items(message, state, cacheMark));
    // Each run of blocks from one side makes one message. Tool results belong to the user's side.
    const ownSide = message.role === "assistant" ? "assistant" : "user";
    if (this.protocol.joinsBlocks && text && side !== ownSide) {
      text = `${side ? "]}" : ""},{"role":"${ownSide}","content":[${text.slice(1)}`;
      side = ownSide;
    }
    this.#entries.push({ message, state, cacheMark, end: this.#write(end, text), side });
  }

  /** Returns where the text ends. */
  #write(start: number, text: string): number {
    const end = start + Buffer.byteLength(text);
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], end * 2);
    return start + this.#bytes.write(text, start);
  }
}

/** A protocol that splits or adds user messages makes them anew for each request. */
function isSame(known: Message, given: Message | undefined): boolean {
  if (known === given) return true;
  return (
    known.role === "user" &&
    given?.role === "user" &&
    known.text === given.text &&
    known.images === given.images
  );
}
