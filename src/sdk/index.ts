export type { AfterCall } from "./agent/agent.js";
export { type Budget, createBudget } from "./agent/budget.js";
export { IDENTITY as DEFAULT_INSTRUCTIONS } from "./agent/prompts.js";
export type { AgentDefinition, AgentInfo } from "./catalog/entries.js";
export type { UndoResult } from "./changes/take-back.js";
export type { CallRequest, PendingCall } from "./core/calls.js";
export type { ErrorCode } from "./core/codes.js";
export { MinoError } from "./core/errors.js";
export type { SessionEvent } from "./core/events.js";
export { DEFAULT_LIMITS, type Limits } from "./core/limits.js";
export {
  type Image,
  type Message,
  type Prompt,
  TOOL_STATUSES,
  type ToolCall,
  type ToolStatus,
} from "./core/messages.js";
export type { Model, ModelEvent, ModelRequest, ModelResponse } from "./core/model.js";
export type { BatchResult, DeniedCall, RunResult, SubagentRef, TaskResult } from "./core/results.js";
export { addUsage, type Price, type Usage } from "./core/usage.js";
export { applyPatches, checkSandbox } from "./loaded-on-use.js";
export type { SessionInfo, Transcript } from "./log/saved.js";
export type { SessionStore } from "./log/store.js";
export type { AnthropicModelOptions, OpenAIModelOptions } from "./models/http/options.js";
export { anthropicModel, openaiModel } from "./models/http-models.js";
export { allowCommands } from "./permissions/allow-commands.js";
export type { Mode } from "./permissions/decide.js";
export { allowEdits, allowTools } from "./permissions/policies.js";
export type { Answer, Guard, Policy } from "./permissions/request.js";
export type { ShellJobs } from "./sandbox/jobs.js";
export type { ApproveHost } from "./sandbox/wanted-hosts.js";
export {
  createSession,
  deleteSession,
  listAgents,
  listSessions,
  readSession,
  spawn,
} from "./session/functions.js";
export type {
  BeforeEnd,
  CallOf,
  ContinueOptions,
  RunOptions,
  Session,
  SessionOptions,
  SpawnOptions,
  Typed,
} from "./session/types.js";
export type { Task } from "./subagents/jobs.js";
export { type Tool, type ToolContext, tool } from "./tools/custom.js";
export { withImages } from "./tools/images.js";
export { jsonSchema } from "./tools/json-schema.js";
export type { McpServer } from "./tools/mcp/config.js";
export { mcpLogin, mcpLogout } from "./tools/mcp/oauth/functions.js";
export type { Schema } from "./tools/schema.js";
export type { SandboxOptions, SandboxUse } from "./workspace/sandbox-options.js";
export type { Service } from "./workspace/service-options.js";
export { minoHome } from "./workspace/workspace.js";
