import * as z from "zod";
import { abortable } from "../../util/abort.js";
import { messageOf } from "../../util/errors.js";
import { describeIssues } from "../check.js";
import { MinoError, stopped } from "../core/errors.js";
import type { ModelEvent, ModelRequest } from "../core/model.js";
import type { Usage } from "../core/usage.js";
import { messageTokens } from "../models/tokens.js";
import { Bill } from "./bill.js";
import { traced, usageAttributes } from "./trace.js";
import type { Turn } from "./turn.js";

// A token count that makes no sense is dropped here, and estimated later.
const tokens = z.int().min(0).optional().catch(undefined);

const reportedUsage = z.object({
  inputTokens: tokens,
  cachedTokens: tokens,
  cacheWriteTokens: tokens,
  outputTokens: tokens,
  cost: z.number().min(0).optional().catch(undefined),
});

// A response is checked because a model may be the user's code, and what it returns goes into the log.
const modelResponse = z.object({
  text: z.string(),
  calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
  usage: reportedUsage.optional(),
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
  "instructions" | "messages" | "tools" | "emit" | "cacheKey" | "sharedPrefix" | "onStart" | "onArguments"
>;

/** Every request to a model goes through here, which checks the budget, counts the tokens and traces it. */
export async function request(turn: Turn, content: Content, estimate: number): Promise<CheckedResponse> {
  const { agent, scope } = turn;
  if (scope.signal.aborted) throw stopped(scope.signal);
  await using bill = new Bill(turn, estimate);
  await bill.reserve().catch((error: unknown) => {
    throw scope.signal.aborted ? stopped(scope.signal) : error;
  });
  const subject = agent.model.name;
  const attributes = {
    "gen_ai.provider.name": agent.model.provider,
    "gen_ai.request.model": subject,
    "gen_ai.conversation.id": agent.id,
  };
  const endAttributes = (response?: CheckedResponse) => usageAttributes(response?.usage);
  const response = await traced({ operation: "chat", subject, attributes, endAttributes }, async () => {
    const { usage = {}, ...rest } = await respond(turn, content, bill);
    return { ...rest, usage: bill.count(usage, messageTokens([{ role: "assistant", ...rest }])) };
  });
  if (response.warning) turn.notice(response.warning);
  return response;
}

async function respond({ agent, scope: { signal } }: Turn, content: Content, bill: Bill) {
  const { id: sessionId, subagent, model } = agent;
  let listening = true;
  let hasStreamed = false;
  const listeners: Pick<ModelRequest, "emit" | "onUsage" | "onDeclined" | "onArguments" | "beforeRetry"> = {
    emit(event: ModelEvent) {
      if (!listening) return;
      hasStreamed ||= event.type === "text";
      bill.noteEvent(event);
      content.emit(event);
    },
    onUsage: (usage) => listening && bill.noteUsage(reportedUsage.parse(usage)),
    onDeclined: (usage) => listening && bill.countDeclined(reportedUsage.parse(usage)),
    onArguments(text, call) {
      if (!listening) return;
      bill.noteOutput(text);
      content.onArguments?.(text, call);
    },
    beforeRetry: async () => (listening ? bill.reserve() : undefined),
  };
  try {
    const pending = model.respond({
      ...content,
      sessionId,
      ...(subagent && { subagent }),
      signal,
      ...listeners,
    });
    const { data, error } = modelResponse.safeParse(await abortable(pending, signal));
    if (error) throw new Error(`its response is malformed. ${describeIssues(error)}`);
    // A model that a user wrote may only return its text, and a page shows nothing but events.
    if (data.text && !hasStreamed) content.emit({ type: "text", text: data.text });
    return data;
  } catch (cause) {
    if (signal.aborted) throw stopped(signal);
    if (cause instanceof MinoError) throw cause;
    throw new MinoError("model_error", `Model ${model.name} failed: ${messageOf(cause)}`, { cause });
  } finally {
    listening = false;
  }
}
