import type { Callbacks } from "../../util/callbacks.js";
import type { Semaphore } from "../../util/semaphore.js";
import type { Catalogs } from "../catalog/entries.js";
import type { SessionEvent } from "../core/events.js";
import type { Limits } from "../core/limits.js";
import type { Message } from "../core/messages.js";
import type { Model } from "../core/model.js";
import type { SubagentRef } from "../core/results.js";
import type { Log } from "../log/log.js";
import type { SessionLogs } from "../log/session-logs.js";
import type { Gate } from "../permissions/gate.js";
import type { SandboxSettings } from "../sandbox/options.js";
import type { AgentTool } from "../tools/agent-tool.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Meter } from "./meter.js";

/** What all the agents of one session share. */
export interface Runtime {
  logs: SessionLogs;
  gate: Gate;
  meter: Meter;
  emit(event: SessionEvent): void;
  callbacks: Callbacks;
  catalogs: Catalogs;
  limits: Limits;
  sandbox: SandboxSettings;
  /** Limits how many subagents run at once. */
  pool: Semaphore;
  /** The models of those roles that do not use the default one, by name or glob. */
  agentModels: Readonly<Record<string, Model>>;
  /** Each agent's spec starts from these. */
  defaults: Pick<AgentSpec, "model" | "instructions" | "workspace"> & { tools: readonly AgentTool[] };
}

/** What differs from one agent to the next. */
export interface AgentSpec {
  model: Model;
  instructions: string;
  /** Is called for each turn, since a tool that starts subagents works in the scope of its turn. */
  tools(scope: Scope): readonly AgentTool[];
  workspace: Workspace;
  limits: Pick<Limits, "requests" | "toolCalls">;
  /** Is absent for the session's own agent. */
  subagent?: SubagentRef & { sessionId: string };
  /** The call with which the model started this subagent, if it did. */
  parentCallId?: string;
  /** The start of its first message, if other agents begin with the same. */
  sharedPrefix?: string;
}

/** What a turn or a batch passes down to the subagents that it starts. */
export interface Scope {
  signal: AbortSignal;
  meter: Meter;
  /** These messages go before the conversation in each request, and are never logged. */
  preface: readonly Message[];
  emit(event: SessionEvent): void;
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

/** Makes any agent. The session's own writes to the main log; a subagent gets a log for its caller to close. */
export function createAgent(runtime: Runtime, spec: AgentSpec): Agent {
  const agent = { ...spec, runtime, id: runtime.logs.id, log: runtime.logs.main, tokenCorrection: 0 };
  if (!spec.subagent) return agent;
  const { sessionId: id, agent: role, position } = spec.subagent;
  const origin = { agent: role, callId: spec.parentCallId ?? null, position };
  return {
    ...agent,
    id,
    log: runtime.logs.createSubagentLog(id, spec.workspace.root, spec.model.name, origin),
  };
}
