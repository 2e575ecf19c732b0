import type { SessionEvent } from "../../core/events.js";
import type { SubagentRef } from "../../core/results.js";

/** The part of the AI SDK's `UIMessageChunk` that Mino sends. Versions 6 and 7 both read it. */
export type UIChunk =
  | { type: "start" | "start-step" | "finish-step" | "abort" }
  | { type: "finish"; finishReason: "stop" | "tool-calls" }
  | { type: "error"; errorText: string }
  | { type: "text-start" | "reasoning-start"; id: string }
  | { type: "text-delta" | "reasoning-delta"; id: string; delta: string }
  | { type: "text-end" | "reasoning-end"; id: string; providerMetadata?: { mino: { void: true } } }
  | { type: "tool-input-start"; toolCallId: string; toolName: string; providerExecuted: true }
  | { type: "tool-input-delta"; toolCallId: string; inputTextDelta: string }
  | {
      type: "tool-input-available";
      toolCallId: string;
      toolName: string;
      input: unknown;
      providerExecuted: true;
    }
  | { type: "tool-approval-request"; toolCallId: string; approvalId: string }
  | { type: "tool-output-available"; toolCallId: string; output: string }
  | { type: "tool-output-error"; toolCallId: string; errorText: string }
  | { type: "tool-output-denied"; toolCallId: string };

type Chunks = Generator<UIChunk, void>;
type Prose = "text" | "reasoning";

/** This keeps the page's `onToolCall` from running a tool that the server runs. */
const ON_SERVER = { providerExecuted: true } as const;

/** A subagent's call may have the same id as one of its parent's. */
const partId = ({ callId, subagent }: { callId: string; subagent?: SubagentRef }) =>
  subagent ? `${subagent.sessionId}:${callId}` : callId;

/** Turns the events of one turn into chunks. A step is one response with its calls, those of subagents included. */
export class UIMessageWriter {
  /** A turn that goes on begins with none, since its open calls are in the step that the page already has. */
  #step: "none" | "responding" | "responded" = "none";
  readonly #openProse = new Map<Prose, string>();
  #proseCount = 0;
  /** The calls that the page shows as under way. */
  readonly #openCalls = new Set<string>();
  /**
   * The input of each call that the user was asked about, which is sent only with its outcome. The AI SDK allows no
   * approval on a call under way, so a page that was cut off during one could not send its messages again.
   */
  readonly #askedCalls = new Map<string, UIChunk>();

  *write(event: SessionEvent): Chunks {
    switch (event.type) {
      case "text":
      case "reasoning":
        return yield* this.#addProse(event.type, event.text);
      case "tool_input":
        return yield* this.#addInput(event);
      case "usage":
        if (event.subagent) return;
        yield* this.#beginStep();
        this.#step = "responded";
        return;
      case "retry":
        if (event.subagent) return;
        // Version 6 has no chunk that takes text back, so the text is marked for the page to hide.
        yield* this.#endProse(["reasoning", "text"], { providerMetadata: { mino: { void: true } } });
        return yield* this.endStep();
      case "tool_call":
        yield* this.#endProse(["reasoning", "text"]);
        return yield* this.#setInput(event, event.deferred);
      case "tool_start":
        // The approver may have edited the input.
        return yield* this.#setInput(event, this.#askedCalls.has(partId(event)));
      case "tool_result":
        return yield* this.#endCall(event);
      case "approval_pending":
        for (const call of event.calls) {
          yield* this.#release(partId(call));
          yield { type: "tool-approval-request", toolCallId: partId(call), approvalId: call.id };
        }
        // `useChat` sends the answers only once every other call of the step has an outcome.
        return yield* this.#failOpenCalls("Not finished yet: it waits for the approval of another call.");
    }
  }

  *endStep(): Chunks {
    yield* this.#endProse(["reasoning", "text"]);
    yield* this.#failOpenCalls("Interrupted.");
    if (this.#step !== "none") yield { type: "finish-step" };
    this.#step = "none";
  }

  *#beginStep(): Chunks {
    if (this.#step === "responding") return;
    yield* this.endStep();
    this.#step = "responding";
    yield { type: "start-step" };
  }

  *#addProse(kind: Prose, delta: string): Chunks {
    yield* this.#beginStep();
    if (kind === "text") yield* this.#endProse(["reasoning"]);
    const id = this.#openProse.get(kind) ?? `${++this.#proseCount}`;
    if (!this.#openProse.has(kind)) yield { type: `${kind}-start`, id };
    this.#openProse.set(kind, id);
    yield { type: `${kind}-delta`, id, delta };
  }

  *#endProse(kinds: Prose[], marks: Pick<UIChunk & { type: "text-end" }, "providerMetadata"> = {}): Chunks {
    for (const kind of kinds) {
      const id = this.#openProse.get(kind);
      this.#openProse.delete(kind);
      if (id) yield { type: `${kind}-end`, id, ...marks };
    }
  }

  *#addInput({ callId: toolCallId, tool, text }: SessionEvent & { type: "tool_input" }): Chunks {
    yield* this.#beginStep();
    if (!this.#openCalls.has(toolCallId))
      yield { type: "tool-input-start", toolCallId, toolName: tool, ...ON_SERVER };
    this.#openCalls.add(toolCallId);
    yield { type: "tool-input-delta", toolCallId, inputTextDelta: text };
  }

  *#setInput(event: SessionEvent & { type: "tool_call" | "tool_start" }, wasAsked = false): Chunks {
    const [toolCallId, { tool: toolName, input }] = [partId(event), event];
    const chunk = { type: "tool-input-available", toolCallId, toolName, input, ...ON_SERVER } as const;
    if (wasAsked) return void this.#askedCalls.set(toolCallId, chunk);
    this.#openCalls.add(toolCallId);
    yield chunk;
  }

  /** Forgets a call whose outcome follows, and sends its input if that was held back. */
  *#release(toolCallId: string): Chunks {
    const input = this.#askedCalls.get(toolCallId);
    this.#askedCalls.delete(toolCallId);
    this.#openCalls.delete(toolCallId);
    if (input) yield input;
  }

  *#endCall(event: SessionEvent & { type: "tool_result" }): Chunks {
    const { status, output } = event;
    const toolCallId = partId(event);
    const wasAsked = this.#askedCalls.has(toolCallId);
    yield* this.#release(toolCallId);
    if (status === "completed") return yield { type: "tool-output-available", toolCallId, output };
    // The AI SDK allows a denied part only after an approval request.
    if (status === "denied" && wasAsked) return yield { type: "tool-output-denied", toolCallId };
    // What a tool threw may name the server's paths and hosts. So may the report on a batch that was cancelled.
    if (status === "cancelled")
      return yield { type: "tool-output-error", toolCallId, errorText: "Cancelled." };
    yield { type: "tool-output-error", toolCallId, errorText: status === "failed" ? "Failed." : output };
  }

  *#failOpenCalls(errorText: string): Chunks {
    for (const toolCallId of this.#openCalls) yield { type: "tool-output-error", toolCallId, errorText };
    this.#openCalls.clear();
  }
}
