import type { Semaphore } from "../../util/semaphore.js";
import type { RoleEntry } from "../catalog/entries.js";
import type { Limits } from "../core/limits.js";
import type { Model } from "../core/model.js";
import type { Store } from "../log/store.js";
import type { Gate } from "../permissions/gate.js";
import type { SandboxSettings } from "../sandbox/options.js";
import type { AgentTool } from "../tools/agent-tool.js";
import type { SkillCatalog } from "../tools/skill-view.js";
import type { Workspace } from "../workspace/workspace.js";

/** What a session shares with all its subagents. */
export interface Team {
  model: Model;
  workspace: Workspace;
  sandbox: SandboxSettings;
  store: Store;
  gate: Gate;
  limits: Limits;
  pool: Semaphore;
  /** The identity and the fixed rules. */
  instructions: string;
  skills: SkillCatalog;
  roles: { root: string; entries: readonly RoleEntry[] };
  /** The tools that a subagent may have. */
  tools: readonly AgentTool[];
}
