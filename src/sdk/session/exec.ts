import * as z from "zod";
import { messageOf } from "../../util/errors.js";
import { shielded } from "../../util/listener.js";
import { checkInput } from "../check.js";
import { MinoError, stopped, ToolFailure } from "../core/errors.js";
import { closedNews } from "../sandbox/closed-note.js";
import { gitWriter } from "../sandbox/git-writes.js";
import { runCommand } from "../sandbox/run.js";
import { offerHosts } from "../sandbox/wanted-hosts.js";
import { whyUnconfined } from "../tools/bash.js";
import { checkRoot } from "../workspace/folders.js";
import type { OwnedRuntime } from "./runtime.js";
import type { Session } from "./types.js";

const script = z.string().regex(/^[^\0]+$/, "Expected a line of bash");

/** Runs the program's own command, confined as the model's would be. */
export async function exec(
  runtime: OwnedRuntime,
  given: unknown,
  options: Parameters<Session["exec"]>[1] & { signal: AbortSignal },
) {
  const { signal, onOutput, timeoutSeconds = runtime.limits.commandSeconds } = options;
  const { workspace, sandbox } = runtime.defaults;
  const command = checkInput(script, given, "command");
  try {
    const confined = (await whyUnconfined(sandbox.settings, { command })) === undefined;
    if (confined) checkRoot(workspace);
    const run = (confined && (await gitWriter(sandbox, command))) || runCommand;
    const { ended, exitCode, output, denied } = await run(sandbox, {
      confined,
      script: command,
      timeoutMs: timeoutSeconds * 1000,
      signal,
      onOutput: onOutput && shielded("onOutput", onOutput),
      onClosed(closed) {
        const message = closedNews("user", workspace, closed);
        if (message) runtime.emit({ type: "notice", message });
      },
    });
    if (ended === "cancelled") throw stopped(signal);
    const { approveHost } = runtime.options;
    const answers = await offerHosts(sandbox, denied?.hosts ?? [], { approveHost, command, signal });
    return { exitCode, output: output + answers.join("\n") };
  } catch (cause) {
    if (signal.aborted) throw stopped(signal);
    if (!(cause instanceof ToolFailure)) throw cause;
    throw new MinoError("invalid_options", `Cannot run the command. ${messageOf(cause)}`, { cause });
  }
}
