/** An open set: later versions may add codes. */
type ErrorCode = "invalid_options" | "invalid_input" | "model_auth" | "model_error" | "context_overflow" | "limit_reached" | "budget_spent" | "invalid_output" | "cancelled" | "agent_unavailable" | "git_failed" | "session_busy" | "session_closed" | "session_not_found" | "session_corrupt" | "recovery_required" | "storage_failed";

interface Usage {
    inputTokens: number;
    /** The part of `inputTokens` that the service read from its cache. */
    cachedTokens: number;
    outputTokens: number;
}

interface RunResult<T = undefined> {
    sessionId: string;
    text: string;
    output: T;
    /** This agent's own requests. */
    requests: number;
    /** This agent's own calls. */
    toolCalls: number;
    /** Subagents included. */
    usage: Usage;
}
type TaskResult<T = undefined> = {
    agent: string | null;
    /** Null when the task never started. */
    sessionId: string | null;
    text: string;
    requests: number;
    toolCalls: number;
    usage: Usage;
    /** Tools that the role lists and the session lacks. */
    missingTools: string[];
    /** What an isolated task changed, as input for `git apply`. */
    patch?: string;
} & ({
    status: "completed";
    output: T;
} | {
    status: "failed" | "cancelled";
    error: {
        code: ErrorCode;
        message: string;
    };
});
interface BatchResult<T = undefined> {
    status: "completed" | "failed" | "cancelled";
    /** In task order, with whole texts. */
    results: TaskResult<T>[];
    usage: Usage;
}
interface SubagentRef {
    /** Counts from 1. */
    position: number;
    total: number;
    agent: string | null;
    task: string;
    /** Null for a task that never started. */
    sessionId: string | null;
}

export type { BatchResult as B, ErrorCode as E, RunResult as R, SubagentRef as S, TaskResult as T, Usage as U };
