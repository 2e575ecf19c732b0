import type { OpenAI } from "openai";
import type { Message } from "../../core/messages.js";
import { CLAUDE_CACHE_MARK, cacheStyleOf, OPENAI_CACHE_MARK, splitForCache } from "../cache-marks.js";
import { cacheKeyOf, imageUrls, type WireRequest, wellFormedCall } from "../http/protocol.js";
import type { Service } from "../http/service.js";
import type { ChatState } from "./chat-reader.js";

type ChatMessage = OpenAI.ChatCompletionMessageParam;

/** Gemini refuses an unsigned call, and takes this in place of a signature that it never made. */
const PLACEHOLDER_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

/** Writes a request for Chat Completions. Many services copy this API, and some refuse a field that only OpenAI knows. */
export function chatBody(
  request: WireRequest<ChatState>,
  service: Service,
  stream: boolean,
): OpenAI.ChatCompletionCreateParams {
  const { model, providerId, effort, maxOutputTokens } = service;
  const isOpenAI = providerId === "openai" || providerId === "azure";
  return {
    model,
    ...(stream && { stream_options: { include_usage: true } }),
    ...(isOpenAI && { prompt_cache_key: cacheKeyOf(request) }),
    [isOpenAI ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    reasoning_effort: effort,
    tools: request.tools.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name, description, parameters },
    })),
    messages: historyOf(request, service),
  };
}

function historyOf(request: WireRequest<ChatState>, service: Service): ChatMessage[] {
  const { instructions: text, states } = request;
  const style = cacheStyleOf(service);
  const all = withToolImagesAfterResults(request.messages);
  const split = style && splitForCache({ ...request, messages: all });
  const places = style === "claude" ? split?.marked : [split?.lastShared];
  const mark = style === "claude" ? CLAUDE_CACHE_MARK : OPENAI_CACHE_MARK;
  const history = (split?.messages ?? all).flatMap((message, index) =>
    message.role === "assistant"
      ? assistantItems(message, states.get(message), service.model)
      : userItem(message, places?.includes(index) ? mark : undefined),
  );
  const content = style === "claude" ? [{ type: "text" as const, text, ...mark }] : text;
  return text ? [{ role: "system", content }, ...history] : history;
}

/** A tool message holds only text, so its images go in a user message, which must wait for the last result. */
function withToolImagesAfterResults(messages: readonly Message[]): readonly Message[] {
  const waiting: Message[] = [];
  return messages.flatMap((message, index) => {
    if (message.role === "tool" && message.images?.length) {
      const text = `[Mino] The images in the result of ${message.callId} (data):`;
      waiting.push({ role: "user", text, images: message.images });
    }
    return messages[index + 1]?.role === "tool" ? message : [message, ...waiting.splice(0)];
  });
}

function userItem(message: Message & { role: "user" | "tool" }, mark?: object): ChatMessage {
  const { text } = message;
  // Claude may refuse a mark inside a result's content, so it goes on the message.
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: text, ...mark };
  const images = imageUrls(message).map((url) => ({ type: "image_url" as const, image_url: { url } }));
  // Claude refuses a mark on empty text.
  const part = { type: "text" as const, text, ...(text.trim() && mark) };
  return { role: "user", content: images.length > 0 || mark ? [part, ...images] : text };
}

function assistantItems(
  { text, calls }: Message & { role: "assistant" },
  state: ChatState | undefined,
  model: string,
): ChatMessage[] {
  if (calls.length === 0) return text ? [{ role: "assistant", content: text, ...state?.reasoning }] : [];
  const fallback = !state && /gemini/i.test(model) ? PLACEHOLDER_SIGNATURE : undefined;
  const tool_calls = calls.map((call, position) => ({
    id: call.id,
    type: "function" as const,
    function: wellFormedCall(call),
    extra_content: state?.extras[position] ?? fallback,
  }));
  return [{ role: "assistant", content: text || null, ...state?.reasoning, tool_calls }];
}
