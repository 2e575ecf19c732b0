import { S as SubagentRef, U as Usage } from './results-B2TJs8t0.js';

declare const TOOL_STATUSES: readonly ["completed", "failed", "denied", "invalid_arguments", "unknown_tool", "timed_out", "cancelled", "not_executed", "unknown"];
type ToolStatus = (typeof TOOL_STATUSES)[number];
interface Image {
    mediaType: string;
    base64: string;
}
type Prompt = string | {
    text: string;
    images: readonly Image[];
};
interface ToolCall {
    id: string;
    name: string;
    arguments: string;
}
type Message = {
    role: "user";
    text: string;
    images?: readonly Image[];
} | {
    role: "assistant";
    text: string;
    calls: readonly ToolCall[];
    providerData?: unknown;
} | {
    role: "tool";
    callId: string;
    status: ToolStatus;
    text: string;
};

/**
 * Implement this to bring another kind of service. A model does its own retries. Throwing
 * `MinoError("context_overflow")` makes the agent shrink the context; any throw that is not a
 * `MinoError` becomes `model_error`. `providerData` returns only to a model of the same `name`.
 */
interface Model {
    readonly name: string;
    readonly contextWindow: number;
    respond(request: ModelRequest): Promise<ModelResponse>;
}
interface ModelRequest {
    sessionId: string;
    subagent?: SubagentRef;
    instructions: string;
    /** A message is never changed, so what is derived from one can be cached by its identity. */
    messages: readonly Message[];
    tools: readonly {
        name: string;
        description: string;
        parameters: Record<string, unknown>;
    }[];
    signal: AbortSignal;
    emit(event: ModelEvent): void;
}
interface ModelResponse {
    text: string;
    /** The agent replaces an id that is empty or already used. */
    calls: readonly ToolCall[];
    usage?: Partial<Usage>;
    /** The output limit cut it short. */
    truncated?: boolean;
    /** JSON that the service wants back with this message, such as encrypted reasoning. */
    providerData?: unknown;
}
type ModelEvent = {
    type: "text";
    text: string;
} | {
    type: "reasoning";
    text: string;
}
/** What this response streamed so far is void, and will be sent anew. */
 | {
    type: "retry";
    attempt: number;
    delayMs: number;
    reason: string;
};

export type { Image as I, Message as M, Prompt as P, ToolCall as T, Model as a, ModelEvent as b, ModelRequest as c, ModelResponse as d, ToolStatus as e };
