import { EventEmitter, once } from "node:events";
import { explain } from "../exit.js";
import { columns, oneLine, paint, safe } from "../output/terminal.js";
import { clipRow, indent } from "../output/wrap.js";
import { type Block, rowsOf, type Screen, stack } from "./screen.js";

const QUEUED_ROWS = 5;
const LISTED_CHOICES = 15;
const YES = /^y(es)?$/i;
/** Matches "yes please" and "yes, but …" alike, which may or may not agree. */
const YES_AND_MORE = /^y(es)?[^\p{L}\p{N}]/iu;
const ANSWER_AGAIN = "To agree, answer y alone. Otherwise answer n.";
const YOU = `${paint("cyan", "You>")} `;

/** Matches a line for the chat itself, which neither steers a turn nor answers a question. */
const COMMAND = /^\s*(\/\w+( |$)|\/compact\n|!)/;

const describeError = (error: unknown) => paint("red", indent(explain(error), ""));

interface QuestionOptions {
  /** Stands above the question. */
  details?: Block;
  /** Stands in brackets after the question. Default "y/N". */
  choices?: string;
  /** Any words will do as the answer, so a yes that goes on is not asked about again. */
  takesWords?: boolean;
}

interface OpenQuestion extends QuestionOptions {
  prompt: string;
  answer(line: string | undefined): void;
}

/** Decides what each line is: the answer to the open question, a steer for the turn, or the next message. */
export class Dialogue {
  /** Piped input is not a person, and answers no question. */
  readonly interactive = process.stdin.isTTY === true;
  /** Is set while a turn runs, and returns whether the turn took the line. */
  steer?: (line: string) => boolean | undefined;
  /** Runs the line if it is a command that only shows something, and returns what to print. */
  runIfReadOnly?: (line: string) => Promise<Block> | undefined;
  /** Says what stays in view above the prompt. */
  summary = (): string[] => [];
  #changes = new EventEmitter();
  #messages: string[] = [];
  /** Lines that steered the turn. They are printed after what was being written when they came. */
  #steered: string[] = [];
  #growing?: Block;
  #running?: Block;
  /** Prints that wait until the open question is answered. */
  #held: (() => void)[] = [];
  #question?: OpenQuestion;
  #waitingQuestions = 0;
  #afterGap = false;
  #closed = false;

