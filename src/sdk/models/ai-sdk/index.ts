import * as z from "zod";
import { abortable, linkedController } from "../../../util/abort.js";
import { callable, checkOptions } from "../../check.js";
import type { Model } from "../../core/model.js";
import type { Price } from "../../core/usage.js";
import { sendAttempt } from "../http/attempt.js";
import { modelOptions } from "../http/options.js";
import { type Attempt, Retrier } from "../http/retry.js";
import { watchdog } from "../http/watchdog.js";
import { DEFAULT_CONTEXT_WINDOW, knownWindow, providerNamed, traceName } from "../known-models.js";
import { Pricing } from "../pricing.js";
import { attemptErrorOf } from "./errors.js";
import { promptOf } from "./prompt.js";
import { type ResponsePart, type StreamEvent, StreamReader } from "./stream-reader.js";

export { toUIMessageStream } from "./ui-message-stream.js";

/** Matches a language model of AI SDK 6 or 7 by its shape, so that Mino needs neither installed. */
interface LanguageModel {
  readonly specificationVersion: "v3" | "v4";
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<{ stream: unknown }>;
}

export interface AiSdkModelOptions {
  /** Default: that of a known model, and else 128,000. */
  contextWindow?: number | undefined;
  /** Default: that of a known model. */
  price?: Price | undefined;
  /** The most tokens in one response. Default: the provider decides. */
  maxOutputTokens?: number | undefined;
  /** Silence after which a request counts as failed. Default 300,000. */
  idleTimeoutMs?: number | undefined;
  /** Goes to the provider with each request, such as `{ anthropic: { effort: "high" } }`. */
  providerOptions?: object | undefined;
}

const languageModel = z.object(
  {
    specificationVersion: z.enum(["v3", "v4"], "Expected a provider package for AI SDK 6 or 7"),
    provider: z.string(),
    modelId: z.string().min(1),
    doStream: callable(),
  },
  'Pass a provider\'s model, such as google("gemini-2.5-pro")',
);

const aiSdkOptions = modelOptions
  .pick({ contextWindow: true, price: true, maxOutputTokens: true, idleTimeoutMs: true })
  .extend({ providerOptions: z.looseObject({ anthropic: z.looseObject({}).optional() }).optional() });

/** Makes a `Model` of any language model of Vercel's AI SDK: Bedrock, Vertex, Gemini and the rest. */
export function aiSdkModel(model: LanguageModel, options: AiSdkModelOptions = {}): Model {
  checkOptions(languageModel, model, "aiSdkModel");
  const { contextWindow, price, idleTimeoutMs, ...settings } = checkOptions(
    aiSdkOptions,
    options,
    "aiSdkModel",
  );
  const [vendor = ""] = model.provider.split(".");
  const providerId = providerNamed(vendor);
  const pricing = new Pricing(model.modelId, providerId, price);
  const { anthropic } = settings.providerOptions ?? {};
  const hasOwnFallbacks = anthropic !== undefined && "fallbacks" in anthropic;
  const target = {
    origin: `ai-sdk ${model.provider}`,
    pricing,
    mayFallBack: vendor === "anthropic" && !hasOwnFallbacks,
  };
  const withFallback = { ...settings.providerOptions, anthropic: { fallbacks: "default", ...anthropic } };
  const address = () => `${model.modelId} at ${model.provider}`;
  const retrier = new Retrier();

  const send = (attempt: Attempt) =>
    sendAttempt<ResponsePart[]>(attempt, target, async (request, output) => {
      const tools = request.tools.map(({ name, description, parameters }) => {
        return { type: "function", name, description, inputSchema: parameters };
      });
      const call = {
        ...settings,
        ...(request.fallsBack && { providerOptions: withFallback }),
        // Only the service's own events show where another model took over.
        ...((request.fallsBack || hasOwnFallbacks) && { includeRawChunks: true }),
        prompt: promptOf(request, model),
        ...(tools.length > 0 && { tools }),
      };
      const reader = new StreamReader(output);
      using stop = linkedController(request.signal);
      using watch = watchdog(stop, idleTimeoutMs, output.size);
      await readStream(model, call, stop, (part) => {
        watch.notePiece();
        // A provider sends this part itself, before the service has said anything.
        if (part.type !== "stream-start") request.onStart?.();
        reader.read(part);
      });
      return reader.finish();
    });

  return {
    name: model.modelId,
    provider: traceName(providerId ?? vendor),
    contextWindow: contextWindow ?? knownWindow(model.modelId, providerId)?.fact ?? DEFAULT_CONTEXT_WINDOW,
    maxOutputTokens: settings.maxOutputTokens,
    ...(pricing.priceAt() && { price: pricing.priceAt() }),
    respond: (request) => retrier.respond(request, { send, address }),
  };
}

async function readStream(
  model: LanguageModel,
  call: object,
  stop: AbortController,
  onPart: (part: StreamEvent) => void,
) {
  const read = async () => {
    stop.signal.throwIfAborted();
    const { stream } = await model.doStream({ ...call, abortSignal: stop.signal } as never);
    for await (const part of stream as AsyncIterable<StreamEvent>) {
      stop.signal.throwIfAborted();
      if (part.type === "error") throw part.error;
      onPart(part);
    }
  };
  try {
    await abortable(read(), stop.signal);
  } catch (error) {
    const failure = attemptErrorOf(stop.signal.reason ?? error);
    stop.abort();
    throw failure;
  }
}
