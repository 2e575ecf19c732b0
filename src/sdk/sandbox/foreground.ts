import { abortable, linkedController } from "../../util/abort.js";
import { closedNote, closedPathsIn, gitNotes } from "./closed-note.js";
import type { LaunchOptions } from "./launch.js";
import type { CappedOutput } from "./output.js";
import type { Unreached } from "./proxy/server.js";
import type { Sandbox } from "./sandbox.js";
import { type Script, startScript } from "./script.js";
import { offlineNotes } from "./wanted-hosts.js";

export interface Command extends Pick<Script, "script" | "onOutput">, Pick<LaunchOptions, "adjust"> {
  confined: boolean;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Gets the paths that the command cannot read, as it starts. */
  onClosed?(paths: string[]): void;
}

export type CommandResult = {
  /** Both streams in the order written, as plain text without secrets, with its middle cut if it is long. */
  output: string;
  hostsReached?: string[];
  /** The shared services that the sandbox's `start` command has emptied or, with no `start`, this one. */
  hostsReset?: string[];
  /** The hosts that it could not reach and, if it failed, the closed paths that it or its output names. */
  denied?: { hosts: Unreached[]; paths: string[] };
  /** Says which service or `start` failed, and how. The command ran all the same. */
  startFailure?: string;
  /** Mino ended the command for passing one of `sandbox.limits`. The output's end says which. */
  overLimit?: boolean;
} & ({ ended: "exited"; exitCode: number } | { ended: "timed_out" | "cancelled"; exitCode: null });

/** Runs a command whose turn has come. `takeNews` gives lines to put before its output, and again after it. */
export async function runToEnd(
  sandbox: Sandbox,
  command: Command,
  takeNews: () => string[] = () => [],
): Promise<CommandResult> {
  const { script, timeoutMs, signal } = command;
  using cancelOrTimeout = linkedController(signal);
  const timer = setTimeout(() => cancelOrTimeout.abort(), timeoutMs);
  let output: CappedOutput | undefined;
  let hosts: Unreached[] = [];
  try {
    const running = await startScript(sandbox, { ...command, signal: cancelOrTimeout.signal });
    const { plan, proxy, limitsPassed } = running;
    output = running.output;
    output.addLines(takeNews());
    const closed = plan?.closed.map(({ path }) => path) ?? [];
    command.onClosed?.(closed);
    const exitCode = await abortable(running.exited, cancelOrTimeout.signal).finally(() => {
      running.stop();
      hosts = proxy?.takeUnreached() ?? [];
      running.output.addLines([...hosts.map(({ note }) => note), ...takeNews(), ...limitsPassed]);
    });
    let paths: string[] = [];
    if (plan && exitCode !== 0) {
      const text = output.text();
      paths = closedPathsIn(`${script}\n${text}`, closed, plan.cwd);
      if (paths.length > 0) output.addLines([closedNote(paths, plan.cwd)]);
      output.addLines([...(proxy ? [] : offlineNotes(sandbox, script, text)), ...gitNotes(text)]);
    }
    return {
      output: output.text(),
      ended: "exited",
      exitCode,
      hostsReached: [...(proxy?.reached ?? [])],
      hostsReset: proxy?.reset,
      denied: { hosts, paths },
      overLimit: limitsPassed.length > 0,
    };
  } catch (error) {
    if (!cancelOrTimeout.signal.aborted) throw error;
    return {
      output: output?.text() ?? "",
      ended: signal?.aborted ? "cancelled" : "timed_out",
      exitCode: null,
      denied: { hosts, paths: [] },
    };
  } finally {
    clearTimeout(timer);
  }
}
