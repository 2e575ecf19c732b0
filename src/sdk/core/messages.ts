export const TOOL_STATUSES = [
  "completed",
  "failed",
  "denied",
  "invalid_arguments",
  "unknown_tool",
  "timed_out",
  "cancelled",
  "not_executed",
  "unknown",
] as const;

export type ToolStatus = (typeof TOOL_STATUSES)[number];

export interface Image {
  mediaType: string;
  base64: string;
}

export type Prompt = string | { text: string; images: readonly Image[] };

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text, as the model wrote it. */
  arguments: string;
}

export type Message =
  | { role: "user"; text: string; images?: readonly Image[] }
  | { role: "assistant"; text: string; calls: readonly ToolCall[]; providerData?: unknown }
  | { role: "tool"; callId: string; status: ToolStatus; text: string; images?: readonly Image[] };
