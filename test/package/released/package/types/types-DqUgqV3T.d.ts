import { z, ZodType } from 'zod';
import { b as ModelEvent, e as ToolStatus, M as Message, T as ToolCall, P as Prompt, a as Model } from './model-BK9ToiuF.js';
import { S as SubagentRef, U as Usage, T as TaskResult, R as RunResult, B as BatchResult } from './results-B2TJs8t0.js';

interface AgentDefinition {
    name: string;
    description: string;
    /** The role text. */
    prompt?: string;
    tools?: readonly string[];
    /** Globs of the files that this role reviews. */
    paths?: readonly string[];
}
interface AgentInfo extends Omit<AgentDefinition, "prompt"> {
    /** Project-relative file; absent for a role defined in code. */
    source?: string;
}

/** What to show a person about a call, in order. */
type Fields = readonly {
    label: string;
    value: string;
}[];
/** Plain JSON. An open set: later versions may add types. */
type SessionEvent<T = unknown> = {
    subagent?: SubagentRef;
} & (ModelEvent | {
    type: "tool_start";
    callId: string;
    tool: string;
    input: unknown;
    fields: Fields;
    asked: boolean;
} | {
    type: "tool_result";
    callId: string;
    tool: string;
    status: ToolStatus;
    output: string;
}
/** Ends every response, with that request's tokens (estimated when the service gives none). */
 | {
    type: "usage";
    usage: Usage;
} | {
    type: "compaction";
    tokensBefore: number;
    tokensAfter: number;
} | {
    type: "notice";
    message: string;
} | {
    type: "subagent_start";
    subagent: SubagentRef;
} | {
    type: "subagent_end";
    subagent: SubagentRef;
    result: TaskResult<unknown>;
} | {
    type: "done";
    result: RunResult<T>;
});

interface Limits {
    /** Model requests per turn. Default 50. */
    requests: number;
    /** Tool calls per turn. Default 200. */
    toolCalls: number;
    /** Model requests per subagent. Default 8. */
    subagentRequests: number;
    /** Tool calls per subagent. Default 16. */
    subagentToolCalls: number;
    /** Subagents started by the model in one turn. Default 16. */
    subagents: number;
    /** Subagents running at once in the session. Default 3. */
    concurrentSubagents: number;
    /** Input plus output since this session was opened, subagents included. Default: no limit. */
    tokens: number;
    /** The longest time that a `bash` call may ask for. Default 600. */
    commandSeconds: number;
}

declare const MODES: readonly ["manual", "accept-edits", "bypass"];
type Mode = (typeof MODES)[number];

interface CallRequest {
    /** The session or subagent that makes the call. */
    sessionId: string;
    callId: string;
    tool: string;
    /** Validated and frozen: exactly what will run. */
    input: Readonly<Record<string, unknown>>;
    /** What to show a person, in order. */
    fields: Fields;
    /** One sentence on what a yes covers. */
    warning?: string;
    /** For a file tool: the normalised project-relative path. */
    path?: string;
    sandboxed: boolean;
    subagent?: SubagentRef;
    /** Aborts when the question no longer needs an answer. */
    signal: AbortSignal;
}
/** `undefined` passes the question to the next policy. `reason` reaches the model. */
type Answer = boolean | {
    approved: boolean;
    reason?: string;
} | undefined;
type Policy = (request: CallRequest) => Answer | Promise<Answer>;
type Guard = (request: CallRequest) => string | void | Promise<string | void>;

type SandboxUse = "required" | "preferred" | "off";
interface SandboxOptions {
    use?: SandboxUse;
    /** "read": commands write only to their temporary folders and `writable`. Default "write". */
    project?: "read" | "write";
    /** Default false. */
    network?: boolean;
    /** Further folders, absolute, from `~` or project-relative. Protected paths and the Mino home stay closed. */
    readable?: readonly string[];
    writable?: readonly string[];
    /** Added to the commands' minimal environment. */
    env?: Readonly<Record<string, string>>;
}

/** A string is a task for the general subagent. */
type Task = string | {
    task: string;
    agent?: string | null;
    isolated?: boolean;
};

interface Tool<Input = unknown> {
    readonly name: string;
    readonly description: string;
    /** The model sees its input side (`io: "input"`), so defaults and transforms work. */
    readonly input: z.ZodType<Input>;
    /** A read-only tool never asks. Default false. */
    readonly readOnly?: boolean;
    /** A string goes to the model as it is, anything else as JSON; a throw is a `failed` result. */
    execute(input: Input, context: ToolContext): unknown;
}
interface ToolContext {
    cwd: string;
    sessionId: string;
    callId: string;
    signal: AbortSignal;
    subagent?: SubagentRef;
}
/** Checks a tool, and gives `execute` the type of its schema. */
declare function tool<Input>(definition: Tool<Input>): Tool<Input>;

