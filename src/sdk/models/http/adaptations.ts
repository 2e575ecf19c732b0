import { type Service, withAzureResponses } from "./service.js";

/** `change` returns false if the service has that setting already, so no refusal is answered twice. */
interface Adaptation {
  refusal: RegExp;
  change(service: Service, match: RegExpExecArray): Partial<Service> | false;
}

const ADAPTATIONS: Adaptation[] = [
  // From GPT-5.4 on, a model that reasons takes tools only on the Responses API, and some models are only there.
  {
    refusal: /\bv1\/responses|chatCompletion operation does not work|requested operation is unsupported/,
    change: (service) => {
      const { api, body, maxOutputTokens } = service;
      const { max_tokens, max_completion_tokens, reasoning_effort: effort, ...shared } = body;
      const limit = Number(max_completion_tokens ?? max_tokens) || maxOutputTokens;
      const renamed = effort ? { reasoning: { effort }, ...shared } : shared;
      return (
        api === "chat" &&
        withAzureResponses({ ...service, api: "responses", body: renamed, maxOutputTokens: limit })
      );
    },
  },
  // A model that does not reason refuses a request for its encrypted reasoning.
  {
    refusal: /Encrypted content is not supported/,
    change: ({ body }) => !("include" in body) && { body: { ...body, include: undefined } },
  },
  // A gateway may not know the cache marks of a model that does.
  {
    refusal: /prompt_cache_breakpoint|cache_control/,
    change: ({ refusesCacheMarks }) => !refusesCacheMarks && { refusesCacheMarks: true },
  },
  // OpenAI's reasoning models refuse `max_tokens`, also behind a gateway.
  {
    refusal: /Use 'max_completion_tokens'/,
    change: ({ body, maxOutputTokens }) => {
      const limits = { max_tokens: undefined, max_completion_tokens: maxOutputTokens };
      return !("max_tokens" in body) && { body: { ...limits, ...body } };
    },
  },
  // The Messages API requires a limit on output, and its refusal names the model's ceiling.
  {
    refusal: /max_tokens: \d+ > (\d+), which is the maximum/,
    change: ({ maxOutputTokens = Infinity }, [, ceiling]) =>
      maxOutputTokens > Number(ceiling) && { maxOutputTokens: Number(ceiling) },
  },
];

/** Returns settings that avoid a refusal, if its message says how. */
export function adapt(service: Service, message: string): Service | undefined {
  for (const { refusal, change } of ADAPTATIONS) {
    const match = refusal.exec(message);
    const changes = match && change(service, match);
    if (changes) return { ...service, ...changes };
  }
  return undefined;
}
