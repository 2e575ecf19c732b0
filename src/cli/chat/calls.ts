// How chat shows a tool call and its result.
import { stripVTControlCharacters } from "node:util";
import type { CallRequest, SessionEvent } from "mino-sdk";
import { clip, columns, indent, oneLine, paint, safe, textWidth, toJson, wrap } from "../terminal.js";
import { plural, prefix } from "../words.js";

const RESULT_LINES = 5;

/** A command's fields that seldom change. */
const ROUTINE = ["Working directory", "Environment", "Limits"];

export type Call = Pick<CallRequest, "tool" | "fields" | "subagent">;
type Field = Call["fields"][number];

/** Every field whole: what a person approves is what they were shown. */
export function describeCall({ tool, fields }: Call): string {
  return [paint("bold", `[Tool: ${oneLine(tool)}]`), ...fields.map(describeField)].join("\n");
}

/** Without what would repeat at every command. Subagents run side by side, so theirs keep to one line. */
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

export function describeResult({
  tool,
  status,
  output,
}: Extract<SessionEvent, { type: "tool_result" }>): string {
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
