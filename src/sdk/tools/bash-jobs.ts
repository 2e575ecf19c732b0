// What the `bash` tool does with background commands: it starts one, and answers the shell's own `jobs` and `kill %1`.
import { setTimeout as sleep } from "node:timers/promises";
import { ellipsize, firstLine } from "../../util/text.js";
import { ToolFailure } from "../core/errors.js";
import { type Jobs, jobsOf } from "../sandbox/jobs.js";
import { startServices } from "../sandbox/run.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { type ApproveHost, offerHosts } from "../sandbox/wanted-hosts.js";
import type { Action } from "./agent-tool.js";

/** How long a start waits for the job to listen or to end, unless the model names a time. */
export const START_SECONDS = 5;
const POLL_MS = 25;

/** One call of `bash`. */
interface Call {
  command: string;
  signal: AbortSignal;
  approveHost?: ApproveHost;
}

/** In a new shell these commands would find no job. They reach only what this agent began, so nobody is asked. */
export function jobAction(sandbox: Sandbox, call: Call): Action | undefined {
  const jobs = jobsOf(sandbox);
  const [isAboutJobs, id] = /^\s*(?:jobs(?: -l)?|kill(?: -\w+)? %(\d+))\s*$/.exec(call.command) ?? [];
  if (!isAboutJobs) return undefined;
  return {
    effect: "read",
    sandboxed: true,
    fields: [{ kind: "command", label: "Command", value: call.command }],
    async run() {
      await (id ? jobs.stop(Number(id)) : jobs.stopOutdated(call.signal));
      const ids = id ? [Number(id)] : jobs.list().map((job) => job.id);
      return (await report(sandbox, ids, call)) || "There is no job. None outlives its session.";
    },
  };
}

/** Returns once the job listens on a new port, or has ended, or has run for `seconds`. */
export async function startJob(
  sandbox: Sandbox,
  call: Call & { confined: boolean; seconds: number },
): Promise<string> {
  const jobs = jobsOf(sandbox);
  const { command, signal, confined, seconds } = call;
  const news = confined ? ((await startServices(sandbox, signal))?.takeNews() ?? []) : [];
  await jobs.stopOutdated(signal);
  const earlier = jobs.ports();
  const { id, script } = await jobs.start(command, { confined, signal });
  const deadline = performance.now() + seconds * 1000;
  const isStarting = () =>
    script.exitCode === undefined && jobs.ports().every((port) => earlier.includes(port));
  while (isStarting() && performance.now() < deadline && !signal.aborted) await sleep(POLL_MS);
  // This lets in the line that a server prints once it listens.
  await sleep(POLL_MS);
  if (signal.aborted) await jobs.stop(id);
  const { exitCode } = script;
  const text = news.join("") + (await report(sandbox, [id], call));
  if (exitCode === undefined)
    return `${text}\nThe command \`jobs\` shows its output, and \`kill %${id}\` stops it. Send either alone.`;
  if (exitCode === 0) return text;
  throw new ToolFailure(signal.aborted ? "cancelled" : "failed", `${text}\nExit code: ${exitCode}`);
}

/** Describes these jobs and any that have just ended, and offers the hosts that jobs were refused. */
async function report(
  sandbox: Sandbox,
  ids: number[],
  { command, signal, approveHost }: Call,
): Promise<string> {
  const jobs = jobsOf(sandbox);
  const described = describeJobs(jobs, [...ids, ...(await jobs.takeEnded())]);
  const hosts = sandbox.network?.proxy?.takeUnreached() ?? [];
  const answers = await offerHosts(sandbox, hosts, { command, signal, approveHost });
  return [described, ...hosts.map(({ note }) => note.trimEnd()), ...answers].join("\n");
}

/** Says how each of these jobs stands, with the end of its output. */
export function describeJobs(jobs: Jobs, ids: number[]): string {
  const shown = jobs.list().filter(({ id }) => ids.includes(id));
  const lines = shown.flatMap(({ id, command, output, exitCode }) => [
    `Job ${id} ${exitCode === undefined ? "is running" : `has ended with exit code ${exitCode}`}: ${ellipsize(firstLine(command), 80)}`,
    ...(output().match(/.+/g) ?? []).map((line) => `  ${line}`),
  ]);
  const ports = shown.some(({ exitCode }) => exitCode === undefined) ? jobs.ports() : [];
  if (ports.length > 0) lines.push(`Commands in the sandbox reach localhost:${ports.join(", localhost:")}.`);
  return lines.join("\n");
}
