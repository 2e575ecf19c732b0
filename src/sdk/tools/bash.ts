import * as z from "zod";
import { abortable } from "../../util/abort.js";
import { blocked, ToolFailure } from "../core/errors.js";
import { MAX_RESULT_BYTES } from "../core/limits.js";
import { sandboxAvailability } from "../sandbox/check.js";
import { closedNews } from "../sandbox/closed-note.js";
import { gitWriter, mayWriteGit } from "../sandbox/git-writes.js";
import { jobsOf } from "../sandbox/jobs.js";
import { type CommandResult, runCommand } from "../sandbox/run.js";
import { type ApproveHost, offerHosts } from "../sandbox/wanted-hosts.js";
import { variableNames } from "../workspace/environment.js";
import { checkRoot } from "../workspace/folders.js";
import type { SandboxSettings } from "../workspace/sandbox-options.js";
import { portOf, type Service } from "../workspace/service-options.js";
import type { AgentTool } from "./agent-tool.js";
import { describeJobs, jobAction, START_SECONDS, startJob } from "./bash-jobs.js";
import { jsonSchemaOf } from "./schema.js";

/** This is the longest argument that Linux passes to a program. */
const MAX_COMMAND_BYTES = 128 * 1024 - 1;

const DESCRIPTION = `Run a bash command in the project folder, and get its output and exit code. \
Each call is a new shell with no input, and all that it starts ends with it.`;

const ASKS_FOR_HOSTS =
  "Run installs and downloads there too: the user is asked about each host that they need.";

const NO_JOBS = "Start a server and its client in one command.";

const CONFINED_WARNING =
  "The sandbox does not stop this command from reading the project, or from changing or deleting what it may write, including scripts that you run later.";

const GIT_WARNING =
  "This command, and the hooks that it runs, can read the whole repository, and change or delete the project's files, branches, tags and stashes, but not git's configuration or hooks.";

const UNCONFINED_WARNING =
  "No sandbox: this command can read, change and send anything that you can, including protected files and keys.";

