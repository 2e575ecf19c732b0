import type { ModelRequest, ModelResponse } from "../../core/model.js";
import { fallbackAttempts } from "../anthropic/usage.js";
import type { Pricing } from "../pricing.js";
import { SizeLimit } from "./size-limit.js";

const OPEN = "<think>";
const CLOSE = "</think>";
/** Reasoning ends with the tag right after a sentence, or alone on a line that no colon introduces. */
const REASONING_END =
  /<\/think>(?:(?<=[.!?。！？]<\/think>)(?![ "'])|(?<=(?:^\s*|[^:\s]\s*\n)<\/think>)(?=\r?\n|$))/;

/** Collects and streams a response's text and usage, and separates the reasoning that local models put in <think> tags. */
export class ResponseOutput {
  /** A reader adds to this whatever else it keeps, such as a signature. */
  readonly size = new SizeLimit();
  usage: ModelResponse["usage"];
  /** Names the model that took over from one that declined. */
  fallbackModel?: string;
  #section: "start" | "thinking" | "gap" | "text" = "start";
  #buffered = "";
  /** A list takes a quarter of the memory of a string that grows piece by piece. */
  #pieces: string[] = [];
  #reasoned = false;
  /** A stream may list the declined attempts more than once. */
  #declinedCount = 0;

  constructor(
    private readonly request: Pick<ModelRequest, "emit" | "onUsage" | "onDeclined" | "onArguments">,
    private readonly pricing: Pricing,
  ) {}

  /** Counts and streams a piece of a call's arguments, which the reader itself keeps. */
  streamArguments(piece = "", call?: { id?: string; name?: string }): void {
    this.size.add(piece);
    this.request.onArguments?.(piece, call);
  }

  /** A reader calls this as soon as the service gives a count, since the response may yet fail. */
  countTokens(counts: NonNullable<ModelResponse["usage"]>, wireUsage: object = {}): void {
    const billed = this.pricing.billed(wireUsage);
    const attempts = fallbackAttempts(wireUsage);
    for (const { model, usage } of attempts.slice(this.#declinedCount, -1)) {
      this.#declinedCount++;
      this.request.onDeclined?.({ ...usage, cost: billed ? 0 : this.pricing.estimate(usage, model) });
    }
    const last = attempts.at(-1);
    this.fallbackModel = last?.model ?? this.fallbackModel;
    const cost = billed ?? (last && this.pricing.estimate(counts, last.model));
    this.usage = cost === undefined ? counts : { ...counts, cost };
    this.request.onUsage?.(this.usage);
  }

  reason(text: string): void {
    this.size.add(text);
    this.#emitReasoning(text);
  }

  #emitReasoning(text: string): void {
    if (!text) return;
    this.#reasoned = true;
    this.request.emit({ type: "reasoning", text });
  }

  write(piece: string): void {
    this.size.add(piece);
    if (this.#section === "text") this.#emitText(piece);
    else if (this.#section === "thinking") this.#writeReasoning(this.#takeBuffered() + piece);
    else if (piece.trim()) this.#writeBeginning(this.#takeBuffered() + piece);
    else this.#buffered += piece;
  }

  end(): string {
    if (this.#section === "thinking") this.#emitReasoning(this.#takeBuffered());
    else this.#emitText(this.#takeBuffered().trim());
    if (!this.#reasoned) this.#separateUntaggedReasoning();
    return this.#pieces.join("");
  }

  #takeBuffered(): string {
    const held = this.#buffered;
    this.#buffered = "";
    return held;
  }

  #emitText(text: string): void {
    if (!text) return;
    this.#pieces.push(text);
    this.request.emit({ type: "text", text });
  }

  #writeBeginning(text: string): void {
    const start = text.trimStart();
    if (start.startsWith(OPEN)) {
      this.#section = "thinking";
      this.#writeReasoning(start.slice(OPEN.length));
    } else if (OPEN.startsWith(start)) {
      this.#buffered = text;
    } else {
      this.#emitText(this.#section === "gap" ? start : text);
      this.#section = "text";
    }
  }

  #writeReasoning(text: string): void {
    const close = text.indexOf(CLOSE);
    if (close >= 0) {
      this.#emitReasoning(text.slice(0, close));
      this.#section = "gap";
      this.#writeBeginning(text.slice(close + CLOSE.length));
      return;
    }
    const tail = text.slice(Math.max(0, text.lastIndexOf("<")));
    this.#buffered = CLOSE.startsWith(tail) ? tail : "";
    this.#emitReasoning(text.slice(0, text.length - this.#buffered.length));
  }

  /** Some templates put the opening tag in the prompt, so only the closing one reveals the reasoning. */
  #separateUntaggedReasoning(): void {
    const text = this.#pieces.join("");
    const close = text.search(REASONING_END);
    if (close < 0 || text.lastIndexOf(OPEN, close) >= 0) return;
    // After an odd number of backticks, the tag is quoted in code.
    if (text.slice(0, close).split("`").length % 2 === 0) return;
    this.request.emit({
      type: "retry",
      attempt: 0,
      delayMs: 0,
      reason: "The text so far began with reasoning.",
    });
    this.#pieces = [];
    this.#emitReasoning(text.slice(0, close));
    this.#emitText(text.slice(close + CLOSE.length).trimStart());
  }
}
