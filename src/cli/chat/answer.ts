import { columns, paint, safe, wrap } from "../terminal.js";

const LABEL = "Assistant>";

/** A streaming answer. A terminal gets prose wrapped between words, and code as it came, fit to copy. */
export class Answer {
  #print: (line: string) => void;
  #pending = "";
  #started = false;
  #labelled = false;
  #inCode = false;

  constructor(print: (line: string) => void) {
    this.#print = print;
  }

  /** The row that is still growing, if any. */
  get unfinished(): string[] {
    return this.#pending ? [this.#format(this.#pending.slice(0, 8 * columns()))] : [];
  }

  add(text: string): void {
    if (!this.#started && !text.trim()) return;
    const [first, ...rest] = (
      this.#started ? text : `${LABEL} ${text.trimStart().replace(/^```/, "\n```")}`
    ).split("\n");
    this.#started = true;
    this.#extend(first ?? "");
    for (const line of rest) {
      if (/^\s*```/.test(this.#pending)) this.#inCode = !this.#inCode;
      this.#finishRow(this.#pending);
      this.#pending = "";
      this.#extend(line);
    }
  }

  end(): void {
    if (this.#pending.trim()) this.#finishRow(this.#pending);
    this.#pending = "";
    this.#started = this.#labelled = this.#inCode = false;
  }

  #extend(text: string): void {
    this.#pending += text;
    if (this.#inCode || !process.stdout.isTTY) return;
    const rows = wrap(this.#pending, columns() - 1);
    this.#pending = rows.pop() ?? "";
    for (const row of rows) this.#finishRow(row);
  }

  #finishRow(row: string): void {
    this.#print(this.#format(row));
    this.#labelled = true;
  }

  #format(row: string): string {
    const text = safe(row.trimEnd());
    return this.#labelled ? text : paint("green", LABEL) + text.slice(LABEL.length);
  }
}
