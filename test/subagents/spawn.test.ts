import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listSessions, spawn } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { git, project, repository, writeFiles } from "../support/project.js";
import { call, deferred, forever, simpleTool, start } from "../support/session.js";

test("spawn returns typed results in task order, and reports each as it ends", async () => {
  const firstMayEnd = deferred();
  const model = scriptedModel(async ({ subagent }) => {
    if (subagent.position === 1) await firstMayEnd.promise;
    return call("submit_result", { length: subagent.task.length });
  });
  const ended = [];

  const batch = await spawn(["a", { agent: "bare", task: "bb" }], {
    cwd: project(),
    model,
    agents: [{ name: "bare", description: "Has no tools.", tools: [] }],
    output: z.object({ length: z.number() }),
    onResult: (_, index) => firstMayEnd.resolve(ended.push(index)),
  });

  expect(batch).toMatchObject({
    status: "completed",
    results: [{ output: { length: 1 } }, { agent: "bare", output: { length: 2 } }],
  });
  expect(ended).toEqual([1, 0]);
});

test("spawn asks nothing, returns whole texts and leaves the conversation alone", async () => {
  const text = "x".repeat(100_000);
  const { session } = await start(() => text);

  const { results } = await session.spawn(Array(20).fill("Talk."));

  expect(results.map((result) => result.text)).toEqual(Array(20).fill(text));
  expect(session.messages).toEqual([]);
  expect(await session.spawn([])).toMatchObject({ status: "completed", results: [] });
});

test("an unknown role is refused before anything starts", async () => {
  const { session, model } = await start([]);

  await expect(session.spawn(["Fine.", { agent: "ghost", task: "Look." }])).rejects.toMatchObject({
    code: "invalid_input",
  });
  expect(model.requests).toEqual([]);
});

test("overlapping batches share one pool, and a free place is filled at once", async () => {
  const waiting = [];
  const { session, model } = await start(() => new Promise((resolve) => waiting.push(resolve)), {
    limits: { concurrentSubagents: 2 },
  });
  const batches = Promise.all([session.spawn(["a", "b", "c"]), session.spawn(["d", "e"])]);

  for (let started = 2; started <= 5; started++) {
    await expect.poll(() => model.requests.length).toBe(started);
    expect(waiting).toHaveLength(2);
    waiting.pop()("Done.");
  }
  waiting.pop()("Done.");

  expect(await batches).toMatchObject([{ status: "completed" }, { status: "completed" }]);
});

test("a batch that waits behind another is cancelled without waiting for it", async () => {
  const { session, model } = await start(forever, { limits: { concurrentSubagents: 1 } });
  const first = session.spawn(["Hang."]);
  const controller = new AbortController();
  const second = session.spawn(["Wait."], { signal: controller.signal });
  await expect.poll(() => model.requests.length).toBe(1);
  controller.abort();

  expect(await second).toMatchObject({
    status: "cancelled",
    results: [{ sessionId: null, error: { code: "cancelled" } }],
  });
  await session.close();
  expect((await first).status).toBe("cancelled");
});

test.each(["guard", "approve", "tool"])(
  "spawn from a subagent's %s is refused, since it could deadlock",
  async (place) => {
    const codes = [];
    const nested = async () =>
      void (await session.spawn(["Inner."]).catch((error) => codes.push(error.code)));
    const { session } = await start([call("act"), "Done."], {
      tools: [simpleTool("act", place === "tool" ? nested : () => "")],
      guard: place === "guard" ? nested : undefined,
      approve: place === "approve" ? nested : () => true,
    });
    await session.spawn(["Outer."]);

    expect(codes).toEqual(["invalid_input"]);
  },
);

test("the session's own tool may spawn", async () => {
  const fanOut = simpleTool("fan_out", async () => (await session.spawn(["Inner."])).status);
  const { session, eventsOf } = await start([call("fan_out"), "Inner done.", "Done."], {
    tools: [fanOut],
    approve: () => true,
  });
  await session.run("Go.");

  expect(eventsOf("tool_result")[0].output).toBe("completed");
});

test("isolated tasks edit the same file in their own checkouts, and return patches", async () => {
  const cwd = repository({ "a.txt": "committed\n" });
  writeFiles(cwd, { "a.txt": "uncommitted\n" });
  const script = ({ messages, subagent }) => {
    if (messages.length === 1)
      return call("edit_file", { path: "a.txt", old_string: "uncommitted", new_string: subagent.task });
    return subagent.task === "two" ? new Error("Down.") : "Done.";
  };
  const { session } = await start(script, { cwd, mode: "accept-edits" });

  const { results } = await session.spawn(["one", "two"].map((task) => ({ task, isolated: true })));

  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("uncommitted\n");
  expect(results[1]).toMatchObject({ status: "failed", patch: expect.stringContaining("+two") });
  const patch = join(project(), "one.patch");
  writeFileSync(patch, results[0].patch);
  git(cwd, "apply", patch);
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("one\n");
});

test("outside a git repository, an isolated task fails and says why", async () => {
  const { session } = await start([]);

  expect((await session.spawn([{ task: "Edit.", isolated: true }])).results).toMatchObject([
    {
      status: "failed",
      sessionId: null,
      error: { code: "git_failed", message: expect.stringContaining("repository") },
    },
  ]);
});

test("an isolated task is sent to its own copy of a skill's files", async () => {
  const cwd = repository({
    ".agents/skills/release/SKILL.md": "---\ndescription: Releases.\n---\nFollow steps.md.\n",
    ".agents/skills/release/steps.md": "Tag it.\n",
  });
  const script = ({ messages }) => {
    if (messages.length === 1) return call("skill_view", { name: "release" });
    const directory = /^Directory: (.*)$/m.exec(messages.at(-1).text)?.[1];
    return directory ? call("read_file", { path: `${directory}/steps.md` }) : messages.at(-1).text;
  };
  const { session } = await start(script, { cwd });

  expect((await session.spawn([{ task: "Release.", isolated: true }])).results[0].text).toContain("Tag it.");
});

test("an unknown role leaves no new session behind, and removes none that has a past", async () => {
  const tasks = [{ agent: "nosuch", task: "Go." }];
  const options = { cwd: project(), model: scriptedModel([]) };
  await expect(spawn(tasks, options)).rejects.toMatchObject({ code: "invalid_input" });
  expect(await listSessions()).toEqual([]);

  const { session } = await start(["Done."]);
  await session.run("Go.");
  await expect(session.spawn(tasks)).rejects.toThrow("nosuch");
  await session.close();
  await expect(spawn(tasks, { ...options, resume: session.id })).rejects.toThrow("nosuch");
  await expect(spawn(tasks, { ...options, fork: session.id })).rejects.toThrow("nosuch");
  expect(await listSessions()).toMatchObject([{ id: session.id }]);
});
