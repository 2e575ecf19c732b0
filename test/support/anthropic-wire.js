// The Messages API as Anthropic's service sees it: how it reads a request, and how it writes a response.
import { createHash } from "node:crypto";
import { demand, pieces } from "./model-wire.js";

const FIELDS =
  /^(model|max_tokens|messages|system|tools|tool_choice|stream|thinking|output_config|metadata|fallbacks|stop_sequences)$/;
const FALLBACK_MODEL = "claude-opus-4-8";
const ERROR_TYPES = { 401: "authentication_error", 404: "not_found_error" };

export const blocksOf = (content = []) =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;
const isThinking = ({ type }) => type === "thinking" || type === "redacted_thinking";
const ofType = (blocks, type) => blocks.filter((block) => block.type === type);

/** Cache marks may move from one request to the next, so they are no part of a prompt's identity. */
export function hashOf(value) {
  const json = JSON.stringify(value, (name, each) =>
    /^(cache_control|prompt_cache_breakpoint)$/.test(name) ? undefined : each,
  );
  return createHash("sha256").update(json).digest("hex").slice(0, 16);
}

/** A signature binds thinking to its text, to all that came before it, and to the previous thinking block. */
function signatureOf({ system, tools }, messages, thinking) {
  const prefix = messages.map(({ content }) => blocksOf(content).filter((block) => !isThinking(block)));
  const previous = messages.flatMap(({ content }) => ofType(blocksOf(content), "thinking")).at(-1);
  return [hashOf(thinking), hashOf([system, tools, prefix]), previous ? hashOf(previous) : ""].join(".");
}

function checkThinkingBlocks(body) {
  for (const [index, { content }] of body.messages.entries()) {
    for (const { thinking, signature = "" } of ofType(blocksOf(content), "thinking")) {
      const [text, prefix, previous] = signatureOf(body, body.messages.slice(0, index), thinking).split(".");
      const invalid = `messages.${index}.content.0: Invalid \`signature\` in \`thinking\` block.`;
      demand(signature.startsWith(`${text}.`), invalid);
      demand(
        signature.startsWith(`${text}.${prefix}.${previous}`),
        `${invalid} The block is bound to a different conversation.`,
      );
    }
  }
}

function checkSettings({ model, max_tokens, thinking, output_config }) {
  const old = /-4-[015]/.test(model);
  const ceiling = /opus-4-1/.test(model) ? 32_000 : old ? 64_000 : 128_000;
  demand(Number.isInteger(max_tokens) && max_tokens > 0, "max_tokens: Field required");
  demand(
    max_tokens <= ceiling,
    `max_tokens: ${max_tokens} > ${ceiling}, which is the maximum allowed number of output tokens for ${model}`,
  );
  demand(
    !old || (thinking?.type !== "adaptive" && !output_config),
    "adaptive thinking is not supported on this model",
  );
  demand(
    !/opus-5-5/.test(model) || thinking?.type !== "disabled",
    "thinking cannot be disabled on this model",
  );
  demand(
    /^(low|medium|high|xhigh|max)$/.test(output_config?.effort ?? "low"),
    "output_config.effort: Invalid value",
  );
  if (thinking?.type !== "enabled") return;
  demand(old, "thinking.type.enabled is not supported on this model");
  demand(
    thinking.budget_tokens >= 1024 && thinking.budget_tokens < max_tokens,
    "thinking.budget_tokens: Invalid value",
  );
}

function checkFallbacks({ fallbacks, messages }, headers) {
  const hasBeta = `${headers["anthropic-beta"]}`.split(",").includes("server-side-fallback-2026-07-01");
  demand(hasBeta || fallbacks === undefined, "fallbacks: Extra inputs are not permitted");
  for (const blocks of messages.map(({ content }) => blocksOf(content))) {
    const boundary = blocks.findLastIndex(({ type }) => type === "fallback");
    demand(hasBeta || boundary < 0, "Input tag 'fallback' does not match any of the expected tags");
    const isKept = ({ type }, index) => index >= boundary || type === "text" || type === "fallback";
    demand(blocks.every(isKept), "Only text may come before a fallback block.");
  }
}

/**
 * A classifier stops the model after `declined`. With `fallbacks` another model then gives `answer`, unless a
 * call was being streamed. An unstreamed response leaves out what was declined.
 */
function afterRefusal(answer, { declined, ...response }) {
  const { model, fallbacks, stream } = response.body;
  const calls = (declined.calls ?? []).map((name) => ({ id: "declined", name, arguments: "{}" }));
  const usage = { inputTokens: 1000, cachedTokens: 0, outputTokens: 100 };
  const refusal = anthropic.whole({
    ...response,
    text: "",
    reasoning: "",
    ...declined,
    calls,
    usage,
    stop: "refusal",
  });
  const trigger = { type: "refusal", category: "cyber" };
  const isInCall = stream && calls.length > 0 && !declined.betweenCalls;
  if (!fallbacks || isInCall) return { ...refusal, stop_details: trigger };
  const boundary = { type: "fallback", from: { model }, to: { model: FALLBACK_MODEL }, trigger };
  const iterations = [
    { type: "message", model, ...refusal.usage },
    { type: "fallback_message", model: FALLBACK_MODEL, ...answer.usage },
  ];
  const content = [...(stream ? refusal.content : []), boundary, ...answer.content];
  return { ...answer, content, usage: { ...answer.usage, iterations } };
}

function contentOf(blocks) {
  for (const { text } of ofType(blocks, "text")) demand(text.trim(), "text content blocks must be non-empty");
  const images = ofType(blocks, "image").map(({ source }) => {
    demand(/^image\/(jpeg|png|gif|webp)$/.test(source.media_type), "image.source.media_type: Invalid value");
    return { mediaType: source.media_type, base64: source.data };
  });
  const text = ofType(blocks, "text")
    .map((block) => block.text)
    .join("");
  return { text, ...(images.length > 0 && { images }) };
}

