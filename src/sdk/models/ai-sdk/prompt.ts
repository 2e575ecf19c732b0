import type { Image, Message } from "../../core/messages.js";
import { CLAUDE_CACHE_MARK, cacheStyleOf, splitForCache } from "../cache-marks.js";
import { type WireRequest, wellFormedCall } from "../http/protocol.js";
import type { ResponsePart } from "./stream-reader.js";

/**
 * Each provider reads its own mark, and ignores the other. Anthropic's goes on a message's last part, since
 * OpenRouter's provider would copy it from the message to every result, and Claude takes only four.
 */
const PART_MARK = { anthropic: { cacheControl: CLAUDE_CACHE_MARK.cache_control } };
const MESSAGE_MARK = { bedrock: { cachePoint: { type: "default" } } };

/** The two versions of the AI SDK's specification differ, for Mino, only in how they hold an image. */
const IMAGE_PARTS = {
  v3: {
    user: ({ mediaType, base64 }: Image) => ({ type: "file", mediaType, data: base64 }),
    tool: ({ mediaType, base64 }: Image) => ({ type: "image-data", mediaType, data: base64 }),
  },
  v4: { user: filePart, tool: filePart },
};

function filePart({ mediaType, base64 }: Image) {
  return { type: "file", mediaType, data: { type: "data", data: base64 } };
}

/** Turns a request into the AI SDK's prompt. */
export function promptOf(
  request: WireRequest<ResponsePart[]>,
  model: { specificationVersion: keyof typeof IMAGE_PARTS; modelId: string },
): object[] {
  const { instructions, states } = request;
  const { messages, marked } = splitForCache(request);
  const imageParts = IMAGE_PARTS[model.specificationVersion];
  const isClaude = cacheStyleOf({ model: model.modelId }) === "claude";
  const calls = messages.flatMap((message) => (message.role === "assistant" ? message.calls : []));
  const toolNames = new Map(calls.map((call) => [call.id, wellFormedCall(call).name]));

  function contentOf(message: Message, state: ResponsePart[] | undefined): object[] {
    if (message.role === "assistant") return assistantParts(message, state);
    const text = message.text.toWellFormed() || "(empty)";
    const parts = [{ type: "text", text }, ...(message.images ?? []).map<object>(imageParts[message.role])];
    if (message.role === "user") return parts;
    const plain = { type: message.status === "completed" ? "text" : "error-text", value: text };
    const output = parts.length > 1 ? { type: "content", value: parts } : plain;
    return [
      { type: "tool-result", toolCallId: message.callId, toolName: toolNames.get(message.callId), output },
    ];
  }

  const prompt: { role: string; content: object[] }[] = [];
  for (const [index, message] of messages.entries()) {
    const content = contentOf(message, states.get(message));
    const isMarked = isClaude && message.role !== "assistant" && marked.includes(index);
    if (isMarked) Object.assign(content.at(-1) ?? {}, { providerOptions: PART_MARK });
    // Gemini wants all the results of one response in one message.
    const earlierResults = message.role === "tool" && prompt.at(-1)?.role === "tool" && prompt.pop()?.content;
    if (earlierResults) content.unshift(...earlierResults);
    if (content.length > 0)
      prompt.push({ role: message.role, content, ...(isMarked && { providerOptions: MESSAGE_MARK }) });
  }
  const mark = isClaude && { providerOptions: { ...PART_MARK, ...MESSAGE_MARK } };
  return instructions ? [{ role: "system", content: instructions, ...mark }, ...prompt] : prompt;
}

function assistantParts(
  message: Message & { role: "assistant" },
  state: ResponsePart[] | undefined,
): object[] {
  const calls = message.calls.map((call) => {
    const { name, arguments: input } = wellFormedCall(call);
    return { type: "tool-call", toolCallId: call.id, toolName: name, input: JSON.parse(input) };
  });
  if (!state) return message.text ? [{ type: "text", text: message.text }, ...calls] : calls;
  // Calls are matched by position, since the agent may have replaced their ids.
  return state.map((part) => (part.type === "tool-call" ? { ...part, ...calls.shift() } : part));
}
