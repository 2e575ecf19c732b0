// Formats a tool call and its result for the chat.
import type { CallRequest, SessionEvent } from "mino-sdk";
import { plural } from "../../util/text.js";
import { clip, oneLine, paint, toJson } from "../output/terminal.js";
import { resultHeading, subagentTag } from "../output/words.js";
import { clipRow, indent, wrap } from "../output/wrap.js";
import { diff, outputLines, script, tail } from "./code.js";
import { type Block, stack } from "./screen.js";

const RESULT_LINES = 5;
const FAILURE_LINES = 25;

export type Call = Pick<CallRequest, "tool" | "fields" | "subagent">;
type ToolResult = Extract<SessionEvent, { type: "tool_result" }>;
type Field = Call["fields"][number];

/** Shows every field in full, so that a person approves only what they have seen. */
export function describeCall({ tool, fields }: Call): Block {
  return stack(paint("bold", `[Tool: ${oneLine(tool)}]`), ...fields.map(describeField));
}

/** Shortens or leaves out the fields that are the same for most commands, such as the folder and the limits. */
export function briefly({ tool, fields }: Call): Call {
  const kept = fields.flatMap((field) => {
    if (field.brief) return { label: field.label, value: field.brief };
    return field.kind === "setting" ? [] : field;
  });
  return { tool, fields: kept };
}

/** A subagent's call takes one line, as several run at once. */
export function describeUnaskedCall(call: Call): Block {
  if (!call.subagent) return describeCall(briefly(call));
  const fields = briefly(call).fields.filter(({ kind }) => kind !== "subagent");
  const long = fields.filter(
    ({ kind, value }) => kind === "diff" || (kind === "command" && value.includes("\n")),
  );
  const inline = fields
    .filter((field) => !long.includes(field))
    .map((field) => `${labelOf(field)} ${toJson(field.value)}`);
  const heading = paint("magenta", subagentTag(call.subagent)) + [oneLine(call.tool), ...inline].join(" ");
  return stack(heading, ...long.map(describeField));
}

function labelOf({ label }: Field): string {
  return paint("dim", `${oneLine(label)}:`);
}

function describeField(field: Field): Block {
  const { kind, label, value } = field;
  if (kind === "diff") return stack(labelOf(field), diff(value));
  if (kind === "command") return script(value);
  const name = `${oneLine(label)}:`;
  return (width) => {
    // Later rows are indented, so that none can pass for a field of its own.
    const rows = wrap(`${name} ${toJson(value)}`, Math.max(1, width - 3), { hard: true });
    return rows.map((row, index) => {
      const text = index === 0 ? row : `  ${row}`;
      if (kind === "setting" && !field.brief) return paint("dim", text);
      return text.startsWith(name) ? labelOf(field) + text.slice(name.length) : text;
    });
  };
}

export function describeResult({ tool, status, output }: ToolResult): Block {
  const isDone = status === "completed";
  const heading = paint(isDone ? "dim" : "yellow", resultHeading(status, output));
  if (!output.trim()) return heading;
  if (tool === "spawn_agent" || tool === "wait_agents") return `${heading}\n${indent(output.trimEnd(), "")}`;
  if (tool === "bash")
    return stack(heading, isDone ? tail(output, RESULT_LINES, "dim") : tail(output, FAILURE_LINES));
  const lines = outputLines(output);
  const shown = lines.slice(0, RESULT_LINES).map((line) => clip(line, 400));
  if (lines.length > RESULT_LINES) shown.push(`… ${plural(lines.length - RESULT_LINES, "more line")}`);
  // A refusal or an error is worth reading to its end.
  const fit = (line: string, width: number) =>
    isDone ? [clipRow(line, width - 2)] : wrap(line, Math.max(1, width - 3));
  return stack(heading, (width) =>
    shown.flatMap((line) => fit(line, width)).map((row) => paint("dim", `  ${row}`.trimEnd())),
  );
}
