import type { Anthropic } from "@anthropic-ai/sdk";
import type { Message } from "../../core/messages.js";
import { CLAUDE_CACHE_MARK, splitForCache } from "../cache-marks.js";
import { type WireRequest, wellFormedCall } from "../http/protocol.js";
import type { Service } from "../http/service.js";
import type { Block } from "./messages-reader.js";
import { thinkingFields } from "./thinking.js";

export const API_VERSION = "2026-10-21";
const FALLBACK_BETA = "server-side-fallback-2026-07-01";
const LARGEST_DEFAULT_OUTPUT = 64_000;

/** The agent fills four fifths of the window, and some models refuse a limit that the rest cannot hold. */
export const defaultOutputLimit = (contextWindow = Infinity) =>
  Math.min(Math.floor(contextWindow / 5), LARGEST_DEFAULT_OUTPUT);

/** Writes a request for Anthropic's Messages API. Its state is the blocks of a response that holds thinking. */
export function messagesBody(request: WireRequest<Block[]>, service: Service): Anthropic.MessageCreateParams {
  const mark = service.refusesCacheMarks ? {} : CLAUDE_CACHE_MARK;
  const { instructions, tools } = request;
  const max_tokens = service.maxOutputTokens ?? defaultOutputLimit(service.contextWindow);
  return {
    model: service.model,
    max_tokens,
    ...thinkingFields(service, Number(service.body.max_tokens ?? max_tokens)),
    ...(instructions.trim() && { system: [{ type: "text", text: instructions, ...mark }] }),
    tools: tools.map(({ name, description, parameters }) => {
      return { name, description, input_schema: { ...parameters, type: "object" } };
    }),
    messages: historyOf(request, mark),
    ...(request.fallsBack && { fallbacks: "default" }),
  };
}

/** The service takes the field `fallbacks`, and the blocks that it leads to, only under a beta header. */
export function messagesHeaders(request: WireRequest<unknown>, { body, headers }: Service) {
  const own = headers["anthropic-beta"];
  const needsBeta = (request.fallsBack || body.fallbacks !== undefined) && !own?.includes(FALLBACK_BETA);
  return {
    "anthropic-version": headers["anthropic-version"] ?? API_VERSION,
    ...(needsBeta && { "anthropic-beta": own ? `${own},${FALLBACK_BETA}` : FALLBACK_BETA }),
  };
}

/** Each run of blocks from one side makes one message. Tool results belong to the user's side. */
function historyOf(request: WireRequest<Block[]>, mark: object) {
  const { messages, marked } = splitForCache(request);
  const history: { role: "user" | "assistant"; content: Anthropic.ContentBlockParam[] }[] = [];
  for (const [index, message] of messages.entries()) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content =
      message.role === "assistant"
        ? assistantBlocks(message, request.states.get(message))
        : userBlocks(message);
    if (role === "user" && marked.includes(index)) Object.assign(content.at(-1) ?? {}, mark);
    const last = history.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) history.push({ role, content });
  }
  return history;
}

/** The service refuses a text block that is blank. */
const textBlocks = (text = "") => (text.trim() ? [{ type: "text" as const, text }] : []);

/** An id from another service may hold characters that this one refuses. */
const validId = (id: string) => id.replace(/[^\w-]/g, (character) => `_${character.charCodeAt(0)}_`);

function userBlocks(message: Message & { role: "user" | "tool" }): Anthropic.ContentBlockParam[] {
  const images = (message.images ?? []).map(
    ({ mediaType, base64 }): Anthropic.ImageBlockParam => ({
      type: "image",
      source: {
        type: "base64",
        media_type: mediaType as Anthropic.Base64ImageSource["media_type"],
        data: base64,
      },
    }),
  );
  const blocks = [...textBlocks(message.text), ...images];
  const content = blocks.length > 0 ? blocks : textBlocks("(empty)");
  if (message.role === "user") return content;
  const failure = message.status !== "completed" && { is_error: true };
  return [{ type: "tool_result", tool_use_id: validId(message.callId), content, ...failure }];
}

function assistantBlocks(message: Message & { role: "assistant" }, state: Block[] | undefined) {
  const calls = message.calls.map((call): Anthropic.ToolUseBlockParam => {
    const { name, arguments: input } = wellFormedCall(call);
    return { type: "tool_use", id: validId(call.id), name, input: JSON.parse(input) };
  });
  if (!state) return [...textBlocks(message.text), ...calls];
  // Calls are matched by position, since the agent may have replaced their ids.
  return state.flatMap((block): Anthropic.ContentBlockParam[] => {
    if (block.type === "tool_use") return calls.splice(0, 1);
    return block.type === "text" ? textBlocks(block.text) : [block as Anthropic.ContentBlockParam];
  });
}
