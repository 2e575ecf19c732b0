// These schemas define the log's format. Whatever a release has written must always open.
import { z } from "zod";
import { roleEntry, skillEntry, skipped } from "../catalog/entries.js";
import { TOOL_STATUSES } from "../core/messages.js";

const text = z.string();
const count = z.int().min(0);
const usage = z.object({
  inputTokens: count,
  cachedTokens: count,
  cacheWriteTokens: count.optional(),
  outputTokens: count,
  cost: z.number().min(0).optional(),
});
const images = z.array(z.object({ mediaType: text, base64: text })).optional();

function record<Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) {
  return z.object({ kind: z.literal(kind), ...shape });
}

export const logRecord = z.discriminatedUnion("kind", [
  record("session", {
    id: text,
    cwd: text,
    createdAt: text,
    subagent: z.object({ agent: text.nullable(), callId: text.nullable(), position: count }).optional(),
  }),
  record("session_agents", { root: text, entries: z.array(roleEntry), skipped: z.array(skipped) }),
  record("session_skills", { root: text, entries: z.array(skillEntry), skipped: z.array(skipped) }),
  record("context", { text }),
  record("question", { text, images }),
  record("note", { text, limitWarning: z.boolean().optional() }),
  record("response", {
    model: text,
    text,
    calls: z.array(z.object({ id: text, name: text, arguments: text })),
    providerData: z.unknown().optional(),
    truncated: z.boolean().optional(),
    usage,
  }),
  record("tool_start", { callId: text, readOnly: z.boolean() }),
  record("tool_result", {
    callId: text,
    status: z.enum(TOOL_STATUSES),
    text,
    images,
    acknowledged: z.boolean().optional(),
  }),
  record("turn_end", {}),
  record("usage", { usage }),
  record("summary", { from: count, to: count, text }),
  record("shorten", {
    results: z.array(z.object({ callId: text, text, withoutImages: z.boolean().optional() })),
    imagesFrom: count.optional(),
  }),
  record("acknowledge", {}),
  record("steer", { text, images }),
  record("background_start", { id: text, label: text }),
  record("background_result", { id: text, text }),
  record("deliver", {}),
]);

export type LogRecord = z.infer<typeof logRecord>;

export type RecordOf<Kind extends LogRecord["kind"]> = Extract<LogRecord, { kind: Kind }>;
