import { isObject } from "../../../util/json.js";
import type { Message } from "../../core/messages.js";
import type { ModelResponse } from "../../core/model.js";
import type { Pricing } from "../pricing.js";
import { portableSchema } from "../tool-schema.js";
import { AttemptError } from "./failure.js";
import type { ResponseEnding, WireRequest } from "./protocol.js";
import { ResponseOutput } from "./response-output.js";
import type { Attempt } from "./retry.js";

/** A service has refused the states of each of these messages, and of those before it. */
const staleUpTo = new WeakSet<Message>();

interface Target {
  /** Names the API and the host. */
  origin: string;
  pricing: Pricing;
  /** The service can be asked to pass a declined request to another model, and the user has not forbidden it. */
  mayFallBack: boolean;
}

/**
 * Tries a request once. Every response passes through here, so that an empty one never counts as an answer.
 * A response's state is stored in its `providerData`, and goes back only to the `origin` that made it.
 */
export async function sendAttempt<State>(
  request: Attempt,
  { origin, pricing, mayFallBack }: Target,
  send: (request: WireRequest<State>, output: ResponseOutput) => Promise<ResponseEnding<State>>,
): Promise<ModelResponse> {
  const tools = request.tools.map((tool) => ({ ...tool, parameters: portableSchema(tool.parameters) }));
  const previous = request.messages.findLast(({ role }) => role === "assistant");
  if (previous && request.failures.includes("staleReasoning")) staleUpTo.add(previous);
  // The response records that the earlier states were left out, so that later requests leave them out too.
  const dropsEarlier = previous && staleUpTo.has(previous);
  const { states, hasFallenBack } = recall<State>(dropsEarlier ? [] : request.messages, origin);
  const wasDeclined = request.failures.includes("declined");
  const output = new ResponseOutput(request, pricing);
  const wire = { ...request, tools, states, fallsBack: wasDeclined || hasFallenBack };
  const { state, calls, ...ending } = await send(wire, output).catch((error) => {
    if (!(error instanceof AttemptError)) throw error;
    const { kind, message } = error;
    if (kind === "declined" && (!mayFallBack || output.fallbackModel))
      throw new AttemptError("filtered", message);
    if (kind === "refused" && wasDeclined)
      throw new AttemptError("filtered", `the model refused to answer, and a fallback failed: ${message}`);
    // The service may have stopped taking `fallbacks`, and would then refuse the rest of the conversation.
    if (kind === "refused" && hasFallenBack && /fallback/i.test(message))
      throw new AttemptError("staleReasoning", message);
    throw error;
  });
  const text = output.end();
  if (!text && calls.length === 0 && !ending.truncated)
    throw new AttemptError("empty", "the response was empty");
  const { fallbackModel, usage } = output;
  const cost = usage?.cost ?? pricing.estimate(usage, fallbackModel);
  const handover =
    fallbackModel && !hasFallenBack && `${pricing.model} declined a request, so ${fallbackModel} answered.`;
  const warning = [handover, ending.warning, ...pricing.warnings.splice(0)].filter(Boolean).join(" ");
  const data = state || dropsEarlier || fallbackModel;
  return {
    ...ending,
    ...(warning && { warning }),
    text,
    calls: calls.map((call) => ({ ...call, arguments: call.arguments.trim() || "{}" })),
    usage: cost === undefined ? usage : { ...usage, cost },
    providerData: data
      ? { origin, state, dropsEarlier: dropsEarlier || undefined, fallbackModel }
      : undefined,
  };
}

/** Reads what the earlier responses of `origin` left in their `providerData`. */
function recall<State>(messages: readonly Message[], origin: string) {
  let hasFallenBack = false;
  const states = new Map<Message, State | undefined>();
  for (const message of messages) {
    const data = message.role === "assistant" && message.providerData;
    if (!isObject(data) || data.origin !== origin) continue;
    if (data.dropsEarlier) states.clear();
    states.set(message, data.state as State | undefined);
    hasFallenBack = Boolean(data.fallbackModel) || (hasFallenBack && !data.dropsEarlier);
  }
  return { states, hasFallenBack };
}
