import { type ProofRun, proveChange } from "mino-sdk/review";
import { outputTail, paragraphs } from "../../util/text.js";
import { interruption } from "../exit.js";
import type { Flags } from "../flags.js";
import { withTimer } from "../output/progress.js";
import { paint, print, toJson } from "../output/terminal.js";
import { indent } from "../output/wrap.js";
import { projectOf } from "../settings/options.js";
import { benchOptions } from "../settings/sandbox-access.js";
import { codeLines } from "./review-text.js";
import { commandOf } from "./sandbox.js";

export async function prove(words: string[], flags: Flags): Promise<void> {
  const { base, head, timeout, json } = flags;
  const command = commandOf(words, "prove");
  const options = { ...(await benchOptions(flags, projectOf(flags))), base, head, signal: interruption() };
  const result = await withTimer("Proving", () =>
    proveChange({ ...options, command, limits: { commandSeconds: timeout } }),
  );
  const { proved, reason = "", files = [], withChange, withoutChange, notes } = result;
  if (!proved) process.exitCode = 1;
  if (json) return print(toJson(result, 2));
  const shown = (title: string, run: ProofRun) =>
    run.output.trim() && `${title}, the output ends:\n${codeLines(outputTail(run.output), "  ")}`;
  print(
    paragraphs(
      withoutChange ? shown("Without the change", withoutChange) : shown("With the change", withChange),
      ...notes.map((note) => paint("yellow", indent(note, ""))),
      proved
        ? `${paint("green", "Proved.")} ${indent(`The command passes with the change, and fails without its edits of ${files.join(", ")}.`, "")}`
        : `${paint("red", "Not proved.")} ${indent(reason, "")}`,
    ),
  );
}
