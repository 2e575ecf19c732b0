import type { SessionEvent, SubagentRef } from "mino-sdk";
import { FRAME_MS, spinner } from "../progress.js";
import { columns, oneLine, paint } from "../terminal.js";
import { callSummary, outcome, prefix, remark, secondsSince } from "../words.js";
import { indent } from "../wrap.js";
import { StreamingAnswer } from "./answer.js";
import { type Call, describeResult, describeUnaskedCall } from "./calls.js";
import type { Dialogue } from "./dialogue.js";

const SUBAGENT_ROWS = 5;

/** Turns a session's events into finished lines, and into live rows for whatever is still running. */
export class EventView {
  #dialogue: Dialogue;
  #answer: StreamingAnswer;
  #subagents = new Map<string | null, string>();
  #work?: { label: string; start: number };
  #timer?: NodeJS.Timeout;

  constructor(dialogue: Dialogue) {
    this.#dialogue = dialogue;
    this.#answer = new StreamingAnswer((line) => dialogue.print(line));
  }

  /** Shows that `work` runs, until it ends. */
  async during<T>(label: string, work: () => Promise<T>): Promise<T> {
    this.#work = { label, start: performance.now() };
    this.#refresh();
    try {
      return await work();
    } finally {
      this.#work = undefined;
      this.#answer.end();
      this.#refresh();
    }
  }

  show(event: SessionEvent): void {
    if (event.type === "tool_start" && !event.asked) this.showUnasked(event);
    if (event.subagent) this.#showSubagent(event, event.subagent);
    else this.#showParent(event);
    const message = remark(event);
    if (message) this.#dialogue.print(paint("yellow", indent(prefix(event.subagent) + message, "")));
    this.#refresh();
  }

  showUnasked(call: Call): void {
    if (!call.subagent) this.#dialogue.gap();
    this.#dialogue.print(describeUnaskedCall(call));
  }

  #showParent(event: SessionEvent): void {
    if (event.type === "text") this.#answer.add(event.text);
    if (event.type === "usage" || event.type === "retry") this.#answer.end();
    if (event.type !== "tool_result") return;
    this.#dialogue.print(describeResult(event));
    this.#dialogue.gap();
  }

  #showSubagent(event: SessionEvent, subagent: SubagentRef): void {
    const say = (text: string) => this.#dialogue.print(paint("magenta", prefix(subagent)) + text);
    const doing = (text: string) => this.#subagents.set(subagent.sessionId, prefix(subagent) + text);
    switch (event.type) {
      case "subagent_start":
        doing(subagent.task);
        break;
      case "tool_start":
        doing(callSummary(event));
        break;
      case "tool_result":
        doing(subagent.task);
        say(
          paint(event.status === "completed" ? "dim" : "yellow", oneLine(`${event.tool}: ${event.status}`)),
        );
        break;
      case "subagent_end":
        this.#subagents.delete(subagent.sessionId);
        say(paint(event.result.status === "completed" ? "green" : "yellow", outcome(event.result)));
        if (!this.#work && event.result.status !== "cancelled")
          say(paint("dim", "The model gets this result with your next message."));
    }
  }

  #refresh(): void {
    const running = [...this.#subagents.values()];
    if (running.length > SUBAGENT_ROWS)
      running.splice(SUBAGENT_ROWS, Infinity, `and ${running.length - SUBAGENT_ROWS} more`);
    if (this.#work)
      running.push(`${this.#work.label} · ${secondsSince(this.#work.start, 0)} · Ctrl+C cancels`);
    const rows = running.map((text) =>
      paint("dim", oneLine(`${spinner()} ${text.slice(0, 1000)}`, columns() - 1)),
    );
    this.#dialogue.setStatus([...this.#answer.unfinished, ...rows]);
    clearTimeout(this.#timer);
    if (rows.length > 0) this.#timer = setTimeout(() => this.#refresh(), FRAME_MS).unref();
  }
}
