// OpenAI's two APIs as a service sees them: how it reads a request, and how it writes a response.

/** A request that a real service would refuse. */
export class Refusal extends Error {
  constructor(message, status = 400, code = "invalid_request_error") {
    super(message);
    Object.assign(this, { status, code });
  }
}

export function demand(condition, message) {
  if (!condition) throw new Refusal(message);
}

const parts = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textOf = (content) =>
  parts(content)
    .map((part) => part.text ?? "")
    .join("");
export const pieces = (text) => text.match(/.{1,16}/gsu) ?? [];

function userMessage(content) {
  const urls = parts(content).flatMap(({ image_url }) => image_url?.url ?? image_url ?? []);
  const images = urls.map((url) => {
    const [, mediaType, base64] = /^data:(image\/[\w.+-]+);base64,(.+)$/.exec(url) ?? [];
    demand(base64, "Invalid image URL.");
    return { mediaType, base64 };
  });
  return { role: "user", text: textOf(content), ...(images.length > 0 && { images }) };
}

function chatMessage({ role, content, tool_call_id, tool_calls }) {
  if (role === "user") return userMessage(content);
  demand(
    role !== "tool" || parts(content).every((part) => "text" in part),
    "A tool message holds only text.",
  );
  demand(
    role !== "tool" || !parts(content).some((part) => part.cache_control),
    "cache_control may not be specified within `tool_result.content`.",
  );
  if (role === "tool") return { role, callId: tool_call_id, text: textOf(content) };
  demand(role === "assistant", `Unexpected role ${role}.`);
  demand(tool_calls ? tool_calls.length > 0 : content, "An assistant message needs content or tool_calls.");
  return {
    role,
    text: textOf(content),
    calls: (tool_calls ?? []).map((call) => ({ id: call.id, ...call.function })),
  };
}

/** A gateway passes Claude's marks on, and any other model's service refuses them. */
function checkClaudeMarks(body) {
  const marked = [
    body,
    ...(body.messages ?? []).flatMap((message) => [message, ...parts(message.content)]),
  ].filter((each) => each.cache_control);
  demand(marked.length === 0 || /claude/.test(body.model), "Unknown parameter: cache_control.");
  demand(marked.length <= 4, "A maximum of 4 blocks with cache_control may be provided.");
  demand(!marked.some(({ text }) => text === ""), "cache_control cannot be set for empty text blocks");
}

