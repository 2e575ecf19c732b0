import { z } from "zod";
import { abortable } from "../../util/abort.js";
import { messageOf } from "../../util/errors.js";
import { describeIssues } from "../check.js";
import { MinoError, stopped } from "../core/errors.js";
import type { ModelEvent, ModelRequest } from "../core/model.js";
import { costOf, type Price, type Usage } from "../core/usage.js";
import { messageTokens } from "../models/tokens.js";
import { traced, usageAttributes } from "./trace.js";
import type { Turn } from "./turn.js";

// A token count that makes no sense is dropped here, and estimated later.
const tokens = z.int().min(0).optional().catch(undefined);

// A response is checked because a model may be the user's code, and what it returns goes into the log.
const modelResponse = z.object({
  text: z.string(),
  calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
  usage: z
    .object({
      inputTokens: tokens,
      cachedTokens: tokens,
      cacheWriteTokens: tokens,
      outputTokens: tokens,
      cost: z.number().min(0).optional().catch(undefined),
    })
    .optional(),
  warning: z.string().optional(),
  truncated: z.boolean().default(false),
  // The data goes through JSON as it will in the log, so that a resumed session sends what a live one does.
  providerData: z
    .unknown()
    .transform((data): unknown => JSON.parse(JSON.stringify({ data })).data)
    .optional(),
});

export type CheckedResponse = Omit<z.infer<typeof modelResponse>, "usage"> & { usage: Usage };

type Content = Pick<
  ModelRequest,
  "instructions" | "messages" | "tools" | "emit" | "cacheKey" | "sharedPrefix" | "onStart"
>;

/** Every request to a model goes through here, which checks the budget, counts the tokens and traces it. */
export async function request(turn: Turn, content: Content, estimate: number): Promise<CheckedResponse> {
  const { agent, scope } = turn;
  if (scope.signal.aborted) throw stopped(scope.signal);
  scope.meter.throwIfSpent();
  const subject = agent.model.name;
  const attributes = {
    "gen_ai.provider.name": agent.model.provider,
    "gen_ai.request.model": subject,
    "gen_ai.conversation.id": agent.id,
  };
  const endAttributes = (response?: CheckedResponse) => usageAttributes(response?.usage);
  const response = await traced({ operation: "chat", subject, attributes, endAttributes }, async () => {
    const { text, calls, usage, warning, truncated, providerData } = await respond(turn, content);
    const { cachedTokens = 0, cacheWriteTokens, cost } = usage ?? {};
    const counts = {
      inputTokens: usage?.inputTokens ?? estimate,
      cachedTokens,
      ...(cacheWriteTokens && { cacheWriteTokens }),
      outputTokens: usage?.outputTokens ?? messageTokens([{ role: "assistant", text, calls }]),
    };
    return {
      text,
      calls,
      warning,
      truncated,
      providerData,
      usage: withCost(counts, cost, agent.model.price),
    };
  });
  count(turn, response.usage);
  if (response.warning) turn.notice(response.warning);
  return response;
}

/** Counts a request that got no whole response. */
export function countEstimate(turn: Turn, inputTokens: number, outputTokens: number): Usage {
  const usage = withCost({ inputTokens, cachedTokens: 0, outputTokens }, undefined, turn.agent.model.price);
  count(turn, usage);
  return usage;
}

function count({ scope }: Turn, usage: Usage): void {
  scope.meter.add(usage);
  scope.emit({ type: "usage", usage: { ...usage } });
}

function withCost(usage: Usage, given: number | undefined, price: Price | undefined): Usage {
  const cost = given ?? (price && costOf(usage, price));
  return cost === undefined ? usage : { ...usage, cost };
}

async function respond({ agent, scope: { signal } }: Turn, content: Content) {
  const { id: sessionId, subagent, model } = agent;
  let listening = true;
  const emit = (event: ModelEvent) => listening && content.emit(event);
  try {
    const pending = model.respond({ ...content, sessionId, ...(subagent && { subagent }), signal, emit });
    const { data, error } = modelResponse.safeParse(await abortable(pending, signal));
    if (error) throw new Error(`its response is malformed. ${describeIssues(error)}`);
    return data;
  } catch (cause) {
    if (signal.aborted) throw stopped(signal);
    if (cause instanceof MinoError) throw cause;
    throw new MinoError("model_error", `Model ${model.name} failed: ${messageOf(cause)}`, { cause });
  } finally {
    listening = false;
  }
}
