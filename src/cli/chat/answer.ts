import { columns, paint, safe } from "../terminal.js";
import { wrap } from "../wrap.js";

const LABEL = "Assistant>";

/** Prints an answer as it streams. On a terminal, prose is wrapped, and code is left as it came. */
export class StreamingAnswer {
  #print: (line: string) => void;
  #pending = "";
  #started = false;
  #labelled = false;
  #inCode = false;

  constructor(print: (line: string) => void) {
    this.#print = print;
  }

  /** Returns the row that is still growing, if there is one. */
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
