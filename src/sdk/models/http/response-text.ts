import type { ModelEvent } from "../../core/model.js";

const OPEN = "<think>";
const CLOSE = "</think>";
/** Reasoning ends with the tag right after a sentence, or alone on a line that no colon introduces. */
const REASONING_END =
  /<\/think>(?:(?<=[.!?。！？]<\/think>)(?![ "'])|(?<=(?:^\s*|[^:\s]\s*\n)<\/think>)(?=\r?\n|$))/;

/** The text of one response. Local models put reasoning in it, between tags that chunks may split. */
export class ResponseText {
  #place: "start" | "thinking" | "gap" | "text" = "start";
  #held = "";
  #text = "";
  #reasoned = false;

  constructor(private readonly emit: (event: ModelEvent) => void) {}

  reason(text: string): void {
    if (!text) return;
    this.#reasoned = true;
    this.emit({ type: "reasoning", text });
  }

  write(piece: string): void {
    if (this.#place === "text") this.#say(piece);
    else if (this.#place === "thinking") this.#think(this.#release() + piece);
    else if (piece.trim()) this.#begin(this.#release() + piece);
    else this.#held += piece;
  }

  end(): string {
    if (this.#place === "thinking") this.reason(this.#release());
    else this.#say(this.#release().trim());
    if (!this.#reasoned) this.#takeBackReasoning();
    return this.#text;
  }

  #release(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }

  #say(text: string): void {
    if (!text) return;
    this.#text += text;
    this.emit({ type: "text", text });
  }

  #begin(text: string): void {
    const start = text.trimStart();
    if (start.startsWith(OPEN)) {
      this.#place = "thinking";
      this.#think(start.slice(OPEN.length));
    } else if (OPEN.startsWith(start)) {
      this.#held = text;
    } else {
      this.#say(this.#place === "gap" ? start : text);
      this.#place = "text";
    }
  }

  #think(text: string): void {
    const close = text.indexOf(CLOSE);
    if (close >= 0) {
      this.reason(text.slice(0, close));
      this.#place = "gap";
      this.#begin(text.slice(close + CLOSE.length));
      return;
    }
    const tail = text.slice(Math.max(0, text.lastIndexOf("<")));
    this.#held = CLOSE.startsWith(tail) ? tail : "";
    this.reason(text.slice(0, text.length - this.#held.length));
  }

  /** Some templates put the opening tag in the prompt, so only the closing one reveals the reasoning. */
  #takeBackReasoning(): void {
    const text = this.#text;
    const close = text.search(REASONING_END);
    if (close < 0 || text.lastIndexOf(OPEN, close) >= 0) return;
    // After an odd number of backticks, the tag is quoted in code.
    if (text.slice(0, close).split("`").length % 2 === 0) return;
    this.emit({ type: "retry", attempt: 0, delayMs: 0, reason: "The text so far began with reasoning." });
    this.#text = "";
    this.reason(text.slice(0, close));
    this.#say(text.slice(close + CLOSE.length).trimStart());
  }
}