type McpServer = {
    url: string;
    headers?: Record<string, string>;
} | {
    command: string;
    args?: readonly string[];
    env?: Record<string, string>;
    cwd?: string;
    sandbox?: boolean;
};

interface SessionOptions {
    /** The project. Default: the saved one when resuming, else `process.cwd()`. */
    cwd?: string;
    /** A name is short for `openaiModel({ model: name })`. Default: `MINO_MODEL`. */
    model?: string | Model;
    /** Replaces the default identity. */
    instructions?: string;
    /** Default "manual". */
    mode?: Mode;
    /** Asked when the mode says "ask". The first policy that answers decides; no answer denies. */
    approve?: Policy | readonly Policy[];
    /** Sees every call in every mode, before `approve`. A returned string refuses the call. */
    guard?: Guard;
    /** Default "required". */
    sandbox?: SandboxUse | SandboxOptions;
    /** Added to the built-in tools. */
    tools?: readonly Tool[];
    /** Offers only these tools (globs), to the session and its subagents. Default: all. */
    allowedTools?: readonly string[];
    /** Roles defined in code. One replaces a project role of the same name. */
    agents?: readonly AgentDefinition[];
    /** Project folders scanned for roles. Default `[".agents/agents"]`. */
    agentDirs?: readonly string[];
    /** Project folders scanned for skills. Default `[".agents/skills"]`. */
    skillDirs?: readonly string[];
    /** Project files sent as labelled data before the first question. Default `["AGENTS.md"]`. */
    contextFiles?: readonly string[];
    /** Where the three above are read. Default `cwd`. */
    catalogRoot?: string;
    mcpServers?: Readonly<Record<string, McpServer>>;
    /** Offers the memory tools and index. Default false. */
    memory?: boolean;
    /** Lets the model start subagents that outlive the turn. Default false. */
    background?: boolean;
    limits?: Partial<Limits>;
    /** Default: `MINO_HOME`, else `~/.mino`. */
    home?: string;
    /** False writes nothing under the home. Default true. */
    persist?: boolean;
    /** Continues this saved session. */
    resume?: string;
    /** Starts a new session from a copy of this one's finished turns, even while it is open. */
    fork?: string;
    onEvent?: (event: SessionEvent) => void;
}
interface Session extends AsyncDisposable {
    readonly id: string;
    readonly cwd: string;
    mode: Mode;
    /** The catalogs, fixed for this session, and the files that were left out of them. */
    readonly agents: readonly AgentInfo[];
    readonly skills: readonly {
        name: string;
        description: string;
        builtin: boolean;
    }[];
    readonly skipped: readonly {
        path: string;
        reason: string;
    }[];
    /** The conversation as the model next sees it. */
    readonly messages: readonly Message[];
    /** Since the session was created, subagents included. */
    readonly usage: Usage;
    /** Calls that a crash left without a result. `run` refuses until `acknowledge()`. */
    readonly unknownCalls: readonly ToolCall[];
    /** One turn. Rejects with a `MinoError` when the turn does not finish. */
    run<T>(prompt: Prompt, options: RunOptions & Typed<T>): Promise<RunResult<T>>;
    run(prompt: Prompt, options?: RunOptions): Promise<RunResult>;
    /** The same turn as events, ending in `done` or the same throw. Leaving the loop cancels it. */
    stream<T>(prompt: Prompt, options: RunOptions & Typed<T>): AsyncIterable<SessionEvent<T>>;
    stream(prompt: Prompt, options?: RunOptions): AsyncIterable<SessionEvent<undefined>>;
    /** Runs subagents from code, with no parent request. A failed task is a status, not a throw. */
    spawn<T>(tasks: readonly Task[], options: SpawnOptions<T> & Typed<T>): Promise<BatchResult<T>>;
    spawn(tasks: readonly Task[], options?: SpawnOptions): Promise<BatchResult>;
    /** True: the running turn shows the model this message before it ends. False: no turn runs. */
    steer(message: Prompt): boolean;
    compact(options?: {
        signal?: AbortSignal;
    }): Promise<void>;
    clear(): Promise<void>;
    acknowledge(): Promise<void>;
    /** Cancels what runs, stops child processes, releases the log. Safe to call twice. */
    close(): Promise<void>;
}
interface RunOptions {
    signal?: AbortSignal;
}
/** The answer, or each task's, comes in this shape. */
interface Typed<T> {
    output: ZodType<T>;
}
interface SpawnOptions<T = undefined> {
    signal?: AbortSignal;
    /** Called once for every task, as it ends. */
    onResult?(result: TaskResult<T>, index: number): void;
}

export { type AgentDefinition as A, type CallRequest as C, type Limits as L, type McpServer as M, type Policy as P, type RunOptions as R, type SessionOptions as S, type Task as T, type Session as a, type SpawnOptions as b, type Typed as c, type AgentInfo as d, type Answer as e, type Mode as f, type SandboxOptions as g, type SandboxUse as h, type SessionEvent as i, type Tool as j, type ToolContext as k, tool as t };
