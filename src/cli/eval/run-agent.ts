import { cp } from "node:fs/promises";
import { join } from "node:path";
import { type CallRequest, createSession, type SessionEvent, type SessionOptions } from "mino-sdk";
import type { AgentCase } from "./agent-case.js";
import { replay } from "./replay.js";
import { type Outcome, spent } from "./results.js";
import { type Scratch, whyEnded, writeTree } from "./scratch.js";

export type Service = Pick<SessionOptions, "model" | "limits">;

export async function runLive(test: AgentCase, scratch: Scratch, service: Service): Promise<Outcome> {
  // A script's commands are its author's, but nobody has read a model's.
  const guard = ({ tool, sandboxed }: CallRequest) =>
    tool === "bash" && !sandboxed ? "a live eval runs commands only in the sandbox." : undefined;
  return runTurn(test, scratch, { ...service, guard });
}

export async function runReplay(test: AgentCase, scratch: Scratch): Promise<Outcome> {
  const { model, failures } = replay(test.model ?? []);
  // One subagent at a time, so that the script's order holds.
  const outcome = await runTurn(test, scratch, { model, limits: { concurrentSubagents: 1 } });
  return { ...outcome, failures: [...outcome.failures, ...failures()] };
}

async function runTurn(test: AgentCase, scratch: Scratch, options: SessionOptions): Promise<Outcome> {
  const { cwd, home, signal } = scratch;
  const events: SessionEvent[] = [];
  try {
    await furnish(test, scratch);
    await using session = await createSession({
      ...options,
      cwd,
      home,
      instructions: test.instructions,
      mode: test.mode,
      approve: ({ tool }) => test.approve.includes("all") || test.approve.includes(tool.toLowerCase()),
      sandbox: "preferred",
      memory: true,
      onEvent: (event) => events.push(event),
    });
    const { text, requests } = await session.run(test.prompt, { signal });
    const calls = events.filter((event) => event.type === "tool_result").filter((call) => !call.subagent);
    const failures = test.graders.flatMap((grade) => grade({ cwd, text, requests, calls }) ?? []);
    return { failures, text, notices: noticesOf(events), usage: spent(events) };
  } catch (error) {
    const failures = [whyEnded(error, signal)];
    return { failures, notices: noticesOf(events), usage: spent(events) };
  }
}

function noticesOf(events: SessionEvent[]): string[] {
  return events.flatMap((event) => (event.type === "notice" ? [event.message] : []));
}

async function furnish({ workspace, memory }: AgentCase, { cwd, home }: Scratch): Promise<void> {
  if (workspace?.agents)
    await cp(workspace.agents, join(cwd, ".agents/agents"), { recursive: true, dereference: true });
  await writeTree(cwd, workspace?.files ?? []);
  await writeTree(
    join(home, "memory"),
    memory.map(({ details, ...head }) => [
      `${head.name}.md`,
      `---\n${JSON.stringify(head)}\n---\n${details}\n`,
    ]),
  );
}