  constructor(readonly screen: Screen) {
    screen.on("line", (line: string) => this.#route(line));
    screen.on("edit", () => this.#update());
    screen.on("close", () => {
      this.#closed = true;
      this.#answer(undefined);
    });
  }

  get isAsking(): boolean {
    return this.#question !== undefined;
  }

  /** Nothing scrolls an open question away: lines wait until it is answered. */
  print(block: Block): void {
    if (this.#question) {
      this.#held.push(() => this.print(block));
      return;
    }
    this.screen.print(block);
    this.#afterGap = block === "";
    this.#echoSteered();
  }

  /** Prints a message that was not typed just now. */
  printMessage(text: string): void {
    this.print(this.screen.sentLine?.(YOU, text) ?? YOU + safe(text));
  }

  /** Prints a line while the chat waits for a message. */
  hint(text: string): void {
    this.print(paint("dim", text));
    this.#update();
    this.screen.askForLine(YOU);
  }

  /** Prints an empty line, unless the last line is empty already. */
  gap(): void {
    if (this.#question) this.#held.push(() => this.gap());
    else if (!this.#afterGap) this.print("");
  }

  report(error: unknown): void {
    this.print(describeError(error));
    // A script that pipes its lines in has only the exit code to go by.
    if (!this.interactive) process.exitCode = 1;
  }

  showRunning(rows: Block, growing?: Block): void {
    this.#running = rows;
    this.#growing = growing;
    if (!this.#question) this.#update();
  }

  /** Returns the next message, or undefined when the input has ended. */
  async next(): Promise<string | undefined> {
    this.#update();
    if (this.interactive && !this.#closed) this.screen.askForLine(YOU);
    while (this.#messages.length === 0 && !this.#closed) await once(this.#changes, "change");
    const message = this.#messages.shift();
    if (message && this.interactive) this.#echo(YOU, message);
    else if (message) this.printMessage(message);
    this.#update();
    return message;
  }

  /** Only a line begun after the question appeared can answer it. Undefined means that none came. */
  async ask(question: string, options: QuestionOptions, signal?: AbortSignal): Promise<string | undefined> {
    const { details = "", choices = "y/N" } = options;
    const prompt = `${paint("bold", question)} [${choices}] `;
    await this.#waitForTurn(signal);
    if (signal?.aborted) return undefined;
    this.#echoSteered();
    this.gap();
    if (details) this.print(details);
    if (!this.interactive || this.#closed) {
      this.print(`${prompt}no ${paint("dim", "(only a person at a terminal can say yes)")}`);
      return undefined;
    }
    // The question, its rule and this hint take the last rows.
    if (rowsOf(details, columns()).length > (process.stdout.rows || Infinity) - 3)
      this.print(paint("yellow", "This is longer than the window. Scroll up to read it all."));
    const withdraw = () => this.dismiss();
    signal?.addEventListener("abort", withdraw);
    return new Promise<string | undefined>((answer) => {
      this.#question = { ...options, prompt, answer };
      this.#update();
      this.screen.askForLine(prompt);
    }).finally(() => signal?.removeEventListener("abort", withdraw));
  }

  async confirm(question: string, details = ""): Promise<boolean> {
    return YES.test((await this.ask(question, { details })) ?? "");
  }

  /** Offers a next step. An answer that is neither yes nor no becomes the next message. */
  async offer(question: string): Promise<"yes" | "no" | "message"> {
    const answer = (await this.ask(question, { takesWords: true })) ?? "";
    if (YES.test(answer)) return "yes";
    if (/^(no?)?$/i.test(answer)) return "no";
    this.screen.remember(answer);
    this.#messages.unshift(answer);
    return "message";
  }

  /** Lists the first rows, and returns the index of the one that the person takes, or -1. */
  async choose(question: string, rows: readonly string[]): Promise<number> {
    const listed = rows.slice(0, LISTED_CHOICES).map((row, index) => `${`${index + 1}`.padStart(3)}  ${row}`);
    const choices = `1-${listed.length}, or Enter for none`;
    let details: Block = (width) => listed.map((row) => clipRow(row, width));
    for (;;) {
      const answer = await this.ask(question, { details, choices, takesWords: true });
      const index = Number(answer) - 1;
      if (!answer || index in listed) return answer ? index : -1;
      details = paint("yellow", "Give one of the numbers.");
    }
  }

  /** Closes the open question with no answer. Returns whether there was one. */
  dismiss(): boolean {
    if (!this.#question) return false;
    this.screen.setTyping("");
    this.screen.print(this.#question.prompt + paint("dim", "(withdrawn)"));
    this.#afterGap = false;
    this.#answer(undefined);
    return true;
  }

  /** A question that opened in the middle of a message would take the rest of it for an answer. */
  async #waitForTurn(signal: AbortSignal | undefined): Promise<void> {
    this.#waitingQuestions++;
    while ((this.#question || this.screen.typing) && !this.#closed && !signal?.aborted) {
      this.#update();
      await once(this.#changes, "change", { signal }).catch(() => {});
    }
    this.#waitingQuestions--;
  }

  #route(line: string): void {
    const isCommand = COMMAND.test(line);
    const question = this.#question;
    const reading = question && this.runIfReadOnly?.(line);
    if (reading) {
      this.screen.remember(line);
      this.#echo(YOU, line);
      void reading.catch(describeError).then((block) => this.#printAboveQuestion(block));
    } else if (question && !isCommand) {
      this.#echo(question.prompt, line);
      if (question.takesWords || !YES_AND_MORE.test(line.trim())) this.#answer(line.trim());
      else {
        this.screen.print(paint("yellow", ANSWER_AGAIN));
        this.screen.askForLine(question.prompt);
      }
    } else if (line.trim()) {
      this.screen.remember(line);
      const hasSteered = this.interactive && !isCommand && this.steer?.(line);
      (hasSteered ? this.#steered : this.#messages).push(line);
      if (this.#question) this.screen.askForLine(this.#question.prompt);
    }
    this.#update();
  }

  /** The question is shown again afterwards, so that what the person approves stands right above the prompt. */
  #printAboveQuestion(block: Block): void {
    const question = this.#question;
    if (!question) {
      this.print(block);
      return;
    }
    this.screen.print(stack(block, ""));
    if (question.details) this.screen.print(question.details);
    this.screen.askForLine(question.prompt);
  }

  #echoSteered(): void {
    for (const line of this.#steered.splice(0)) this.#echo(YOU, line);
  }

  #echo(prompt: string, line: string): void {
    const sent = this.screen.sentLine?.(prompt, line);
    if (sent) this.screen.print(sent);
    this.#afterGap = false;
  }

  #answer(line: string | undefined): void {
    this.#question?.answer(line);
    this.#question = undefined;
    for (const release of this.#held.splice(0)) release();
    this.#update();
  }

  #update(): void {
    const { typing } = this.screen;
    const waiting =
      this.#waitingQuestions > 0 && typing
        ? [paint("yellow", "A question is waiting. Send or clear your line to see it.")]
        : [];
    const unread = (lines: string[], note: string) =>
      lines.map((line) => `${YOU}${oneLine(line, 50)} ${paint("dim", note)}`);
    const sent = [
      ...unread(this.#steered, "(steers the turn)"),
      ...unread(this.#messages.slice(0, QUEUED_ROWS), "(waits until this ends)"),
    ];
    const running = this.#question ? sent : [this.#growing, ...sent, this.#running, ...waiting];
    this.screen.show({
      running: running.filter((block) => block !== undefined),
      summary: this.summary(),
      prompt: this.#question?.prompt ?? YOU,
    });
    this.#changes.emit("change");
  }
}
