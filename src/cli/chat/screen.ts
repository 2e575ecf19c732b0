import { EventEmitter } from "node:events";
import {
  clearScreenDown,
  createInterface,
  cursorTo,
  type Interface,
  type Key,
  moveCursor,
} from "node:readline";
import { isLive, paint } from "../terminal.js";

const { stdin, stdout } = process;

/** With this on, the terminal marks the start and the end of a paste. */
const PASTE_MARKS = { on: "\x1b[?2004h", off: "\x1b[?2004l" };

/**
 * The line being typed, with live rows above it. The rows are part of readline's prompt, so readline
 * does all the editing and measuring. Emits "line", "edit", "interrupt" and "close".
 */
export class Screen extends EventEmitter {
  /** Whether the bottom of the screen can be redrawn. */
  live = stdin.isTTY === true && isLive(stdout);
  #editor: Interface;
  #rows: string[] = [];
  #prompt = "";
  #pasted: string[] = [];
  #pasting = false;

  constructor(commands: string[]) {
    super();
    const completer = (line: string) => {
      const isCommand = line.startsWith("/") && !this.#pasting;
      return [isCommand ? commands.filter((name) => name.startsWith(line)) : [`${line}\t`], line];
    };
    const editing = this.live ? { output: stdout, completer, historySize: 500 } : {};
    this.#editor = createInterface({
      input: stdin,
      terminal: this.live,
      prompt: "",
      crlfDelay: Infinity,
      ...editing,
    });
    this.#editor.on("line", (line) => this.#onLine(line));
    this.#editor.on("close", () => this.#onClose());
    if (!this.live) return;
    this.#editor.on("SIGINT", () => this.emit("interrupt"));
    this.#editor.on("SIGCONT", () => this.#draw());
    stdin.prependListener("keypress", (_, key: Key) => this.#beforeKey(key));
    stdin.on("keypress", () => this.emit("edit"));
    stdout.write(PASTE_MARKS.on);
  }

  /** Whether the person has begun a message and not sent it. */
  get typing(): boolean {
    return this.#pasting || this.#pasted.length > 0 || this.#editor.line !== "";
  }

  show(rows: string[], prompt: string): void {
    this.#rows = rows;
    this.#prompt = prompt;
    this.#draw();
  }

  /** Adds finished lines above the live rows. */
  print(text: string): void {
    const rows = this.#erase();
    // To redraw, readline first goes up by as many rows as the cursor was below the prompt's top.
    stdout.write(text + "\n".repeat(rows + 1));
    if (this.live) this.#editor.prompt(true);
  }

  discardTyping(): void {
    this.#pasted = [];
    this.#pasting = false;
    if (!this.live) return;
    this.#editor.write(null, { ctrl: true, name: "e" });
    this.#editor.write(null, { ctrl: true, name: "u" });
    this.#draw();
  }

  close(): void {
    this.#editor.close();
  }

  #erase(): number {
    if (!this.live) return 0;
    const { rows } = this.#editor.getCursorPos();
    moveCursor(stdout, 0, -rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    return rows;
  }

  #draw(rows = this.#rows): void {
    if (!this.live) return;
    const prompt = [...rows, this.#pasted.length > 0 ? paint("dim", "...> ") : this.#prompt].join("\n");
    if (prompt === this.#editor.getPrompt() && !this.#editor.line) return;
    this.#editor.setPrompt(prompt);
    this.#editor.prompt(true);
  }

  #beforeKey({ name }: Key): void {
    if (name === "paste-start") this.#pasting = true;
    if (name === "paste-end") this.#pasting = false;
    // The typed line is about to become history, and the live rows must not go with it.
    if (name === "return" || name === "enter") this.#draw([]);
  }

  #onLine(line: string): void {
    this.#editor.setPrompt("");
    this.#pasted.push(line);
    if (!this.#pasting) this.emit("line", this.#pasted.splice(0).join("\n"));
  }

  #onClose(): void {
    this.#erase();
    if (this.live) stdout.write(PASTE_MARKS.off);
    this.live = false;
    this.emit("close");
  }
}
