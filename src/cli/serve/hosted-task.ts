// The host's agent stands in for a task's model. Its tool call becomes the model's response, and the result that the
// model's next request brings becomes the reply.
import type { ModelRequest, ModelResponse, SessionEvent } from "mino-sdk";
import * as z from "zod";
import { parseJson } from "../../util/json.js";
import { asText, ellipsize, paragraphs } from "../../util/text.js";
import { usageError } from "../exit.js";
import { directions, ifReadyInTime, pageOf, type Reply, reply, splitIntoPages } from "./replies.js";
import { describeTool } from "./tool-list.js";

const SUBMIT = "submit_result";

/** A role with no schema answers in a last message, which a host can send only as a call. */
const textAnswer = z.object({ text: z.string().trim().min(1) });
const SUBMIT_TEXT = {
  name: SUBMIT,
  description: "Send your last message with this. It ends your work.",
  parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
};

const positive = z.coerce.number().int().min(1);
const cursor = z.object({ call: positive, page: positive.default(1) });

type CallResult = { text: string; done: boolean };

export class HostedTask {
  readonly role: string;
  /** The files or the claim that it is about, in one line. */
  readonly subject: string;
  /** It has been given to the host's agent. */
  isHandedOut = false;
  hasEnded = false;
  readonly #description: string;
  readonly #answersInText: boolean;
  /** Every call's result is kept, since it may be slow or have several pages. */
  readonly #results: Promise<CallResult>[] = [];
  #lastOutput = "";
  #giveResponse?: (response: ModelResponse) => void;
  #giveResult?: (result: CallResult) => void;

  constructor(
    readonly id: string,
    { subagent, instructions, messages, tools }: ModelRequest,
  ) {
    this.role = subagent?.agent ?? "agent";
    this.subject = ellipsize((subagent?.subject ?? "").replace(/[\s\p{C}]+/gu, " "), 200);
    this.#answersInText = !tools.some(({ name }) => name === SUBMIT);
    this.#description = paragraphs(
      `This task is about (data): ${this.subject}`,
      instructions,
      ...messages.map(({ text }) => text),
      `Your tools, for task_call with task "${id}". In an input, ? marks an optional key.`,
      [...tools, ...(this.#answersInText ? [SUBMIT_TEXT] : [])].map(describeTool).join("\n"),
    );
  }

  /** This is short, because the host's agent must type it out again for its subagent. */
  get prompt(): string {
    const pages = splitIntoPages(this.#description).length;
    const first = `Call task_call with {"task": "${this.id}", "tool": "read_task"}.`;
    // Each step sends the whole conversation again, so reading page after page costs the square of the length.
    const rest =
      pages > 1
        ? ` It has ${pages} pages, so in that same step make the call with "input": {"page": N} too, for each N from 2 to ${pages}.`
        : "";
    return `You are the ${this.role} in one task of a Mino code review. Do all of it through task_call, a tool of the MCP server "mino".
1. ${first}${rest} It gives your role, the change and your tools. Follow it.
2. Read and run the code only with those tools, which work on a private copy in a sandbox. Leave your own file and shell tools alone, and start no other review. Send independent calls in one step.
3. Hand in your answer with the tool "${SUBMIT}". Nothing else reaches Mino. Go on until a result says that the task is done, then reply with one line.`;
  }

  /** Hands the last call's result to the host, and waits for its next call. */
  respond({ messages }: ModelRequest): Promise<ModelResponse> {
    const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    this.#giveResult?.({ text: paragraphs(...news.map(({ text }) => text)), done: false });
    return new Promise((resolve) => {
      this.#giveResponse = resolve;
    });
  }

  /** No request follows a task's last call, so its result comes from the events. */
  follow(event: SessionEvent): void {
    if (event.type === "tool_result") this.#lastOutput = event.output;
    if (event.type !== "subagent_end") return;
    this.hasEnded = true;
    const { result } = event;
    const ending = result.status === "completed" ? "" : ` It failed: ${result.error.message}`;
    this.#giveResult?.({
      text: paragraphs(this.#lastOutput, `[Mino] The task is done.${ending}`),
      done: true,
    });
  }

  async call(tool: string, input: unknown = {}): Promise<Reply> {
    const json = asText(input);
    if (tool === "read_result") {
      const { data } = cursor.safeParse(parseJson(json));
      if (!data) throw usageError('The input of read_result is {"call": N, "page": N}, as a result gave it.');
      return this.#read(data);
    }
    if (this.hasEnded) throw usageError(`The task ${this.id} has ended. Ask review_next what is left.`);
    const result =
      tool === "read_task" ? () => ({ text: this.#description, done: false }) : this.#runner(tool, json);
    // A host may send several calls at once, and they take turns.
    const call = this.#results.push(Promise.resolve(this.#results.at(-1)).then(result));
    const page = tool === "read_task" ? cursor.pick({ page: true }).safeParse(parseJson(json)).data?.page : 1;
    return this.#read({ call, page: page ?? 1 });
  }

  #runner(name: string, json: string): () => CallResult | Promise<CallResult> {
    let response: ModelResponse = { text: "", calls: [{ id: "", name, arguments: json }] };
    if (name === SUBMIT && this.#answersInText) {
      const { data } = textAnswer.safeParse(parseJson(json));
      if (!data) throw usageError(`In this task, the input of ${SUBMIT} is {"text": "your report"}.`);
      response = { text: data.text, calls: [] };
    }
    return () => {
      if (this.hasEnded)
        return { text: "[Mino] The task was done already, so this did not run.", done: true };
      this.#lastOutput = "";
      this.#giveResponse?.(response);
      return new Promise((resolve) => {
        this.#giveResult = resolve;
      });
    };
  }

  async #read({ call, page }: z.infer<typeof cursor>): Promise<Reply> {
    const pending = this.#results[call - 1];
    if (!pending) throw usageError(`This task has had no call ${call}. The last is ${this.#results.length}.`);
    const howToRead = (page: number) =>
      directions("task_call", { task: this.id, tool: "read_result", input: { call, page } });
    const result = await ifReadyInTime(pending);
    const text = result
      ? pageOf(result.text, page, howToRead)
      : `[Mino] Still running, so do not send it again. ${howToRead(page)}`;
    return reply({ text, done: result?.done ?? false }, text);
  }
}
