import type { Responses } from "openai/resources/responses/responses";
import type { Message } from "../../core/messages.js";
import { CLAUDE_CACHE_MARK, cacheStyleOf, OPENAI_CACHE_MARK, splitForCache } from "../cache-marks.js";
import { cacheKeyOf, imageUrls, type WireRequest, wellFormedCall } from "../http/protocol.js";
import type { Service } from "../http/service.js";
import type { OutputItem } from "./responses-reader.js";

/** Writes a request for the Responses API. Its storage is not used, so each request carries the whole history. */
export function responsesBody(
  request: WireRequest<OutputItem[]>,
  service: Service,
): Responses.ResponseCreateParams {
  const { model, effort, maxOutputTokens } = service;
  const style = cacheStyleOf(service);
  const { messages, lastShared } = style ? splitForCache(request) : { ...request, lastShared: -1 };
  return {
    model,
    instructions: request.instructions,
    store: false,
    include: ["reasoning.encrypted_content"],
    prompt_cache_key: cacheKeyOf(request),
    // A gateway puts this mark at the end of Claude's prompt, and translates OpenAI's marks within it.
    ...(style === "claude" && CLAUDE_CACHE_MARK),
    max_output_tokens: maxOutputTokens,
    reasoning: effort && { effort },
    // Left out, `strict` turns on, and the model then fills in every optional argument.
    tools: request.tools.map(({ name, description, parameters }) => {
      return { type: "function", name, description, parameters, strict: false };
    }),
    input: messages.flatMap((message, index) =>
      message.role === "assistant"
        ? (assistantItems(message, request.states.get(message)) as Responses.ResponseInput)
        : userItem(message, index === lastShared),
    ),
  };
}

function userItem(
  message: Message & { role: "user" | "tool" },
  cacheMark: boolean,
): Responses.ResponseInputItem {
  const { text } = message;
  const images = imageUrls(message).map(
    (image_url) => ({ type: "input_image", image_url, detail: "auto" }) as const,
  );
  const content: Responses.ResponseInputContent[] = [{ type: "input_text", text }, ...images];
  if (cacheMark) Object.assign(content.at(-1) ?? {}, OPENAI_CACHE_MARK);
  if (message.role === "user") return { type: "message", role: "user", content };
  return {
    type: "function_call_output",
    call_id: message.callId,
    output: images.length > 0 ? content : text,
  };
}

/** The vendor's type wants an id and a status on every message, which the service does not. */
function assistantItems(message: Message & { role: "assistant" }, output: OutputItem[] | undefined) {
  const calls = message.calls.map((call): Responses.ResponseFunctionToolCall => {
    return { type: "function_call", call_id: call.id, ...wellFormedCall(call) };
  });
  // Calls are matched by position, since their ids may have been replaced.
  if (output)
    return output.map((item) => (item.type === "function_call" ? { ...item, ...calls.shift() } : item));
  const content = [{ type: "output_text", text: message.text, annotations: [] }];
  return message.text ? [{ type: "message", role: "assistant", content }, ...calls] : calls;
}
