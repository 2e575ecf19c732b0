import { readSession } from "mino-sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { call, deferred, forever, simpleTool, start } from "../support/session.js";

const textsOf = (session) => session.messages.map(({ text }) => text);

test("a message steered in while the turn is being prepared follows the question", async () => {
  const { session } = await start(["Done."], { memory: true });
  const turn = session.run("Question.");

  expect(session.steer("Correction.")).toBe(true);
  await turn;
  expect(textsOf(session)).toEqual(["Question.", "Correction.", "Done."]);
});

test("a steered message that can never fit is refused, and the turn goes on", async () => {
  const { session } = await start(["Done."], { contextWindow: 16_000 });
  const turn = session.run("Go.");

  expect(() => session.steer("x".repeat(100_000))).toThrow(/The prompt has about 25004 tokens/);
  await turn;
  expect(textsOf(session)).toEqual(["Go.", "Done."]);
});

test("whoever hears done may start the next turn", async () => {
  let third: Promise<unknown> | undefined;
  const { session } = await start(["1", "2", "3"], {
    onEvent(event) {
      if (event.type === "done" && event.result.text === "2") third = session.run("Three.");
    },
  });
  for await (const { type } of session.stream("One.")) if (type === "done") await session.run("Two.");

  expect(await third).toMatchObject({ text: "3" });
});

test("a reader that leaves while it waits for an event cancels the turn", async () => {
  const { session, model } = await start(forever);
  const events = session.stream("Go.")[Symbol.asyncIterator]();
  const waiting = events.next();
  await expect.poll(() => model.requests.length).toBe(1);
  await events.return();

  expect(model.requests[0].signal.aborted).toBe(true);
  expect((await waiting).done).toBe(true);
});

test("nothing starts while the session is being cleared", async () => {
  const { session } = await start(() => "Done.");
  const clearing = session.clear();
  const attempts = [session.spawn(["Go."]), session.run("Go."), session.acknowledge(), session.clear()];
  const codes = await Promise.all(attempts.map((attempt) => attempt.catch((error) => error.code)));
  await clearing;
  await session.spawn(["Go."]);

  expect(codes).toEqual(Array(4).fill("session_busy"));
  expect((await readSession(session.id)).subagents).toHaveLength(1);
});

test("a listener to the abort finds the session closed", async () => {
  const late = deferred();
  const { session, model } = await start(({ signal }) => {
    signal.onabort = () => late.resolve([session.close(), session.clear().catch((error) => error.code)]);
    return forever();
  });
  session.run("Go.").catch(() => {});
  await expect.poll(() => model.requests.length).toBe(1);
  const closing = session.close();
  const [again, code] = await late.promise;

  expect(again).toBe(closing);
  expect(await code).toBe("session_closed");
});

test("compact with a signal that has aborted is cancelled", async () => {
  const { session } = await start(["Done."]);
  await session.run("Go.");

  await expect(session.compact({ signal: AbortSignal.abort() })).rejects.toMatchObject({ code: "cancelled" });
});

test("a turn from a policy is refused, since it could wait for that policy", async () => {
  const codes = [];
  const { session } = await start([call("act"), "Done."], {
    tools: [simpleTool("act", () => "")],
    approve: async () => void (await session.run("Is this safe?").catch((error) => codes.push(error.code))),
  });
  await session.spawn(["Go."]);

  expect(codes).toEqual(["invalid_input"]);
});

test("many batches share one signal without a warning", async () => {
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const { session } = await start(() => "Done.", { persist: false });
  const { signal } = new AbortController();
  await Promise.all(Array.from({ length: 20 }, () => session.spawn(["Go."], { signal })));

  expect(warn).not.toHaveBeenCalled();
});

test("a turn that is refused after close does not disturb the one that is ending", async () => {
  const { session } = await start([], { memory: true });
  const attempts = [session.run("One."), session.close(), session.run("Two.")];

  expect(await Promise.all(attempts.map((attempt) => attempt.catch((error) => error.code)))).toEqual([
    "cancelled",
    undefined,
    "session_closed",
  ]);
});
