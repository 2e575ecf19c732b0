// Carries out the commands about the project's files: /diff, /undo, /review and `!command`.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { checkSandbox } from "mino-sdk";
import { type Review, review } from "mino-sdk/review";
import { attempt } from "../../util/paths.js";
import { plural } from "../../util/text.js";
import { toText } from "../commands/review-text.js";
import { usageError } from "../exit.js";
import { oneLine, paint } from "../output/terminal.js";
import { reviewOptions } from "../settings/options.js";
import { diff, tail } from "./code.js";
import type { Conversation } from "./conversation.js";
import type { Block } from "./screen.js";

const SHELL_LINES = 200;
const ATTACHED_CHARACTERS = 16_000;

/** What programs say when they cannot write or reach the network. */
const REFUSED =
  /read-only file system|not permitted|not resolve|name resolution|unreachable|EAI_AGAIN|ENOTFOUND/i;
const SANDBOX_HINT =
  "It ran in the sandbox, which keeps git's configuration read-only and limits the network. For your own shell, press Ctrl+Z; fg returns.";

export async function showDiff(chat: Conversation): Promise<Block> {
  if (chat.current.whyUnrecorded) throw usageError(chat.current.whyUnrecorded);
  const compare = () => chat.session.diff();
  // At a question the turn is still the running work, and Esc must go on cancelling that.
  const patch = await (chat.dialogue.isAsking ? compare() : chat.cancellable("Comparing", compare));
  if (patch === undefined) return "";
  return patch ? diff(patch) : "This session has changed no file.";
}

export async function undo(chat: Conversation): Promise<string> {
  if (chat.current.whyUnrecorded) throw usageError(chat.current.whyUnrecorded);
  const { session, view } = chat;
  const { restored, kept, reasons, savedIn } = await view.during("Undoing", () => session.undo());
  const exists = (path: string) => attempt(() => lstatSync(join(session.cwd, path)));
  const lines = [
    ...restored.map((path) => `${exists(path) ? "Restored" : "Removed"} ${oneLine(path)}`),
    ...[...new Set(Object.values(reasons))].map((reason) => {
      const paths = kept.filter((path) => reasons[path] === reason);
      return paint("yellow", oneLine(`Kept, as ${reason}: ${paths.join(", ")}`));
    }),
  ];
  if (restored.length === 0 && kept.length > 0) lines.push("Nothing was put back.");
  if (restored.length > 0 && (await session.diff()))
    lines.push(paint("dim", "Earlier changes remain: /diff shows them, and /undo goes further back."));
  if (savedIn) lines.push(paint("dim", `What this replaced is saved in ${oneLine(savedIn)}`));
  return lines.join("\n") || "There is nothing to undo.";
}

export async function runShell(chat: Conversation, command: string): Promise<void> {
  if (!command) throw usageError("Put a command after the !, as in !npm test");
  const { session, view, dialogue } = chat;
  const result = await chat.cancellable("Running", (signal) =>
    session.exec(command, { signal, onOutput: (text) => view.addOutput("!", text) }),
  );
  if (!result) return;
  const { exitCode, output } = result;
  const ending = exitCode === null ? "Timed out" : `Exit code: ${exitCode}`;
  if (output.trim()) dialogue.print(tail(output, SHELL_LINES));
  view.commandOutputs.push(output);
  if (
    exitCode !== 0 &&
    REFUSED.test(output) &&
    chat.current.flags.sandbox !== "off" &&
    (await checkSandbox()).available
  )
    dialogue.print(paint("yellow", SANDBOX_HINT));
  dialogue.print(
    paint(exitCode === 0 ? "dim" : "yellow", `${ending} · Your next message takes this to the model.`),
  );
  const end =
    output.length > ATTACHED_CHARACTERS ? `…${output.slice(-ATTACHED_CHARACTERS).toWellFormed()}` : output;
  chat.attach("I ran a command", `$ ${command}\n${end.trimEnd()}\n${ending}`);
}

export async function reviewAndFix(chat: Conversation, base: string): Promise<string> {
  const { dialogue } = chat;
  const { cwd } = chat.session;
  const flags = { ...chat.current.flags, cwd };
  const options = { ...(await reviewOptions(flags)), budget: flags.budget, base: base || undefined };
  const result = await chat.cancellable("Reviewing", (signal) =>
    review({ ...options, signal, onEvent: (event) => chat.view.showReview(event) }),
  );
  if (!result) return "";
  if (result.reviewed.length === 0 && result.status !== "partial")
    return "Nothing to review. To compare with another commit, name it: /review HEAD~1";
  dialogue.gap();
  dialogue.print(await toText(result, { cwd }));
  const count = result.findings.length;
  if (count === 0) return "";
  chat.attach("A review of the change found this", describeFindings(result));
  const answer = await dialogue.offer(`Fix ${count === 1 ? "it" : `these ${plural(count, "finding")}`} now?`);
  if (answer === "yes") await chat.send("Fix what the review found.");
  return answer === "no" ? paint("dim", "Your next message takes the findings to the model.") : "";
}

function describeFindings({ findings }: Review): string {
  const described = findings.map(({ severity, title, path, line, body, suggestion, proof }, index) => [
    `${index + 1}. ${severity}: ${title} (${line === null ? path : `${path}:${line}`})`,
    body,
    suggestion && `Suggestion:\n${suggestion}`,
    proof && `This script fails until it is fixed:\n${proof.script}`,
    proof?.fix && `The script passed with this patch:\n${proof.fix.patch}`,
  ]);
  return described.map((parts) => parts.filter(Boolean).join("\n")).join("\n\n");
}
