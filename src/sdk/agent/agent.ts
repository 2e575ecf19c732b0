import type { Callbacks } from "../../util/callbacks.js";
import type { Semaphore } from "../../util/semaphore.js";
import type { Catalogs } from "../catalog/entries.js";
import type { Checkpoints } from "../changes/checkpoints.js";
import type { CallRequest } from "../core/calls.js";
import type { SessionEvent } from "../core/events.js";
import type { Limits, SessionLimits } from "../core/limits.js";
import type { Message, ToolStatus } from "../core/messages.js";
import type { Model } from "../core/model.js";
import type { SubagentRef } from "../core/results.js";
import type { Log } from "../log/log.js";
import type { SavedPatch } from "../log/records.js";
import type { SessionLogs } from "../log/session-logs.js";
import type { Gate } from "../permissions/gate.js";
import type { Answer } from "../permissions/request.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { AgentTool } from "../tools/agent-tool.js";
import type { Workspace } from "../workspace/workspace.js";
import type { LocalBudget } from "./budget.js";

/** Sees each result. A returned string replaces its text. */
export type AfterCall = (
  call: CallRequest,
  result: { status: ToolStatus; text: string },
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that only watches returns nothing
) => string | void | Promise<string | void>;

/** What all the agents of one session share. */
export interface Runtime {
  logs: SessionLogs;
  gate: Gate;
  /** Holds `limits.tokens` and `limits.cost`, and draws on the option `budget` too. */
  budget: LocalBudget;
  emit(event: SessionEvent): void;
  callbacks: Callbacks;
  catalogs: Catalogs;
  limits: SessionLimits;
  /** Limits how many subagents run at once. */
  subagentSlots: Semaphore;
  /** The ids of the subagents that run, or wait for a slot. */
  activeSubagents: Set<string>;
  /** For each cache key, a promise that the first response with that key has begun or failed. */
  firstResponses: Map<string, Promise<void>>;
  afterCall?: AfterCall;
  /** Opens an empty conversation with the rules, or the context files, of the project in this folder. */
  addContextFiles(log: Log, project: string): Promise<void>;
  /** Records what calls change in the session's own workspace, if the session has that option. */
  checkpoints?: Checkpoints;
  /** The models of those roles that do not use the default one, by name or glob. */
  agentModels: Readonly<Record<string, Model>>;
  /** Each agent's spec starts from these. */
  defaults: Pick<AgentSpec, "model" | "instructions" | "workspace" | "sandbox"> & {
    tools: readonly AgentTool[];
  };
}

/** What differs from one agent to the next. */
export interface AgentSpec {
  model: Model;
  instructions: string;
  /** Is called for each turn, since a tool that starts subagents works in the scope of its turn. */
  tools(scope: Scope): readonly AgentTool[];
  workspace: Workspace;
  /** Its commands run in this. */
  sandbox: Sandbox;
  limits: Pick<Limits, "requests" | "toolCalls">;
  /** Is absent for the session's own agent. */
  subagent?: SubagentRef & { sessionId: string };
  /** Is called when a turn would end. A returned text goes to the model, and the turn goes on. */
  beforeEnd?(turn: { text: string; output: unknown; signal: AbortSignal }): Promise<string | undefined>;
  /** The start of its first message, if other agents begin with the same. */
  sharedPrefix?: string;
  /** Gives the changed files after each call with effects. They go into the record of its result, so a crash saves both or neither. */
  patchToSave?(): Promise<SavedPatch | undefined>;
}

/** What a turn or a batch passes down to the subagents that it starts. */
export interface Scope {
  signal: AbortSignal;
  /** These messages go before the conversation in each request, and are never logged. */
  preface: readonly Message[];
  emit(event: SessionEvent): void;
  /** The answers to deferred calls, by id. Without this map, no call can be deferred. */
  answers?: ReadonlyMap<string, Answer>;
  /** Resolves when the reader of the events has caught up. */
  waitForReader?(): Promise<void>;
}

export interface Agent extends AgentSpec {
  id: string;
  runtime: Runtime;
  log: Log;
  /** By how many tokens the service's last count of the input exceeded our estimate. */
  tokenCorrection: number;
}

/** Makes any agent. It writes to the main log, unless it is a subagent with a log of its own. */
export function createAgent(runtime: Runtime, spec: AgentSpec, log = runtime.logs.main): Agent {
  return { ...spec, runtime, id: spec.subagent?.sessionId ?? runtime.logs.id, log, tokenCorrection: 0 };
}
