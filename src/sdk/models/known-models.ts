import type { Price } from "../core/usage.js";

/** The build fills this in with JSON that scripts/price-table.js makes from @pydantic/genai-prices. */
declare const PRICE_TABLE: string;

/** `url` and `name` are regular expressions. */
type Provider = { id: string; url: string; name: string; resells: string[]; models: KnownModel[] };
type KnownModel = [namePattern: string, contextWindow: number | null, tariffs: Tariff[]];
/** Applies from a date, or between two times of day in UTC. The rates are input, output, cache read and write. */
type Tariff = { since?: string; hours?: [string, string]; rates: (Rate | null)[] };
/** A tier's price applies to the whole of a request whose input is larger than its `start`. */
type Rate = number | { base: number; tiers: { start: number; price: number }[] };

export const DEFAULT_CONTEXT_WINDOW = 128_000;

/** Nobody else can host these models, so an unknown service that offers one is a gateway to its vendor. */
const CLOSED_MODELS = { anthropic: "claude", openai: "gpt-\\d|o\\d", google: "gemini", "x-ai": "grok" };

/** Gateways put the vendor before a model's name. */
const VENDOR_PREFIX = /^(anthropic|openai|google|x-?ai)\//i;
/** Matches the version in "claude-opus-5-6" or "gpt-6.1-sol". A date is no minor version. */
const VERSION = /(?<=claude-[a-z]+-|gpt-|gemini-|grok-)(\d)(?:[-.](\d))?(?!\w)/i;
/** A model's family is searched this many tenths of a version back. */
const FAMILY_REACH = 20;

/** OpenTelemetry has its own names for these providers. */
const TRACE_NAMES: Record<string, string> = {
  aws: "aws.bedrock",
  azure: "azure.ai.openai",
  google: "gcp.gen_ai",
  mistral: "mistral_ai",
  "x-ai": "x_ai",
};

const providers: Provider[] = JSON.parse(PRICE_TABLE);
const startsWith = (text: string, pattern: string) => new RegExp(`^(?:${pattern})`, "i").test(text);

export function providerAt(url: URL): string | undefined {
  return url.protocol === "https:" ? providers.find((each) => startsWith(url.href, each.url))?.id : undefined;
}

export function providerNamed(name: string): string | undefined {
  return providers.find((each) => startsWith(name, each.name))?.id;
}

function findModel(given: string, providerId: string | undefined): KnownModel | undefined {
  const name = providerId ? given : given.replace(VENDOR_PREFIX, "");
  const id = providerId ?? Object.entries(CLOSED_MODELS).find(([, prefix]) => startsWith(name, prefix))?.[0];
  const provider = id && providers.find((each) => each.id === id);
  if (!provider) return undefined;
  const own = provider.models.find(([pattern]) => startsWith(name, pattern));
  return own ?? provider.resells.map((vendor) => findModel(name, vendor)).find(Boolean);
}

function applies({ since, hours }: Tariff, now: string): boolean {
  if (!hours) return !since || now >= since;
  const [[from, to], time] = [hours, `${now.slice(11, 19)}Z`];
  return from < to ? time >= from && time < to : time >= from || time < to;
}

function currentPrice(tariffs: Tariff[], inputTokens: number): Price | undefined {
  if (tariffs.length === 0) return undefined;
  const now = new Date().toISOString();
  const { rates = [] } = tariffs.findLast((tariff) => applies(tariff, now)) ?? tariffs[0] ?? {};
  const [input, output, cachedInput, cacheWrite] = rates.map((rate) => {
    if (rate === null || typeof rate === "number") return rate ?? undefined;
    return rate.tiers.findLast(({ start }) => inputTokens > start)?.price ?? rate.base;
  });
  if (input === undefined || output === undefined) return undefined;
  return { input, output, cachedInput: cachedInput ?? input, cacheWrite: cacheWrite ?? input };
}

/** Gives a name, and then those of the same line at each earlier version. Mythos is Fable under other terms. */
function* familyOf(name: string): Generator<string> {
  yield name;
  const [, major, minor = "0"] = VERSION.exec(name) ?? [];
  if (!major) return;
  const newest = Number(major + minor);
  for (let tenths = newest; tenths >= Math.max(10, newest - FAMILY_REACH); tenths--) {
    const digits = [...String(tenths)];
    const versions = tenths % 10 ? [digits.join("-"), digits.join(".")] : [String(tenths / 10)];
    for (const version of versions) yield name.replace("mythos", "fable").replace(VERSION, version);
  }
}

/** Finds a fact of a model in the table, or else that of its nearest earlier version. `of` names whose it is. */
function factFinder<Fact>(read: (model: KnownModel) => Fact | null | undefined) {
  return (name: string, providerId: string | undefined) => {
    for (const of of familyOf(name)) {
      const model = findModel(of, providerId);
      const fact = model && read(model);
      if (fact) return { fact, of };
    }
    return undefined;
  };
}

export const knownWindow = factFinder(([, contextWindow]) => contextWindow);

/** The table's rates vary with the hour and with a request's input, so the price is a function of that. */
export const knownPrice = factFinder(
  ([, , tariffs]) =>
    currentPrice(tariffs, 0) && ((inputTokens: number) => currentPrice(tariffs, inputTokens)),
);

export const traceName = (providerId: string) => TRACE_NAMES[providerId] ?? providerId;
