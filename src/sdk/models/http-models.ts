import { abortable } from "../../util/abort.js";
import { hasCode } from "../../util/errors.js";
import { once } from "../../util/once.js";
import { checkOptions } from "../check.js";
import type { Model } from "../core/model.js";
import { defaultOutputLimit } from "./anthropic/messages.js";
import { httpClient } from "./http/client.js";
import { listedFacts } from "./http/model-list.js";
import { type AnthropicModelOptions, modelOptions, type OpenAIModelOptions } from "./http/options.js";
import { outputLimit, resolveService, type Service } from "./http/service.js";
import { DEFAULT_CONTEXT_WINDOW, knownWindow, traceName } from "./known-models.js";
import { Pricing } from "./pricing.js";

/** These services are sure to describe their models, so they are asked before the first request. */
const DESCRIBE_MODELS = ["anthropic", "openrouter"];

/**
 * A model behind OpenAI's Responses or Chat Completions API, at any service that speaks one. It uses
 * Anthropic's Messages API if `api`, the URL or the model's name and the environment call for that.
 */
export function openaiModel(options: OpenAIModelOptions): Model {
  return httpModel(resolveService(checkOptions(modelOptions, options, "openaiModel"), "openaiModel"));
}

/** A model behind Anthropic's Messages API. `baseURL` may end in `/v1` or not. */
export function anthropicModel(options: AnthropicModelOptions): Model {
  const checked = checkOptions(modelOptions.omit({ api: true }), options, "anthropicModel");
  return httpModel(resolveService({ ...checked, api: "anthropic" }, "anthropicModel"));
}

function httpModel(service: Service): Model {
  const { model: name, providerId, api } = service;
  const pricing = new Pricing(name, providerId, service.price);
  const known = knownWindow(name, providerId);
  const exactWindow = service.contextWindow ?? (known?.of === name ? known.fact : undefined);
  const asksFirst = DESCRIBE_MODELS.includes(providerId ?? "") && !exactWindow;

  function facts(listedWindow?: number) {
    const contextWindow = exactWindow ?? listedWindow ?? known?.fact ?? DEFAULT_CONTEXT_WINDOW;
    const defaultLimit = api === "anthropic" ? defaultOutputLimit(contextWindow) : undefined;
    const price = pricing.priceAt();
    return { contextWindow, maxOutputTokens: outputLimit(service) ?? defaultLimit, ...(price && { price }) };
  }

  const askService = once(async () => {
    const listed = await listedFacts(service);
    if (!pricing.isExact) pricing.listed = listed.price;
    Object.assign(model, facts(listed.contextWindow));
  });

  const send = httpClient(service, pricing, () => model.contextWindow);
  const model: Model = {
    name,
    // For an unknown host, OpenTelemetry asks for the vendor whose API it speaks.
    provider: traceName(providerId ?? (api === "anthropic" ? "anthropic" : "openai")),
    ...facts(),
    ...(!pricing.isExact && { findPrice: askService }),
    async respond(request) {
      // After an abort, `send` reports it.
      if (asksFirst) await abortable(askService(), request.signal).catch(() => {});
      return send(request).catch(async (error) => {
        if (!exactWindow && hasCode(error, "context_overflow")) await askService();
        throw error;
      });
    },
  };
  return model;
}