export const chat = {
  name: "chat",
  read(body) {
    for (const field of ["store", "include", "input"]) demand(!(field in body), `Unknown field ${field}.`);
    demand(body.stream || !body.stream_options, "stream_options needs stream.");
    checkClaudeMarks(body);
    if (/^gpt-.*-(codex|pro)$/.test(body.model))
      throw new Refusal("This model is only supported in v1/responses and not in v1/chat/completions.", 404);
    if (/^gpt-5\.6/.test(body.model)) {
      demand(
        !("max_tokens" in body),
        "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
      );
      demand(
        !body.tools || body.reasoning_effort === "none",
        `Function tools with reasoning_effort are not supported for ${body.model} in /v1/chat/completions. To use function tools, use /v1/responses.`,
      );
    }
    const system = body.messages[0]?.role === "system";
    return {
      instructions: system ? textOf(body.messages[0].content) : "",
      messages: body.messages.slice(system ? 1 : 0).map(chatMessage),
      definitions: (body.tools ?? []).map((tool) => tool.function),
    };
  },
  whole({ text, calls, usage, truncated }) {
    const tool_calls = calls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
    const finish_reason = truncated ? "length" : calls.length > 0 ? "tool_calls" : "stop";
    return {
      choices: [{ index: 0, message: { role: "assistant", content: text, tool_calls }, finish_reason }],
      usage: {
        ...usage.extra,
        prompt_tokens: usage.inputTokens,
        completion_tokens: usage.outputTokens,
        prompt_tokens_details: {
          cached_tokens: usage.cachedTokens,
          cache_write_tokens: usage.cacheWriteTokens,
        },
      },
    };
  },
  events(response) {
    const { choices, usage } = chat.whole(response);
    const deltas = [
      { role: "assistant", content: "" },
      ...pieces(response.reasoning).map((reasoning_content) => ({ reasoning_content })),
      ...pieces(response.text).map((content) => ({ content })),
      ...response.calls.flatMap(({ id, name, arguments: input }, index) => [
        { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] },
        ...pieces(input).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const id = `chatcmpl-${response.number}`;
    return [
      ...deltas.map((delta) => ({ id, choices: [{ index: 0, delta, finish_reason: null }] })),
      { id, choices: [{ index: 0, delta: {}, finish_reason: choices[0].finish_reason }] },
      { id, choices: [], usage },
      "[DONE]",
    ];
  },
};

function addOutputItem(message, item, next) {
  if (item.role === "assistant") {
    message.text += textOf(item.content);
  } else if (item.type === "function_call") {
    message.calls.push({ id: item.call_id, name: item.name, arguments: item.arguments });
  } else {
    demand(item.type === "reasoning" && item.encrypted_content, `Item ${item.id} was not stored.`);
    demand(next && next.role !== "user", `Item ${item.id} lacks its required following item.`);
  }
}

function responsesMessages(input) {
  const messages = [];
  for (const [position, item] of input.entries()) {
    if (item.role === "user") {
      messages.push(userMessage(item.content));
    } else if (item.type === "function_call_output") {
      messages.push({ ...userMessage(item.output), role: "tool", callId: item.call_id });
    } else {
      if (messages.at(-1)?.role !== "assistant") messages.push({ role: "assistant", text: "", calls: [] });
      addOutputItem(messages.at(-1), item, input[position + 1]);
    }
  }
  return messages;
}

export const responses = {
  name: "responses",
  read(body) {
    for (const field of ["messages", "max_tokens", "reasoning_effort"])
      demand(!(field in body), `Unknown field ${field}.`);
    checkClaudeMarks(body);
    demand((body.prompt_cache_key ?? "").length <= 64, "prompt_cache_key is too long.");
    demand(
      !/^gpt-4/.test(body.model) || !body.include,
      "Encrypted content is not supported with this model.",
    );
    return {
      instructions: body.instructions ?? "",
      messages: responsesMessages(body.input),
      definitions: body.tools ?? [],
    };
  },
  whole({ number, text, reasoning, calls, usage, truncated }) {
    const summary = [{ type: "summary_text", text: reasoning }];
    const content = [{ type: "output_text", text, annotations: [] }];
    return {
      object: "response",
      status: truncated ? "incomplete" : "completed",
      error: null,
      incomplete_details: truncated ? { reason: "max_output_tokens" } : null,
      output: [
        reasoning && {
          type: "reasoning",
          id: `rs_${number}`,
          summary,
          encrypted_content: `sealed_${number}`,
        },
        text && { type: "message", id: `msg_${number}`, role: "assistant", content },
        ...calls.map(({ id, ...call }) => ({ type: "function_call", id: `fc_${id}`, call_id: id, ...call })),
      ].filter(Boolean),
      usage: {
        ...usage.extra,
        input_tokens: usage.inputTokens,
        output_tokens: usage.outputTokens,
        input_tokens_details: {
          cached_tokens: usage.cachedTokens,
          cache_write_tokens: usage.cacheWriteTokens,
        },
      },
    };
  },
  events(response) {
    const whole = responses.whole(response);
    const eventsOf = (item, output_index) => {
      const event = (type, fields) => ({
        type: `response.${type}`,
        output_index,
        item_id: item.id,
        ...fields,
      });
      const deltas = (type, text, at) =>
        pieces(text).map((delta) => event(`${type}.delta`, { delta, ...at }));
      const [empty, ...filling] = {
        reasoning: () => [
          { summary: [], encrypted_content: null },
          event("reasoning_summary_part.added", { summary_index: 0, part: { ...item.summary[0], text: "" } }),
          ...deltas("reasoning_summary_text", response.reasoning, { summary_index: 0 }),
        ],
        message: () => [
          { content: [] },
          event("content_part.added", { content_index: 0, part: { ...item.content[0], text: "" } }),
          ...deltas("output_text", response.text, { content_index: 0 }),
        ],
        function_call: () => [{ arguments: "" }, ...deltas("function_call_arguments", item.arguments)],
      }[item.type]();
      return [
        event("output_item.added", { item: { ...item, ...empty } }),
        ...filling,
        event("output_item.done", { item }),
      ];
    };
    return [
      { type: "response.created", response: { status: "in_progress", output: [] } },
      ...whole.output.flatMap(eventsOf),
      { type: `response.${whole.status}`, response: whole },
    ];
  },
};
