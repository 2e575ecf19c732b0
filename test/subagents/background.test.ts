import { expect, test } from "vitest";
import { call, deferred, forever, resultsOf, start, useTool } from "../support/session.js";

const delegate = call("spawn_agent", { tasks: ["Dig."], background: true });
const options = { background: true, mode: "bypass" };
const mentions = ({ messages }, words) => messages.filter(({ text }) => text.includes(words)).length;

/** The parent follows `steps`, which may be functions, and `child` answers for every subagent. */
function withChild(steps, child) {
  const next = (request) => (steps[0] instanceof Function ? steps.shift()(request) : steps.shift());
  return start((request) => (request.subagent ? child(request) : next(request)), options);
}

const childId = ({ messages }) => /[0-9a-f]{32}/.exec(messages.map(({ text }) => text).join())[0];

test("the parent answers two more questions while a child runs, and gets its result once", async () => {
  const answer = deferred();
  const { session, model, eventsOf } = await withChild(
    [delegate, "Started.", "Two.", "Three.", "Four.", "Five."],
    () => answer.promise,
  );
  for (const question of ["Dig.", "Two?", "Three?"]) await session.run(question);
  expect(eventsOf("subagent_end")).toEqual([]);

  answer.resolve("Gold.");
  await expect.poll(() => eventsOf("subagent_end")).toHaveLength(1);
  await session.run("Four?");
  await session.run("Five?");

  expect(model.requests.slice(-3).map((request) => mentions(request, "Gold."))).toEqual([0, 1, 1]);
});

test("a result that ended before a restart is delivered once after it", async () => {
  const answer = deferred();
  const { session, eventsOf } = await withChild([delegate, "Started."], () => answer.promise);
  await session.run("Dig.");
  answer.resolve("Gold.");
  await expect.poll(() => eventsOf("subagent_end")).toHaveLength(1);
  await session.close();

  for (let restart = 0; restart < 2; restart++) {
    const resumed = await start(["Noted."], { ...options, resume: session.id });
    await resumed.session.run("News?");
    await resumed.session.close();
    expect(mentions(resumed.model.requests[0], "Gold.")).toBe(1);
  }
});

test("wait_agents waits unasked, and the result follows it", async () => {
  const answer = deferred();
  const wait = () => {
    session.mode = "manual";
    setImmediate(answer.resolve, "Gold.");
    return call("wait_agents");
  };
  const { session, model } = await withChild([delegate, wait, "Done."], () => answer.promise);
  await session.run("Dig.");

  expect(model.requests.at(-1).messages.slice(-2)).toMatchObject([
    { role: "tool", status: "completed" },
    {
      role: "user",
      text: expect.stringMatching(/Result of background subagent .*\n\[1\/1\] completed .*\nGold\.$/),
    },
  ]);
});

test("a wait can time out, stop_agents cancels, and a wrong id is refused", async () => {
  const stop = (request) => call("stop_agents", { ids: [childId(request)] });
  const steps = [
    delegate,
    call("wait_agents", { timeout_seconds: 0 }),
    call("stop_agents", { ids: ["x"] }),
    stop,
    "Done.",
  ];
  const { session } = await withChild(steps, forever);
  await session.run("Dig.");

  expect(resultsOf(session).slice(1)).toMatchObject([
    { text: expect.stringContaining("still running") },
    { status: "invalid_arguments" },
    { text: expect.stringContaining("ended") },
  ]);
  expect(mentions(session, "[1/1] cancelled")).toBe(1);
});

test.each(["close", "clear"])("%s cancels a child, which a cancelled turn does not", async (method) => {
  const controller = new AbortController();
  const child = deferred();
  const abort = () => child.promise.then(() => controller.abort() ?? forever());
  const { session, eventsOf } = await withChild(
    [delegate, abort],
    (request) => child.resolve(request) ?? forever(),
  );
  await expect(session.run("Dig.", { signal: controller.signal })).rejects.toMatchObject({
    code: "cancelled",
  });
  const { signal } = await child.promise;
  expect(signal.aborted).toBe(false);

  await session[method]();

  expect(signal.aborted).toBe(true);
  expect(eventsOf("subagent_end")).toMatchObject([{ result: { status: "cancelled" } }]);
});

test("without the option, nothing runs in the background", async () => {
  expect((await useTool("spawn_agent", delegate.calls[0].input)).output).toContain(
    'Unknown key "background"',
  );
  expect((await useTool("wait_agents", {})).status).toBe("unknown_tool");
});
