// Asks a service what it knows of a model. Each service has its own names for the same facts.
import * as z from "zod";
import type { Price } from "../../core/usage.js";
import { API_VERSION } from "../anthropic/messages.js";
import { getJson } from "./exchange.js";
import { credentials, endpointOf, type Service } from "./service.js";

const PATIENCE_MS = 5000;
/** These are Anthropic's, OpenRouter's, Vercel's or Groq's, and vLLM's. */
const WINDOW_FIELDS = ["max_input_tokens", "context_length", "context_window", "max_model_len"];

const modelList = z.object({ data: z.array(z.looseObject({ id: z.string() })) });

/** Returns nothing of what the service does not say, or if it cannot be asked. */
export async function listedFacts(service: Service): Promise<{ contextWindow?: number; price?: Price }> {
  const models = await listModels(service).catch(() => []);
  const entry = models.find(({ id }) => id === service.model);
  const windows = WINDOW_FIELDS.map((field) => z.int().positive().safeParse(entry?.[field]).data);
  return { contextWindow: windows.find(Boolean), price: priceOf({ ...(entry?.pricing as object) }) };
}

async function listModels(service: Service) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const url = endpointOf(service, "/models");
  const isAnthropic = service.api === "anthropic";
  if (isAnthropic) url.searchParams.set("limit", "1000");
  const headers = {
    ...(isAnthropic && { "anthropic-version": API_VERSION }),
    ...(await credentials(service, signal)),
  };
  return modelList.parse(await getJson(service, url, { headers, signal })).data;
}

function priceOf(pricing: Record<string, unknown>): Price | undefined {
  const input = perMillion(pricing.prompt ?? pricing.input);
  const output = perMillion(pricing.completion ?? pricing.output);
  // Some gateways list 0 for a model that they cannot price.
  if (!input || !output) return undefined;
  const [cachedInput, cacheWrite] = [pricing.input_cache_read, pricing.input_cache_write].map(perMillion);
  return { input, output, cachedInput, cacheWrite };
}

/** OpenRouter and Vercel give dollars per token as text. A number or a cent or more is in another unit, and "-1" means that it varies. */
const perMillion = (rate: unknown) =>
  typeof rate === "string" && /^0(\.00\d*)?$/.test(rate) ? Number(`${rate}e6`) : undefined;
