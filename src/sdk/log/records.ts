// These schemas define the log's format. Whatever a release has written must always open.
import * as z from "zod";
import { roleEntry, skillEntry, skipped } from "../catalog/entries.js";
import { FIELD_KINDS } from "../core/calls.js";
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

/** A file as a call showed it to the model, or left it. */
const knownFile = z.object({ path: text, version: text });

export type KnownFile = z.infer<typeof knownFile>;

/** A checkout's changes, file by file. A number stands for the part at that index in the log's previous patch. */
const savedPatch = z.array(z.union([text, count]));

export type SavedPatch = z.infer<typeof savedPatch>;

/** What an approver is shown of a call. */
const shownCall = z.object({
  id: text,
  sessionId: text,
  callId: text,
  tool: text,
  input: z.record(text, z.unknown()).readonly(),
  fields: z
    .array(
      z.object({ label: text, value: text, kind: z.enum(FIELD_KINDS).optional(), brief: text.optional() }),
    )
    .readonly(),
  warning: text.optional(),
  path: text.optional(),
  sandboxed: z.boolean(),
  writesGit: z.boolean().optional(),
  subagent: z
    .object({
      position: count,
      total: count,
      agent: text.nullable(),
      task: text,
      sessionId: text.nullable(),
      cwd: text.optional(),
    })
    .optional(),
});

function record<Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) {
  return z.object({ kind: z.literal(kind), ...shape });
}

export const logRecord = z.discriminatedUnion("kind", [
  record("session", {
    id: text,
    cwd: text,
    createdAt: text,
    subagent: z
      .object({
        agent: text.nullable(),
        callId: text.nullable(),
        position: count,
        isolated: z.boolean().optional(),
        cwd: text.optional(),
      })
      .optional(),
  }),
  record("session_agents", { root: text, entries: z.array(roleEntry), skipped: z.array(skipped) }),
  record("session_skills", { root: text, entries: z.array(skillEntry), skipped: z.array(skipped) }),
  record("context", { text }),
  record("question", { text, images, typedLength: count.optional(), callId: text.optional() }),
  record("note", {
    text,
    limitWarning: z.boolean().optional(),
    writtenCall: z.boolean().optional(),
    undo: z.boolean().optional(),
  }),
  record("response", {
    model: text,
    text,
    calls: z.array(z.object({ id: text, name: text, arguments: text })),
    providerData: z.unknown().optional(),
    truncated: z.boolean().optional(),
    usage,
  }),
  record("tool_start", {
    callId: text,
    readOnly: z.boolean(),
    subagents: z.array(text).optional(),
    arguments: text.optional(),
  }),
  record("tool_result", {
    callId: text,
    status: z.enum(TOOL_STATUSES),
    text,
    images,
    file: knownFile.optional(),
    acknowledged: z.boolean().optional(),
    patch: savedPatch.optional(),
    subagentDenials: z.array(z.object({ tool: text, input: z.unknown(), reason: text })).optional(),
  }),
  record("turn_end", { error: z.object({ code: text, message: text }).optional() }),
  record("usage", { usage }),
  record("summary", { from: count, to: count, text }),
  record("shorten", {
    results: z.array(z.object({ callId: text, text, withoutImages: z.boolean().optional() })),
    imagesFrom: count.optional(),
  }),
  record("acknowledge", {}),
  record("steer", { text, images, typedLength: count.optional() }),
  record("background_start", { id: text, label: text }),
  record("background_result", { id: text, text }),
  record("deliver", {}),
  record("tool_deferred", { call: shownCall, root: text, fileVersion: text.optional() }),
  record("turn_wait", {}),
  record("turn_continue", { text: text.optional() }),
  record("rewind", { turns: count }),
]);

export type LogRecord = z.infer<typeof logRecord>;

export type RecordOf<Kind extends LogRecord["kind"]> = Extract<LogRecord, { kind: Kind }>;
