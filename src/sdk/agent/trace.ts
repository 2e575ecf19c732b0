import { MinoError } from "../core/errors.js";
import type { Usage } from "../core/usage.js";

type Attributes = Record<string, string | number | undefined>;

/** Describes a span in OpenTelemetry's GenAI conventions. It never holds a prompt or a file's text. */
interface SpanDescription<T> {
  operation: "invoke_agent" | "chat" | "execute_tool";
  subject: string;
  attributes: Attributes;
  /** Gives the attributes to add when the span ends. An `error.type` among them marks it as failed. */
  endAttributes(result: T | undefined): Attributes;
}

// Every copy of @opentelemetry/api keeps the provider that the user registered under this global key.
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

/** Runs `work` in a span. Without a registered tracer, nothing is loaded. */
export function traced<T>(described: SpanDescription<T>, work: () => Promise<T>): Promise<T> {
  return Reflect.get(globalThis, REGISTRY)?.trace ? inSpan(described, work) : work();
}

async function inSpan<T>(described: SpanDescription<T>, work: () => Promise<T>): Promise<T> {
  // A monitoring agent can register a tracer through its own copy of the package, which we cannot import.
  const api = await import("@opentelemetry/api").catch(() => undefined);
  if (!api) return work();
  const { trace, SpanKind, SpanStatusCode } = api;
  const options = {
    kind: described.operation === "chat" ? SpanKind.CLIENT : SpanKind.INTERNAL,
    attributes: { "gen_ai.operation.name": described.operation, ...described.attributes },
  };
  const name = `${described.operation} ${described.subject}`;
  return trace.getTracer("mino-sdk").startActiveSpan(name, options, async (span) => {
    const end = (attributes: Attributes) => {
      if (attributes["error.type"]) span.setStatus({ code: SpanStatusCode.ERROR });
      span.setAttributes(attributes).end();
    };
    try {
      const result = await work();
      end(described.endAttributes(result));
      return result;
    } catch (error) {
      end({
        ...described.endAttributes(undefined),
        "error.type": error instanceof MinoError ? error.code : "_OTHER",
      });
      throw error;
    }
  });
}

export function usageAttributes(usage: Usage | undefined): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cachedTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage?.cacheWriteTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
  };
}
