import type { SessionEvent } from "../core/events.js";
import type { Message } from "../core/messages.js";
import type { Model, ModelRequest } from "../core/model.js";
import type { RunResult, SubagentRef } from "../core/results.js";
import { estimateTokens, messageTokens } from "../core/tokens.js";
import type { Log } from "../log/log.js";
import type { Gate } from "../permissions/gate.js";
import type { AgentTool } from "../tools/agent-tool.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Meter } from "./meter.js";

/** What a session or a subagent is to the loop. */
export interface Agent {
  id: string;
  subagent?: SubagentRef;
  model: Model;
  instructions: string;
  log: Log;
  workspace: Workspace;
  gate: Gate;
  limits: { requests: number; toolCalls: number };
  /** By how many tokens the service's last count exceeded our estimate. */
  drift: number;
}

/** What a turn shares with the subagents that it starts. */
export interface Scope {
  signal: AbortSignal;
  meter: Meter;
  /** Goes before the conversation in each request, and is never logged. */
  preface: readonly Message[];
  emit(event: SessionEvent): void;
  /** Resolves when the reader of the events has caught up. */
  pace?(): Promise<void>;
}

export class Turn {
  requests = 0;
  toolCalls = 0;
  /** The last thing that the model said. */
  text = "";
  /** The output limit cut `text` short, so the next response continues it. */
  cutOff = false;
  /** False from the moment that no further request will be made. */
  open = true;
  readonly definitions: ModelRequest["tools"];
  /** The estimated size of the instructions and the tools. */
  readonly #overhead: number;

  constructor(
    readonly agent: Agent,
    readonly scope: Scope,
    readonly tools: readonly AgentTool[],
  ) {
    this.definitions = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
    this.#overhead = estimateTokens(agent.instructions + JSON.stringify(this.definitions));
  }

  /** The estimated size of the next request. */
  get estimate(): number {
    return this.#overhead + messageTokens(this.scope.preface) + this.agent.log.state.tokens;
  }

  get progress(): Omit<RunResult, "output"> {
    const { agent, scope, text, requests, toolCalls } = this;
    return { sessionId: agent.id, text, requests, toolCalls, usage: scope.meter.usage };
  }

  readonly notice = (message: string): void => this.scope.emit({ type: "notice", message });
}
