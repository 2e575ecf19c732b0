import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readSession } from "mino-sdk";
import { expect, test } from "vitest";
import { project } from "../support/project.js";
import { call, deferred, recordsOf, simpleTool, start, statusesOf } from "../support/session.js";

const texts = (messages) => messages.map(({ text }) => text);
const echo = ({ messages, tools }) => (tools.length > 0 ? `Re: ${messages.at(-1).text}` : "A summary.");

test("a prompt is answered anew in place of its old answer, live, resumed, forked and in the transcript", async () => {
  const { session, model } = await start(["First.", "Poor.", "Better."]);
  const prompt = { text: "Two.", attachment: "a.js is open." };
  await session.run("One.");
  await session.run(prompt);
  expect(session.prompts).toEqual([{ text: "One." }, prompt]);

  await session.rewind();
  await expect(session.continue()).rejects.toMatchObject({ code: "nothing_to_continue" });
  await session.run(prompt);
  await session.close();

  const expected = ["One.", "First.", "Two.\n\na.js is open.", "Better."];
  expect(texts(model.requests[2].messages)).toEqual(expected.slice(0, 3));
  expect(texts((await readSession(session.id)).messages)).toEqual(expected);
  for (const how of ["resume", "fork"])
    expect(texts((await start([], { [how]: session.id })).session.messages)).toEqual(expected);
  expect(recordsOf(session.id).filter(({ v }) => v > 1)).toMatchObject([{ v: 3, kind: "rewind", turns: 1 }]);
});

test("going back past a summary restores what it had replaced", async () => {
  const { session } = await start(echo);
  for (const text of ["a", "b", "c", "d"]) await session.run(text);
  await session.compact();
  await session.run("e");
  const compacted = session.messages.slice(0, -2);

  await session.rewind(4);
  expect(session.messages).toEqual(compacted);
  await session.rewind(1);
  expect(texts(session.messages)).toEqual(["a", "Re: a"]);
  expect(session.prompts).toEqual([{ text: "a" }]);
});

test("the model learns which tools had run, however often the user goes back", async () => {
  const tools = [simpleTool("refund", () => "Paid."), simpleTool("look", () => "Seen.", true)];
  const script = ["Hello.", call("look"), call("refund"), "Done.", "Again."];
  const { session } = await start(script, { tools, mode: "bypass" });
  await session.run("Hi.");
  await session.run("Refund.");
  const note = expect.stringContaining("(refund)");

  await session.rewind();
  await session.run("Refund.");
  await session.rewind();
  expect(texts(session.messages)).toEqual(["Hi.", "Hello.", note]);
  await session.rewind(0);
  expect(texts(session.messages)).toEqual([note]);
});

test("a file that only a removed turn had read is not overwritten", async () => {
  const cwd = project({ "a.txt": "mine" });
  const overwrite = call("write_file", { path: "a.txt", content: "", mode: "overwrite" });
  const script = [call("read_file", { path: "a.txt" }), "Read.", overwrite, "Done."];
  const { session } = await start(script, { cwd, mode: "bypass" });
  await session.run("Read.");

  await session.rewind();
  await session.run("Write.");

  expect([statusesOf(session), readFileSync(join(cwd, "a.txt"), "utf8")]).toEqual([["failed"], "mine"]);
});

test("a wrong index changes nothing, and a right one withdraws the pending call", async () => {
  const tools = [simpleTool("refund", () => "Paid.")];
  const { session } = await start([call("refund")], { tools, approve: () => ({ defer: true }) });
  await expect(session.run("Refund.")).rejects.toMatchObject({ code: "approval_pending" });

  for (const index of [1, -2, 0.5, "0", null])
    await expect(session.rewind(index)).rejects.toMatchObject({ code: "invalid_input" });
  expect(session.pending).toHaveLength(1);
  await session.rewind(0);
  expect([session.pending, session.messages, session.unknownCalls]).toEqual([[], [], []]);
});

test("the result of a background subagent stays, unless a removed turn had started it", async () => {
  const delegate = (task) => call("spawn_agent", { tasks: [task], background: true });
  const [release, wait] = [deferred(), call("wait_agents")];
  const steps = [delegate("gold"), "Started.", delegate("lead"), wait, "Both.", "Anew."];
  const respond = ({ subagent }) => {
    if (subagent) return release.promise.then(() => `Found ${subagent.task}.`);
    if (steps[0] === wait) release.resolve();
    return steps.shift();
  };
  const { session } = await start(respond, { background: true, mode: "bypass" });
  const found = ({ messages }) =>
    texts(messages)
      .join()
      .match(/Found \w+/g);
  await session.run("Dig.");
  await session.run("More.");

  await session.rewind();
  await session.run("More.");
  await session.rewind();

  expect(found(session)).toEqual(["Found gold"]);
  expect(found(await readSession(session.id))).toEqual(["Found gold"]);
  await session.rewind();
  expect(found(session)).toBeNull();
});

test("the model still knows that the files of a turn that stays were taken back", async () => {
  const write = call("write_file", { path: "a.txt", content: "a", mode: "create" });
  const { session } = await start([write, "Written.", "Because."], { checkpoints: true, mode: "bypass" });
  await session.run("Write.");
  await session.run("Why?");
  await session.undo();
  const note = session.messages.at(-1).text;

  await session.rewind();

  expect(texts(session.messages).slice(-2)).toEqual(["Written.", note]);
});
