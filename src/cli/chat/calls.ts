// Formats a tool call and its result for the chat.
import { stripVTControlCharacters } from "node:util";
import type { CallRequest, SessionEvent } from "mino-sdk";
import { plural } from "../../util/text.js";
import { clip, columns, oneLine, paint, safe, toJson } from "../terminal.js";
import { prefix } from "../words.js";
import { indent, textWidth, wrap } from "../wrap.js";

const RESULT_LINES = 5;

/** These fields of a command seldom change. */
const ROUTINE = ["Working directory", "Environment", "Limits"];

export type Call = Pick<CallRequest, "tool" | "fields" | "subagent">;
type ToolResult = Extract<SessionEvent, { type: "tool_result" }>;
type Field = Call["fields"][number];

/** Shows every field in full, so that a person approves only what they have seen. */
export function describeCall({ tool, fields }: Call): string {
  return [paint("bold", `[Tool: ${oneLine(tool)}]`), ...fields.map(describeField)].join("\n");
}

/** Leaves out what would repeat at every command. A subagent's call takes one line, as several run at once. */
export function describeUnaskedCall({ tool, fields, subagent }: Call): string {
  const brief = fields.flatMap(({ label, value }) => {
    if (tool === "bash" && ROUTINE.includes(label)) return [];
    if (subagent && label === "Subagent") return [];
    return { label, value: tool === "bash" && label === "Sandbox" ? value.replace(/:.*/s, "") : value };
  });
  if (!subagent) return describeCall({ tool, fields: brief });
  const inline = brief.map((field) =>
    field.label === "Diff" ? describeField(field) : `${labelOf(field)} ${toJson(field.value)}`,
  );
  return paint("magenta", prefix(subagent)) + [oneLine(tool), ...inline].join(" ");
}

function labelOf({ label }: Field): string {
  return paint("dim", `${oneLine(label)}:`);
}

function describeField(field: Field): string {
  const { label, value } = field;
  if (label === "Diff")
    return [labelOf(field), ...safe(value).replace(/\n$/, "").split("\n").map(colourDiffLine)].join("\n");
  const name = `${oneLine(label)}:`;
  // Later rows are indented, so that none can pass for a field of its own.
  const text = wrap(`${name} ${toJson(value)}`, textWidth(2)).join("\n  ");
  return ROUTINE.includes(label) ? paint("dim", text) : labelOf(field) + text.slice(name.length);
}

function colourDiffLine(line: string): string {
  if (line.startsWith("+")) return paint("green", line);
  if (line.startsWith("-")) return paint("red", line);
  return line.startsWith("@@") ? paint("cyan", line) : line;
}

export function describeResult({ tool, status, output }: ToolResult): string {
  const heading = paint(status === "completed" ? "dim" : "yellow", `[Tool result: ${status}]`);
  if (!output.trim()) return heading;
  if (tool === "spawn_agent" || tool === "wait_agents") return `${heading}\n${indent(output.trimEnd(), "")}`;
  const lines = stripVTControlCharacters(output).trimEnd().split(/\r?\n/);
  // A refusal or an error is worth reading to its end.
  const width = status === "completed" ? columns() - 3 : 400;
  const shown = lines.slice(0, RESULT_LINES).map((line) => clip(line.replaceAll("\t", "  "), width));
  if (lines.length > RESULT_LINES) shown.push(`… ${plural(lines.length - RESULT_LINES, "more line")}`);
  return `${heading}\n${paint("dim", indent(shown.join("\n"), "  "))}`;
}
