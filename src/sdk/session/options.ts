import { realpathSync, statSync } from "node:fs";
import * as z from "zod";
import { shielded } from "../../util/listener.js";
import { attempt } from "../../util/paths.js";
import type { AfterCall } from "../agent/agent.js";
import type { Budget } from "../agent/budget.js";
import { agentDefinition } from "../catalog/entries.js";
import { callable } from "../check.js";
import { MinoError } from "../core/errors.js";
import type { SessionEvent } from "../core/events.js";
import { DEFAULT_LIMITS } from "../core/limits.js";
import { TOOL_STATUSES } from "../core/messages.js";
import type { Model } from "../core/model.js";
import type { SessionStore } from "../log/store.js";
import { priceOption } from "../models/http/options.js";
import { openaiModel } from "../models/http-models.js";
import { MODES } from "../permissions/decide.js";
import { globs } from "../permissions/policies.js";
import type { Guard, Policy } from "../permissions/request.js";
import type { ApproveHost } from "../sandbox/wanted-hosts.js";
import { type Tool, toolDefinition } from "../tools/custom.js";
import { image } from "../tools/images.js";
import { mcpServers } from "../tools/mcp/config.js";
import { sandboxSettings } from "../workspace/sandbox-options.js";
import { minoHome } from "../workspace/workspace.js";
import { BUILT_IN_TOOLS } from "./tool-names.js";
import type { BeforeEnd } from "./types.js";

/** Checks an object that may have methods or private state, and keeps it as it is. */
function intact<T>(schema: z.ZodType): z.ZodType<T> {
  return z.custom<T>().superRefine((value, context) => {
    for (const { path, message } of schema.safeParse(value).error?.issues ?? []) {
      context.addIssue({ code: "custom", path, message });
    }
  });
}

const isFolder = (path: string) => attempt(() => statSync(path).isDirectory());

export const folder = z
  .string()
  .refine(isFolder, { error: ({ input }) => `${JSON.stringify(input)} is not a folder` })
  .transform((path) => realpathSync.native(path));

const modelObject = z.object(
  {
    name: z.string().min(1),
    contextWindow: z.number().positive(),
    maxOutputTokens: z.number().positive().optional(),
    price: priceOption.loose().optional(),
    findPrice: callable().optional(),
    respond: callable(),
  },
  "Name a model here or in MINO_MODEL, or pass a Model such as openaiModel({ … })",
);

const model = z.preprocess((given = process.env.MINO_MODEL) => {
  return given && typeof given === "string" ? openaiModel({ model: given }) : given;
}, intact<Model>(modelObject));

const limit = (least: number) =>
  z.custom<number>(
    (value) => value === Infinity || (Number.isInteger(value) && Number(value) >= least),
    `Expected a whole number of at least ${least}, or Infinity`,
  );

const limits = z.strictObject({
  requests: limit(1).default(DEFAULT_LIMITS.requests),
  toolCalls: limit(0).default(DEFAULT_LIMITS.toolCalls),
  subagentRequests: limit(1).optional(),
  subagentToolCalls: limit(0).optional(),
  subagents: limit(0).default(DEFAULT_LIMITS.subagents),
  concurrentSubagents: limit(1).default(DEFAULT_LIMITS.concurrentSubagents),
  tokens: limit(0).default(DEFAULT_LIMITS.tokens),
  cost: z
    .custom<number>((value) => typeof value === "number" && value >= 0, "Expected US dollars, such as 2.5")
    .optional(),
  // Node's timers overflow beyond 24 days.
  commandSeconds: z.number().positive().max(2_000_000).default(DEFAULT_LIMITS.commandSeconds),
});

function named<T extends { name: string }>(item: z.ZodType<T>) {
  const distinct = (items: T[]) => new Set(items.map(({ name }) => name)).size === items.length;
  return z.array(item).refine(distinct, "Two have the same name").default([]);
}

const paths = z.array(z.string().min(1));

const store = intact<SessionStore>(
  z.object({
    append: callable(),
    read: callable(),
    list: callable(),
    remove: callable(),
    lock: callable().optional(),
  }),
);

