import { EventEmitter } from "node:events";
import {
  clearScreenDown,
  createInterface,
  cursorTo,
  emitKeypressEvents,
  type Interface,
  type Key,
  moveCursor,
} from "node:readline";
import { PassThrough } from "node:stream";
import { isLive, paint, safe } from "../terminal.js";

const { stdin, stdout } = process;

/** With this on, the terminal marks the start and the end of a paste. */
const PASTE_MARKS = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
const MORE = paint("dim", "...> ");

/**
 * The line being typed, with live rows above it. The rows are part of readline's prompt, so readline
 * does all the editing and measuring. Emits "line", "edit", "interrupt" and "close".
 */
export class Screen extends EventEmitter {
  /** Tells whether the bottom of the screen can be redrawn. */
  live = stdin.isTTY === true && isLive(stdout);
  /** Tells whether the last finished line is empty. */
  afterGap = false;
  #editor: Interface;
  /** This is the line editor's own history, with the newest line first. */
  #history: string[] = [];
  #rows: string[] = [];
  #prompt = "";
  /** Holds a paste that is still arriving. */
  #paste?: string;
  /** Holds pasted lines, which will be sent together with the one being edited. */
  #earlierLines: string[] = [];

  constructor(commands: string[]) {
    super();
    this.#editor = this.live
      ? this.#openEditor(commands)
      : createInterface({ input: stdin, crlfDelay: Infinity });
    this.#editor.on("line", (line) => this.#onLine(line));
    this.#editor.on("close", () => this.#onClose());
  }

  /** Tells whether the person has begun a message and not sent it. */
  get typing(): boolean {
    return this.#paste !== undefined || this.#earlierLines.length > 0 || this.#editor.line !== "";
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
    this.afterGap = text === "";
    if (this.live) this.#editor.prompt(true);
  }

  /** Keeps the line just sent out of the history. */
  forget(line: string): void {
    if (this.#history[0] === line) this.#history.shift();
  }

  discardTyping(): void {
    this.#earlierLines = [];
    if (this.live) this.#clearLine();
  }

  close(): void {
    this.#editor.close();
  }

  /** The editor does not read the terminal itself, as it would take each line of a paste for a message. */
  #openEditor(commands: string[]): Interface {
    const editor = createInterface({
      input: Object.assign(new PassThrough(), { setRawMode: (raw: boolean) => stdin.setRawMode(raw) }),
      output: stdout,
      prompt: "",
      historySize: 500,
      completer: (line: string) => [commands.filter((name) => name.startsWith(line)), line],
    });
    editor.on("SIGINT", () => this.emit("interrupt"));
    editor.on("history", (history) => {
      this.#history = history;
    });
    // After Ctrl+Z, the shell has told the terminal to stop marking pastes.
    editor.on("SIGCONT", () => {
      stdout.write(PASTE_MARKS.on);
      editor.prompt(true);
    });
    emitKeypressEvents(stdin);
    stdin.on("keypress", (text: string | undefined, key: Key) => this.#onKey(text, key));
    stdin.on("end", () => editor.close()).resume();
    stdout.write(PASTE_MARKS.on);
    return editor;
  }

  #onLine(line: string): void {
    // The last line of a block is no message by itself.
    if (this.#earlierLines.length > 0) this.forget(line);
    if (stdin.isTTY) this.afterGap = false;
    // The prompt went up with the line.
    this.#editor.setPrompt("");
    this.emit("line", [...this.#earlierLines.splice(0), line].join("\n"));
  }

  #onKey(text: string | undefined, key: Key): void {
    if (!this.live) return;
    if (key.name === "paste-start") this.#paste = "";
    else if (key.name === "paste-end") this.#endPaste();
    else if (this.#paste !== undefined) this.#paste += key.sequence;
    else {
      // The typed line is about to become history, and the live rows must not go with it.
      if (key.name === "return" || key.name === "enter") this.#draw([]);
      this.#editor.write(text, key);
    }
    if (this.#paste === undefined) this.emit("edit");
  }

  #endPaste(): void {
    const [first = "", ...rest] = (this.#paste ?? "").split(/\r\n?|\n/).map(safe);
    this.#editor.write(first);
    this.emit("edit");
    this.#paste = undefined;
    const last = rest.pop();
    if (last === undefined) return;
    const { line, cursor } = this.#editor;
    const finished = [line.slice(0, cursor), ...rest];
    this.#clearLine();
    this.print((this.#earlierLines.length > 0 ? MORE : this.#prompt) + finished.join(`\n${MORE}`));
    this.#earlierLines = this.#earlierLines.concat(finished);
    this.#editor.write(last + line.slice(cursor));
  }

  #clearLine(): void {
    this.#editor.write(null, { ctrl: true, name: "k" });
    this.#editor.write(null, { ctrl: true, name: "u" });
  }

  /** Returns how many rows the cursor went up. */
  #erase(): number {
    if (!this.live) return 0;
    const { rows } = this.#editor.getCursorPos();
    moveCursor(stdout, 0, -rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    return rows;
  }

  #draw(rows = this.#rows): void {
    const prompt = [...rows, this.#earlierLines.length > 0 ? MORE : this.#prompt].join("\n");
    if (!this.live || prompt === this.#editor.getPrompt()) return;
    this.#editor.setPrompt(prompt);
    this.#editor.prompt(true);
  }

  #onClose(): void {
    this.#erase();
    // A prompt that cannot be erased still needs its line ended.
    if (stdin.isTTY) stdout.write(this.live ? PASTE_MARKS.off : "\n");
    this.live = false;
    stdin.pause();
    this.emit("close");
  }
}
