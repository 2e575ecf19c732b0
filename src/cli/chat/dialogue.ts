import { EventEmitter, once } from "node:events";
import { explain } from "../exit.js";
import { paint, safe } from "../terminal.js";
import { indent } from "../wrap.js";
import type { Screen } from "./screen.js";

const YOU = `${paint("cyan", "You>")} `;

interface OpenQuestion {
  prompt: string;
  answer(line: string | undefined): void;
}

/** Decides what each line is: the answer to the open question, a steer for the turn, or the next message. */
export class Dialogue {
  /** Piped input is not a person, and answers no question. */
  readonly interactive = process.stdin.isTTY === true;
  /** Is set while a turn runs, and returns whether the turn took the line. */
  steer?: (line: string) => boolean;
  #screen: Screen;
  #changes = new EventEmitter();
  #messages: string[] = [];
  #status: string[] = [];
  #held: (() => void)[] = [];
  #question?: OpenQuestion;
  #waitingQuestions = 0;
  #idle = false;
  #closed = false;

  constructor(screen: Screen) {
    this.#screen = screen;
    screen.on("line", (line: string) => this.#route(line));
    screen.on("edit", () => this.#update());
    screen.on("close", () => {
      this.#closed = true;
      this.#answer(undefined);
    });
  }

  /** Nothing scrolls an open question away: lines wait until it is answered. */
  print(text: string): void {
    if (this.#question) this.#held.push(() => this.print(text));
    else this.#screen.print(text);
  }

  /** Prints an empty line, unless the last line is empty already. */
  gap(): void {
    if (this.#question) this.#held.push(() => this.gap());
    else if (!this.#screen.afterGap) this.#screen.print("");
  }

  report(error: unknown): void {
    this.print(paint("red", indent(explain(error), "")));
    // A script that pipes its lines in has only the exit code to go by.
    if (!this.interactive) process.exitCode = 1;
  }

  setStatus(rows: string[]): void {
    this.#status = rows;
    if (!this.#question) this.#update();
  }

  /** Returns the next message, or undefined when the input has ended. */
  async next(): Promise<string | undefined> {
    this.#idle = true;
    this.#update();
    if (this.interactive && !this.#screen.live && !this.#closed) process.stdout.write(YOU);
    while (this.#messages.length === 0 && !this.#closed) await once(this.#changes, "change");
    this.#idle = false;
    this.#update();
    const message = this.#messages.shift();
    if (message && !this.interactive) this.print(YOU + safe(message));
    return message;
  }

  /** Only a line begun after the question appeared can answer it. Undefined means that none came. */
  async ask(details: string, prompt: string, signal?: AbortSignal): Promise<string | undefined> {
    await this.#waitForTurn(signal);
    if (signal?.aborted) return undefined;
    this.gap();
    if (details) this.print(details);
    if (!this.interactive || this.#closed) {
      this.print(`${prompt}no ${paint("dim", "(only a person at a terminal can say yes)")}`);
      return undefined;
    }
    const withdraw = () => this.dismiss();
    signal?.addEventListener("abort", withdraw);
    return new Promise<string | undefined>((answer) => {
      this.#question = { prompt, answer };
      if (!this.#screen.live) process.stdout.write(prompt);
      this.#update();
    }).finally(() => signal?.removeEventListener("abort", withdraw));
  }

  async confirm(question: string, details = ""): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(details, `${paint("bold", question)} [y/N] `))?.trim() ?? "");
  }

  /** Closes the open question with no answer. Returns whether there was one. */
  dismiss(): boolean {
    if (!this.#question) return false;
    this.#screen.discardTyping();
    this.#screen.print(this.#question.prompt + paint("dim", "(withdrawn)"));
    this.#answer(undefined);
    return true;
  }

  /** A question that opened in the middle of a message would take the rest of it for an answer. */
  async #waitForTurn(signal: AbortSignal | undefined): Promise<void> {
    this.#waitingQuestions++;
    while ((this.#question || this.#screen.typing) && !this.#closed && !signal?.aborted) {
      this.#update();
      await once(this.#changes, "change", { signal }).catch(() => {});
    }
    this.#waitingQuestions--;
  }

  #route(line: string): void {
    if (this.#question) {
      this.#screen.forget(line);
      this.#answer(line);
    } else if (line.trim() && !(this.interactive && this.steer?.(line))) this.#messages.push(line);
    this.#update();
  }

  #answer(line: string | undefined): void {
    this.#question?.answer(line);
    this.#question = undefined;
    for (const release of this.#held.splice(0)) release();
    this.#update();
  }

  #update(): void {
    const { typing } = this.#screen;
    const waiting =
      this.#waitingQuestions > 0 && typing
        ? [paint("yellow", "A question is waiting. Send or clear your line to see it.")]
        : [];
    if (this.#question) this.#screen.show([], this.#question.prompt);
    else this.#screen.show([...this.#status, ...waiting], this.#idle || typing ? YOU : "");
    this.#changes.emit("change");
  }
}
