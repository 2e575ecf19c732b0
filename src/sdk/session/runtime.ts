import { Callbacks } from "../../util/callbacks.js";
import { Semaphore } from "../../util/semaphore.js";
import { paragraphs } from "../../util/text.js";
import type { Runtime, Scope } from "../agent/agent.js";
import { LocalBudget } from "../agent/budget.js";
import { IDENTITY, RULES } from "../agent/prompts.js";
import type { SessionEvent } from "../core/events.js";
import { storedName } from "../log/ids.js";
import { Gate } from "../permissions/gate.js";
import { Sandbox } from "../sandbox/sandbox.js";
import { unusedModelNotices } from "../subagents/role-models.js";
import { addContextFiles, memoryPreface } from "./catalogs.js";
import type { CheckedOptions } from "./options.js";
import type { ProjectContext } from "./project-tools.js";
import type { Reader } from "./stream.js";
import { openToolbox, type Toolbox } from "./toolbox.js";

/** What agents share, with the parts that only their owner uses: a session, or a task on Temporal. */
export interface OwnedRuntime extends Runtime, ProjectContext {
  options: CheckedOptions;
  /** The owner closes this. */
  toolbox: Toolbox;
  addMemoryIndex(scope: Scope): Promise<void>;
}

/** Makes the tools, the gate and the budget that the options ask for, and starts the MCP servers. */
export async function openRuntime(options: CheckedOptions, context: ProjectContext): Promise<OwnedRuntime> {
  const { model, agentModels, limits, budget, sandbox, afterCall, onEvent: emit } = options;
  const { logs, workspace, catalogs, notice } = context;
  for (const message of unusedModelNotices(agentModels, catalogs.roles)) notice(message);
  const undo = options.checkpoints ? await import("../changes/checkpoints.js") : undefined;
  const callbacks = new Callbacks();
  const toolbox = await openToolbox(options, { ...context, callbacks });
  const defaults = {
    model,
    instructions: paragraphs(options.instructions ?? IDENTITY, RULES),
    workspace,
    sandbox: new Sandbox(workspace, sandbox),
    get tools() {
      return toolbox.tools();
    },
  };
  return {
    ...context,
    options,
    toolbox,
    checkpoints: undo && new undo.Checkpoints(workspace, storedName(logs.id)),
    defaults,
    agentModels,
    limits,
    emit,
    afterCall,
    addContextFiles: (log, project) => addContextFiles(log, options, options.catalogRoot ?? project, notice),
    callbacks,
    gate: new Gate(options.mode, { guard: options.guard, policies: options.approve, callbacks }),
    budget: new LocalBudget(limits, budget),
    subagentSlots: new Semaphore(limits.concurrentSubagents),
    activeSubagents: new Set(),
    firstResponses: new Map(),
    addMemoryIndex: memoryPreface(options),
  };
}

/** Makes the scope of a turn or a batch that the program itself has started. */
export function scopeOf(runtime: Runtime, signal: AbortSignal, reader?: Reader): Scope {
  const emit = (event: SessionEvent) => {
    runtime.emit(event);
    reader?.emit(event);
  };
  return { signal, preface: [], emit, waitForReader: reader && (() => reader.caughtUp(signal)) };
}
