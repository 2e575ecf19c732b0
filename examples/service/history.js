import { createSession, readSession } from "mino-sdk";

/**
 * A saved session as the messages of `useChat`, for a page that has just been loaded.
 * @param {import("mino-sdk").SessionOptions} options
 */
export async function historyOf(options) {
  // Without `persist`, this takes no lock and begins no log.
  const session = await createSession({ ...options, persist: false });
  await session.close();
  if (session.prompts.length === 0) return [];
  const { messages } = await readSession(session.id, { store: options.store });
  const results = new Map(messages.flatMap((each) => (each.role === "tool" ? [[each.callId, each]] : [])));

  /** @param {import("mino-sdk").ToolCall} call */
  function partOf({ id, name, arguments: text }) {
    const part = { type: `tool-${name}`, toolCallId: id, input: parsed(text) };
    const waiting = session.pending.find(({ callId }) => callId === id);
    if (waiting) return { ...part, state: "approval-requested", approval: { id: waiting.id } };
    const result = results.get(id);
    if (result?.status === "completed") return { ...part, state: "output-available", output: result.text };
    // What a tool threw may name the server's paths and hosts.
    const errorText = result?.status === "failed" ? "Failed." : (result?.text ?? "No result yet.");
    return { ...part, state: "output-error", errorText };
  }

  /** @type {{ id: string, role: string, parts: object[] }[]} */
  const shown = [];
  for (const [index, message] of messages.entries()) {
    // Results are shown with their calls, and Mino's own notes not at all.
    if (message.role === "tool" || (message.role === "user" && message.typedLength === 0)) continue;
    const { role, text } = message;
    if (role === "user" || shown.at(-1)?.role !== role) shown.push({ id: `saved-${index}`, role, parts: [] });
    const parts = shown.at(-1)?.parts ?? [];
    if (role === "user") parts.push({ type: "text", text });
    else parts.push({ type: "step-start" }, { type: "text", text }, ...message.calls.map(partOf));
  }
  return shown;
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