const [text, images] = [z.string(), z.array(image).optional()];
const toolCall = z.object({ id: text.min(1), name: text.min(1), arguments: text });
const message = z.discriminatedUnion("role", [
  z.strictObject({ role: z.literal("user"), text, images, typedLength: z.int().min(0).optional() }),
  z.object({ role: z.literal("assistant"), text, calls: z.array(toolCall).default([]) }),
  z.strictObject({ role: z.literal("tool"), callId: text, status: z.enum(TOOL_STATUSES), text, images }),
]);

export const mode = z.enum(MODES);

export const sessionOptions = z.strictObject({
  cwd: folder.optional(),
  model,
  agentModels: z.record(z.string().min(1), model).default({}),
  instructions: z.string().optional(),
  mode: mode.default("manual"),
  approve: z.preprocess((given = []) => [given].flat(), z.array(callable<Policy>())),
  approveHost: callable<ApproveHost>().optional(),
  guard: callable<Guard>().optional(),
  afterCall: callable<AfterCall>().optional(),
  beforeEnd: callable<BeforeEnd>().optional(),
  project: z.boolean().default(true),
  checkpoints: z.boolean().default(false),
  sandbox: sandboxSettings,
  defaultCommandSeconds: z.number().positive().default(30),
  tools: named(intact<Tool>(toolDefinition)),
  allowedTools: globs.optional(),
  agents: named(agentDefinition),
  agentDirs: paths.default([".agents/agents"]),
  skillDirs: paths.default([".agents/skills"]),
  builtinSkills: z.boolean().default(true),
  contextFiles: paths.optional(),
  catalogRoot: folder.optional(),
  mcpServers: mcpServers.optional(),
  memory: z.boolean().default(false),
  background: z.boolean().default(false),
  limits: limits.prefault({}),
  budget: z
    .custom<Budget>(
      (value) => typeof Object(value).reserve === "function",
      "Expected what createBudget() returns. For one session, use limits.cost or limits.tokens",
    )
    .optional(),
  home: z
    .string()
    .min(1)
    .optional()
    .transform((home) => minoHome(home)),
  store: store.optional(),
  messages: z.array(message).optional(),
  persist: z.boolean().default(true),
  id: z.string().min(1).max(1024).optional(),
  resume: z.string().optional(),
  fork: z.string().optional(),
  onEvent: callable<(event: SessionEvent) => void>()
    .optional()
    .transform((listener) => shielded("onEvent", listener)),
});

/** The options of a session once they are checked, with their defaults filled in. */
export type CheckedOptions = z.output<typeof sessionOptions>;

/** Lets each model that lacks a sure price ask its service, if a budget needs one. */
export async function findPrices(options: CheckedOptions): Promise<void> {
  if (hasDollarBudget(options)) await Promise.all(modelsOf(options).map((model) => model.findPrice?.()));
}

const modelsOf = ({ model, agentModels }: CheckedOptions) => [model, ...Object.values(agentModels)];
const hasDollarBudget = ({ limits, budget }: CheckedOptions) =>
  [limits.cost, budget?.limits.cost].some(Number.isFinite);

/** Throws for options that are each valid, and cannot work together or with the built-in tools. */
export function refuseConflicts(options: CheckedOptions): void {
  const { id, resume, fork, messages } = options;
  const refusal = (problem: string) => new MinoError("invalid_options", `Invalid options. ${problem}`);
  const starts = Object.entries({ resume, fork, messages }).filter(([, value]) => value !== undefined);
  const [first, second] = starts.map(([name]) => name);
  if (second) throw refusal(`Pass ${first} or ${second}, not both.`);
  if (id !== undefined && resume !== undefined) throw refusal("Pass id or resume, not both.");
  if (options.checkpoints && !options.project) throw refusal("checkpoints needs a project.");
  const taken = options.tools.find(({ name }) => BUILT_IN_TOOLS.some((builtIn) => builtIn === name));
  if (taken) throw refusal(`tools: "${taken.name}" is a built-in tool's name. Choose another.`);
  // A budget in dollars would never run out for a model with no price.
  const unpriced = modelsOf(options).find(({ price }) => !price);
  if (!unpriced || !hasDollarBudget(options)) return;
  const advice = "Give the model a price, or set the budget in tokens.";
  throw refusal(`A budget in dollars needs a price, and none is known for ${unpriced.name}. ${advice}`);
}