/** Each text block of the user's is shown as a message of its own, with the images that follow it. */
function userMessages(blocks) {
  const results = ofType(blocks, "tool_result");
  demand(
    results.every((block, index) => block === blocks[index]),
    "tool_result blocks must come first",
  );
  const groups = [];
  for (const block of blocks.slice(results.length)) {
    if (block.type === "text" || groups.length === 0) groups.push([]);
    groups.at(-1).push(block);
  }
  return [
    ...results.map(({ tool_use_id, content }) => ({
      role: "tool",
      callId: tool_use_id,
      ...contentOf(blocksOf(content)),
    })),
    ...groups.map((group) => ({ role: "user", ...contentOf(group) })),
  ];
}

function readMessage({ role, content }, index, all) {
  const blocks = blocksOf(content);
  demand(blocks.length > 0, `messages.${index}: content must not be empty`);
  demand(role === "user" || role === "assistant", `Unexpected role ${role}.`);
  const followsResponse = all[index - 1]?.role === "assistant";
  demand(
    followsResponse || ofType(blocks, "tool_result").length === 0,
    "tool_result must directly follow its tool_use",
  );
  if (role === "user") return userMessages(blocks);
  demand(!isThinking(blocks.at(-1)), "The final block in an assistant message cannot be `thinking`.");
  const calls = ofType(blocks, "tool_use").map(({ id, name, input }) => {
    demand(/^[\w-]+$/.test(id), "tool_use.id: String should match pattern");
    return { id, name, arguments: JSON.stringify(input) };
  });
  return { role, text: contentOf(blocks).text, calls };
}

export const anthropic = {
  name: "anthropic",
  error: (status, message) => ({
    type: "error",
    error: { type: ERROR_TYPES[status] ?? "invalid_request_error", message },
  }),
  read(body, headers) {
    demand(
      /^(2023-06-01|2026-10-21)$/.test(headers["anthropic-version"]),
      "anthropic-version: header is required",
    );
    for (const field of Object.keys(body))
      demand(FIELDS.test(field), `${field}: Extra inputs are not permitted`);
    checkSettings(body);
    checkFallbacks(body, headers);
    demand(body.messages.at(-1)?.role === "user", "The conversation must end with a user message.");
    const blocks = [
      body.tools ?? [],
      blocksOf(body.system),
      ...body.messages.map(({ content }) => blocksOf(content)),
    ];
    const marked = blocks.flat().filter((block) => block.cache_control);
    demand(marked.length <= 4, "A maximum of 4 blocks with cache_control may be provided.");
    demand(!marked.some(isThinking), "cache_control cannot be set on thinking blocks");
    checkThinkingBlocks(body);
    return {
      instructions: contentOf(blocksOf(body.system)).text,
      messages: body.messages.flatMap(readMessage),
      definitions: (body.tools ?? []).map(({ input_schema, ...tool }) => ({
        ...tool,
        parameters: input_schema,
      })),
    };
  },
  whole(response) {
    if (response.declined)
      return afterRefusal(anthropic.whole({ ...response, declined: undefined }), response);
    const { number, text, reasoning, calls, usage, truncated, stop, body } = response;
    const { inputTokens, cachedTokens, cacheWriteTokens = 0, outputTokens } = usage;
    return {
      id: `msg_${number}`,
      type: "message",
      role: "assistant",
      model: body.model,
      content: [
        reasoning && {
          type: "thinking",
          thinking: reasoning,
          signature: signatureOf(body, body.messages, reasoning),
        },
        text && { type: "text", text },
        ...calls.map(({ id, name, arguments: input }) => ({
          type: "tool_use",
          id,
          name,
          input: JSON.parse(input),
        })),
      ].filter(Boolean),
      stop_reason: stop ?? (truncated ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn"),
      stop_sequence: null,
      usage: {
        ...usage.extra,
        input_tokens: inputTokens - cachedTokens - cacheWriteTokens,
        cache_read_input_tokens: cachedTokens,
        cache_creation_input_tokens: cacheWriteTokens,
        output_tokens: outputTokens,
      },
    };
  },
  events(response) {
    const {
      content,
      stop_reason,
      stop_details,
      usage: { iterations, ...usage },
      ...message
    } = anthropic.whole(response);
    return [
      {
        type: "message_start",
        message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
      },
      { type: "ping" },
      ...content.flatMap((block, index) => {
        const [empty, deltas] = streamedBlock(block);
        return [
          { type: "content_block_start", index, content_block: { ...block, ...empty } },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ];
      }),
      {
        type: "message_delta",
        delta: { stop_reason, stop_details, stop_sequence: null },
        usage: {
          ...response.usage.extra,
          input_tokens: null,
          output_tokens: usage.output_tokens,
          iterations,
        },
      },
      { type: "message_stop" },
    ];
  },
};

/** Returns the fields that a block starts with, and the deltas that fill them. */
function streamedBlock({ type, text, thinking, signature, input }) {
  const deltas = (type, field, whole) => pieces(whole).map((piece) => ({ type, [field]: piece }));
  if (type === "fallback") return [{}, []];
  if (type === "text") return [{ text: "" }, deltas("text_delta", "text", text)];
  if (type === "tool_use")
    return [{ input: {} }, deltas("input_json_delta", "partial_json", JSON.stringify(input))];
  const signed = [...deltas("thinking_delta", "thinking", thinking), { type: "signature_delta", signature }];
  return [{ thinking: "", signature: "" }, signed];
}