// All sessions share these schemas, since a schema is slow to build.
const input = z.strictObject({
  command: z
    .string()
    .min(1)
    .refine((text) => !text.includes("\0"), "A command cannot hold a NUL character")
    .refine((text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES, "Over 128 KiB: put it in a script file"),
  timeout_seconds: z.number().positive().optional(),
  background: z
    .boolean()
    .nullish()
    .describe("True keeps a server or watcher running, for later commands to reach. Use no & with it."),
  sandbox: z
    .boolean()
    .nullish()
    .describe("False asks to run outside the sandbox. Use it only for a command that cannot work inside."),
});

type BashInput = z.infer<typeof input>;

export function bashTool(options: {
  sandbox: SandboxSettings;
  commandSeconds: number;
  defaultCommandSeconds: number;
  notice(message: string): void;
  approveHost?: ApproveHost;
  isOnBench: boolean;
}): AgentTool<BashInput> {
  const { sandbox, commandSeconds, defaultCommandSeconds, notice, approveHost, isOnBench } = options;
  const defaultSeconds = Math.min(defaultCommandSeconds, commandSeconds);
  const timeRule = `timeout_seconds is ${defaultSeconds} by default, and at most ${commandSeconds}.`;
  const offered = jsonSchemaOf(input);
  const { background, sandbox: leaving, ...always } = offered.properties as Record<string, unknown>;
  const properties = {
    ...always,
    ...(!isOnBench && { background }),
    ...(sandbox.use === "preferred" && { sandbox: leaving }),
  };
  return {
    name: "bash",
    description: `${DESCRIPTION} ${isOnBench ? `${NO_JOBS} ` : ""}${timeRule}${sandbox.use === "off" ? "" : ` In the sandbox: ${describe(sandbox, isOnBench)}.${approveHost ? ` ${ASKS_FOR_HOSTS}` : ""}`}`,
    // An argument that is not offered is let through all the same, so that the refusal can say why.
    parameters: { ...offered, properties, additionalProperties: sandbox.use !== "preferred" },
    input,
    onBench: () => bashTool({ ...options, isOnBench: true }),
    async inspect(input, context) {
      const { workspace, signal, sessionId } = context;
      const { settings } = context.sandbox;
      const jobs = jobsOf(context.sandbox);
      const call = { command: input.command, signal, approveHost };
      const aboutJobs = jobAction(context.sandbox, call);
      if (aboutJobs) return aboutJobs;
      // A bench lets one program write at a time, and a proof must not depend on what an earlier command left running.
      if (input.background && workspace.isCheckout)
        throw blocked(`nothing runs in the background in a private copy of the project. ${NO_JOBS}`);
      const seconds =
        input.timeout_seconds ??
        (input.background ? Math.min(START_SECONDS, defaultSeconds) : defaultSeconds);
      if (seconds > commandSeconds)
        throw new ToolFailure("invalid_arguments", `Invalid arguments for bash. ${timeRule}`);
      const whyNot = await abortable(whyUnconfined(sandbox, input), signal);
      const confined = whyNot === undefined;
      if (confined) checkRoot(workspace);
      const writeGit =
        confined && !input.background ? await gitWriter(context.sandbox, input.command) : undefined;
      const command = { script: input.command, confined, timeoutMs: seconds * 1000, signal };
      const proxied = settings.hosts.length > 0 ? ["those for the proxy and certificates"] : [];
      return {
        effect: confined && !writeGit ? "confined" : "open",
        sandboxed: confined,
        writesGit: writeGit !== undefined,
        fields: [
          { kind: "command", label: "Command", value: input.command },
          { kind: "setting", label: "Working directory", value: workspace.root },
          {
            kind: "setting",
            label: "Environment",
            value: (confined
              ? [...variableNames(settings), ...proxied]
              : ["yours without Mino's keys", ...Object.keys(settings.env)]
            ).join(", "),
          },
          input.background
            ? { label: "Background", value: "runs until it is stopped, or the session ends" }
            : {
                kind: "setting",
                label: "Limits",
                value: `${seconds} s, ${MAX_RESULT_BYTES / 1024} KiB of output`,
              },
          {
            kind: "setting",
            label: "Sandbox",
            brief: confined ? "on" : "off",
            value: confined ? `on: ${describe(settings, workspace.isCheckout)}` : `off: ${whyNot}`,
          },
          ...(writeGit ? [{ label: "Git", value: "writes to the repository" }] : []),
        ],
        warning: writeGit ? GIT_WARNING : confined ? CONFINED_WARNING : UNCONFINED_WARNING,
        async run(onOutput) {
          if (input.background) return startJob(context.sandbox, { ...call, confined, seconds });
          let forModel: string | undefined;
          const onClosed = (closed: string[]) => {
            forModel = closedNews(sessionId, workspace, closed);
            const forUser = closedNews("user", workspace, closed);
            if (forUser) notice(forUser);
          };
          const result = await (writeGit ?? runCommand)(context.sandbox, { ...command, onOutput, onClosed });
          const answers = await offerHosts(context.sandbox, result.denied?.hosts ?? [], call);
          const parts = [forModel, result.output, ...answers, describeJobs(jobs, await jobs.takeEnded())];
          return report({ ...result, output: parts.reduce<string>(addLine, "") }, seconds);
        },
      };
    },
  };
}

/** Undefined for a command that will be confined. Throws if it may not run at all. */
export async function whyUnconfined({ use }: SandboxSettings, input: BashInput): Promise<string | undefined> {
  if (use === "off") return "turned off for this session";
  if (input.sandbox === false) {
    if (use === "required") throw blocked("the sandbox is required. Leave out the sandbox argument.");
    return "the model asked to run outside it";
  }
  const check = await sandboxAvailability();
  if (check.available) return undefined;
  if (use === "required") throw blocked(`commands need a sandbox. ${check.reason}`);
  return check.reason;
}

function describe(
  { project, network, hosts, readable, writable, services }: SandboxSettings,
  isOnBench: boolean,
): string {
  const written = [...(project === "write" ? ["the project"] : []), "temporary folders", ...writable];
  return [
    `writes only to ${written.join(", ")}`,
    ...(readable.length > 0 ? [`also reads ${readable.join(", ")}`] : []),
    mayWriteGit({ project }) && !isOnBench
      ? "git can add, commit, switch, stash, merge and rebase, as the user, but cannot change its configuration or reach a remote"
      : ".git is read-only",
    "protected files are closed",
    hosts.length > 0 ? describeHosts(hosts) : network ? "the network is open" : "no network",
    ...(services.length > 0 ? [describeServices(services)] : []),
  ].join("; ");
}

function describeHosts(hosts: readonly string[]): string {
  const names = hosts.map((host) => (host === "*" ? "any public address" : host));
  return `the network reaches only ${names.join(", ")}, through the proxy in HTTP_PROXY and HTTPS_PROXY`;
}

function describeServices(services: readonly Service[]): string {
  const names = services.map(
    (each) => `${typeof each === "string" ? each : each.run} (port ${portOf(each)})`,
  );
  return `these run privately on localhost, a database with its usual variables set: ${names.join(", ")}`;
}

function addLine(text: string, line = ""): string {
  return text && line && !text.endsWith("\n") ? `${text}\n${line}` : text + line;
}

function report({ output, ended, exitCode }: CommandResult, seconds: number): string {
  const endings = {
    exited: `Exit code: ${exitCode}`,
    cancelled: "The command was cancelled.",
    timed_out: `Timed out after ${seconds} s. To wait longer, set timeout_seconds.`,
  };
  const text = addLine(output, endings[ended]);
  if (exitCode === 0) return text;
  throw new ToolFailure(ended === "exited" ? "failed" : ended, text);
}
