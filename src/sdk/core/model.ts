import type { Message, ToolCall } from "./messages.js";
import type { SubagentRef } from "./results.js";
import type { Usage } from "./usage.js";

/**
 * Implement this to bring another kind of service. A model does its own retries. Throwing
 * `MinoError("context_overflow")` makes the agent shrink the context; any throw that is not a
 * `MinoError` becomes `model_error`. `providerData` returns only to a model of the same `name`.
 */
export interface Model {
  readonly name: string;
  readonly contextWindow: number;
  respond(request: ModelRequest): Promise<ModelResponse>;
}

export interface ModelRequest {
  sessionId: string;
  subagent?: SubagentRef;
  instructions: string;
  /** A message is never changed, so what is derived from one can be cached by its identity. */
  messages: readonly Message[];
  tools: readonly { name: string; description: string; parameters: Record<string, unknown> }[];
  signal: AbortSignal;
  emit(event: ModelEvent): void;
}

export interface ModelResponse {
  text: string;
  /** The agent replaces an id that is empty or already used. */
  calls: readonly ToolCall[];
  usage?: Partial<Usage>;
  /** True if the output limit cut the response short. */
  truncated?: boolean;
  /** JSON that the service wants back with this message, such as encrypted reasoning. */
  providerData?: unknown;
}

export type ModelEvent =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  /** What this response streamed so far is void, and will be sent anew. */
  | { type: "retry"; attempt: number; delayMs: number; reason: string };
