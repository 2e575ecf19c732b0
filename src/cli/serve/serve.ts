// `mino mcp serve` lets a coding agent, the host, play the roles of a review. It speaks MCP on standard input and
// output, so nothing in this folder may print.
import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { linkedController } from "../../util/abort.js";
import { ellipsize } from "../../util/text.js";
import { explain, interruption, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { typedAccess } from "../settings/sandbox-access.js";
import { ChangeProofs } from "./change-proofs.js";
import { HostedReview } from "./hosted-review.js";
import { callInput, nextInput, proveInput, startInput } from "./inputs.js";
import type { Reply } from "./replies.js";
import { CODEX_STATE, repositoryFinder } from "./roots.js";

const MAX_RUNNING = 4;
const RESTARTED = "Copy the id exactly. If the server has restarted since, start a new review.";
const NO_FETCH = "This server never fetches. To get the files, run git diff against the base yourself.";

const INSTRUCTIONS = `Mino reviews a change in a git repository, and proves its findings by running scripts in a sandbox. You are its model.
Call review_start, then review_next until it gives the report. Give the prompt of each task to a fresh subagent, which does the task through task_call.`;

export async function serve(flags: Flags & { root?: string[]; idleTimeout?: number }): Promise<void> {
  const stop = linkedController(interruption());
  const findRepository = repositoryFinder(flags.root ?? []);
  const idleSeconds = flags.idleTimeout ?? 1800;
  // Only the command line widens the sandbox, since the host's agent may be able to edit config.json. An install
  // would run that agent's code with the network open, so there is none, even in CI.
  const { writable: _, ...sandbox } = typedAccess(flags, process.cwd());
  const fixed = { sandbox, install: false, persist: false, signal: stop.signal };
  const reviews = new Map<string, HostedReview>();
  const proofs = new ChangeProofs(idleSeconds);

  async function startReview({ repo, ...chosen }: z.infer<typeof startInput>, meta: unknown) {
    const found = findRepository(repo, meta);
    const running = [...reviews.values()].filter(({ isRunning }) => isRunning).map(({ id }) => id);
    if (running.length >= MAX_RUNNING)
      throw usageError(
        `At most ${MAX_RUNNING} reviews can be open, and these are: ${running.join(", ")}. Do the tasks of one until review_next gives its report, then start this one again.`,
      );
    const review = new HostedReview({ ...chosen, ...fixed, ...found }, idleSeconds);
    reviews.set(review.id, review);
    return review.start();
  }

  async function nextOfReview({ review: id, finish, page = 1 }: z.infer<typeof nextInput>) {
    const review = reviews.get(id);
    if (!review) throw usageError(`There is no review ${JSON.stringify(id)}. ${RESTARTED}`);
    if (finish) review.giveUp("The review was ended before every task was submitted.");
    return review.next(page);
  }

  async function callTask({ task: id, tool, input }: z.infer<typeof callInput>) {
    const [task] = [...reviews.values()].flatMap((review) => review.findTask(id) ?? []);
    if (!task) throw usageError(`There is no task ${JSON.stringify(id)}. ${RESTARTED}`);
    return task.call(tool, input);
  }

  async function prove({ repo, resume, ...chosen }: z.infer<typeof proveInput>, meta: unknown) {
    if (resume) return proofs.resume(resume);
    const found = findRepository(repo, meta);
    if (proofs.running.size >= MAX_RUNNING)
      throw usageError(`${MAX_RUNNING} proofs are running. Wait for one.`);
    return proofs.start({ ...chosen, ...fixed, ...found });
  }

  const connection = serveStdio(() => {
    const server = new McpServer(
      { name: "mino", version: manifest.version },
      { instructions: INSTRUCTIONS, capabilities: { experimental: { [CODEX_STATE]: {} } } },
    );
    // Commands write only to a private copy. Some hosts refuse a tool that does not say so.
    const annotations = { readOnlyHint: true, openWorldHint: sandbox.hosts.length > 0 };
    const offer = <T>(
      name: string,
      description: string,
      inputSchema: z.ZodType<T>,
      run: (input: T, meta: unknown) => Promise<Reply>,
    ) =>
      server.registerTool(
        name,
        { description, inputSchema: unchecked(inputSchema), annotations },
        (input, { mcpReq }) =>
          inputSchema
            .parseAsync(input)
            .then((parsed) => run(parsed, mcpReq._meta))
            .catch(refuse),
      );
    offer(
      "review_start",
      `Start a review of a change. It alters none of the user's files. At most ${MAX_RUNNING} can be open at once.`,
      startInput,
      startReview,
    );
    offer(
      "review_next",
      "Get a review's next task, as a prompt for a fresh subagent. Call it until it gives the report.",
      nextInput,
      nextOfReview,
    );
    offer(
      "task_call",
      "Use one of a task's own tools, on its private copy of the project.",
      callInput,
      callTask,
    );
    offer(
      "prove_change",
      "Show that a command passes with a change, and fails with its edits of source files taken out.",
      proveInput,
      prove,
    );
    return server;
  });

  process.stdin.once("close", () => stop.abort());
  await once(stop.signal, "abort");
  await Promise.all([...proofs.running, ...[...reviews.values()].map(({ ended }) => ended)]);
  await connection.close();
  // A reply that nobody will read may still be waiting for its time limit.
  process.exit();
}

/** The library lists this schema, but lets any input through: its own refusal could be of any length. */
function unchecked(schema: z.ZodType) {
  return { "~standard": { ...schema["~standard"], validate: (value: unknown) => ({ value }) } };
}

function refuse(error: unknown) {
  const message = ellipsize(explain(error instanceof z.ZodError ? z.prettifyError(error) : error), 4000);
  const text = /transport '.*' not allowed/.test(message) ? `${message} ${NO_FETCH}` : message;
  return { content: [{ type: "text" as const, text }], isError: true };
}
