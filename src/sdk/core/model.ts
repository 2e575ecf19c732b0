import type { Message, ToolCall } from "./messages.js";
import type { SubagentRef } from "./results.js";
import type { Price, Usage } from "./usage.js";

/**
 * Implement this to bring another kind of service. A model does its own retries. Throwing
 * `MinoError("context_overflow")` makes the agent shrink the context; any throw that is not a
 * `MinoError` becomes `model_error`. `providerData` returns only to a model of the same `name`.
 */
export interface Model {
  readonly name: string;
  readonly contextWindow: number;
  /** The most tokens in one response. A budget sets this many aside for each request. Default 32,000. */
  readonly maxOutputTokens?: number;
  /** Prices each response that does not give its own `usage.cost`. */
  readonly price?: Price;
  /** Names the vendor in traces. */
  readonly provider?: string;
  /** Sets `price` by asking the service. It is awaited before work begins under a budget in dollars. */
  findPrice?(): Promise<void>;
  respond(request: ModelRequest): Promise<ModelResponse>;
}

export interface ModelRequest {
  sessionId: string;
  /** Requests that begin alike share this key, so that they reach the same cache. Default: `sessionId`. */
  cacheKey?: string;
  /** The start of the first message, if requests with the same `cacheKey` have it too. */
  sharedPrefix?: string;
  subagent?: SubagentRef;
  instructions: string;
  /** A message is never changed, so what is derived from one can be cached by its identity. */
  messages: readonly Message[];
  tools: readonly { name: string; description: string; parameters: Record<string, unknown> }[];
  signal: AbortSignal;
  emit(event: ModelEvent): void;
  /** Call this once, when the response begins. From then on, other requests can read its cached prompt. */
  onStart?(): void;
  /** Call this with what the service has counted of the attempt under way, so that it counts even if it fails. */
  onUsage?(usage: Partial<Usage>): void;
  /** Call this with what a model used before it declined and the service passed the request to another. */
  onDeclined?(usage: Partial<Usage>): void;
  /** Call this with each piece of a call's arguments as it streams. It counts even if the response fails, and with `call` it is shown. */
  onArguments?(text: string, call?: { id?: string; name?: string }): void;
  /** Await this before each retry. It waits for room in the budget, and rejects if that is spent. */
  beforeRetry?(): Promise<void>;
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
  /** Something doubtful about this response, which the user gets as a `notice` event. */
  warning?: string;
}

export type ModelEvent =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  /** What this response streamed so far is void, and will be sent anew. */
  | { type: "retry"; attempt: number; delayMs: number; reason: string };
