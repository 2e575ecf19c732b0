import { P as Policy, S as SessionOptions, a as Session, T as Task, b as SpawnOptions, c as Typed } from './types-DqUgqV3T.js';
export { A as AgentDefinition, d as AgentInfo, e as Answer, C as CallRequest, L as Limits, M as McpServer, f as Mode, R as RunOptions, g as SandboxOptions, h as SandboxUse, i as SessionEvent, j as Tool, k as ToolContext, t as tool } from './types-DqUgqV3T.js';
import { E as ErrorCode, R as RunResult, B as BatchResult } from './results-B2TJs8t0.js';
export { S as SubagentRef, T as TaskResult, U as Usage } from './results-B2TJs8t0.js';
import { M as Message, a as Model } from './model-BK9ToiuF.js';
export { I as Image, b as ModelEvent, c as ModelRequest, d as ModelResponse, P as Prompt, T as ToolCall, e as ToolStatus } from './model-BK9ToiuF.js';
import 'zod';

declare class MinoError extends Error {
    readonly name: string;
    readonly code: ErrorCode;
    /** What an unfinished turn had done. */
    readonly partial?: Omit<RunResult, "output">;
    constructor(code: ErrorCode, message: string, options?: {
        cause?: unknown;
    });
}

interface SessionInfo {
    id: string;
    cwd: string;
    title: string;
    updatedAt: Date;
}
interface Transcript {
    id: string;
    messages: Message[];
    subagents: (Transcript & {
        agent: string | null;
        callId: string | null;
    })[];
}

interface OpenAIModelOptions {
    model: string;
    /** Default: `MINO_BASE_URL`, `OPENAI_BASE_URL`, then OpenAI's. */
    baseURL?: string;
    /** Default: `MINO_API_KEY`, then `OPENAI_API_KEY` if the URL is OpenAI's or `OPENAI_BASE_URL`. */
    apiKey?: string | (() => Promise<string>);
    /** Default: `MINO_API`, then "responses" for OpenAI's URL and "chat" for any other. */
    api?: "responses" | "chat";
    /** Default 128,000. */
    contextWindow?: number;
    headers?: Record<string, string>;
    /** Merged into every request, such as `{ reasoning: { effort: "high" } }`. */
    body?: Record<string, unknown>;
    /** Default 4. */
    maxRetries?: number;
    /** Silence after which a request counts as failed. Default 300,000. */
    idleTimeoutMs?: number;
    fetch?: typeof fetch;
}

/** A model behind any OpenAI-compatible service, over the Responses or the Chat Completions API. */
declare function openaiModel(options: OpenAIModelOptions): Model;

/** Approves tools whose name matches a glob, except a command that would run unconfined. */
declare function allowTools(...names: string[]): Policy;
/** Approves `write_file` and `edit_file` on paths that match a glob. */
declare function allowEdits(...paths: string[]): Policy;

type Availability = {
    available: true;
} | {
    available: false;
    reason: string;
};
/** Whether commands can be confined on this machine. It tries once per process. */
declare function checkSandbox(): Promise<Availability>;

declare function createSession(options?: SessionOptions): Promise<Session>;
/** Opens a session, runs one batch in it, and closes it. */
declare function spawn<T>(tasks: readonly Task[], options: SessionOptions & SpawnOptions<T> & Typed<T>): Promise<BatchResult<T>>;
declare function spawn(tasks: readonly Task[], options?: SessionOptions & SpawnOptions): Promise<BatchResult>;
/** Saved top-level sessions, newest first. `cwd` keeps those of one project. */
declare function listSessions(options?: {
    home?: string;
    cwd?: string;
}): Promise<SessionInfo[]>;
/** A saved session's whole history, with its subagents'. Takes no lock and changes nothing. */
declare function readSession(id: string, options?: {
    home?: string;
}): Promise<Transcript>;
/** The roles that a new session would get. Needs no model. */
declare function listAgents(options?: Pick<SessionOptions, "cwd" | "agentDirs">): Promise<Pick<Session, "agents" | "skipped">>;

export { BatchResult, ErrorCode, Message, MinoError, Model, Policy, RunResult, Session, type SessionInfo, SessionOptions, SpawnOptions, Task, type Transcript, Typed, allowEdits, allowTools, checkSandbox, createSession, listAgents, listSessions, openaiModel, readSession, spawn };
