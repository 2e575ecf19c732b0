import { MinoError } from "../core/errors.js";
import type { Usage } from "../core/usage.js";

type Attributes = Record<string, string | number | undefined>;

/** One step, in the terms of OpenTelemetry's GenAI conventions. It never holds a prompt or a file's text. */
interface Step<T> {
  operation: "invoke_agent" | "chat" | "execute_tool";
  subject: string;
  attributes: Attributes;
  /** Added when the step ends, with its result if it has one. An `error.type` marks it as failed. */
  closing(result: T | undefined): Attributes;
}

// Where every copy of @opentelemetry/api keeps the provider that the user registered.
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

/** Runs `work` in a span. Without a registered tracer, nothing is loaded or described. */
export function traced<T>(describe: () => Step<T>, work: () => Promise<T>): Promise<T> {
  return Reflect.get(globalThis, REGISTRY)?.trace ? inSpan(describe(), work) : work();
}

async function inSpan<T>(step: Step<T>, work: () => Promise<T>): Promise<T> {
  // A monitoring agent can register a tracer through its own copy, which is out of our reach.
  const api = await import("@opentelemetry/api").catch(() => undefined);
  if (!api) return work();
  const { trace, SpanKind, SpanStatusCode } = api;
  const options = {
    kind: step.operation === "chat" ? SpanKind.CLIENT : SpanKind.INTERNAL,
    attributes: { "gen_ai.operation.name": step.operation, ...step.attributes },
  };
  const name = `${step.operation} ${step.subject}`;
  return trace.getTracer("mino-sdk").startActiveSpan(name, options, async (span) => {
    const end = (attributes: Attributes) => {
      if (attributes["error.type"]) span.setStatus({ code: SpanStatusCode.ERROR });
      span.setAttributes(attributes).end();
    };
    try {
      const result = await work();
      end(step.closing(result));
      return result;
    } catch (error) {
      end({ ...step.closing(undefined), "error.type": error instanceof MinoError ? error.code : "_OTHER" });
      throw error;
    }
  });
}

export function usageAttributes(usage: Usage | undefined): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cachedTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
  };
}
