import { MinoError, openaiModel, readSession } from "mino-sdk";
import { expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { project } from "../support/project.js";
import { call, deferred, simpleTool, start } from "../support/session.js";

const dump = (bytes) => simpleTool("dump", () => "x".repeat(bytes), true);
const isSummary = ({ tools }) => tools.length === 0;
const texts = (messages) => messages.map(({ text }) => text);

/** A model that calls `dump` so many times, behind a strict service with this window. */
async function dumping(times, { window = 16_000, claimed = window, text = "" } = {}) {
  let left = times;
  const script = (request) =>
    isSummary(request) ? "A summary." : left-- > 0 ? { ...call("dump"), text } : "Done.";
  const service = await modelServer(script, { contextWindow: window });
  return { service, model: openaiModel({ model: "small", baseURL: service.url, contextWindow: claimed }) };
}

async function talk(session, turns, bytes = 10) {
  for (let turn = 1; turn <= turns; turn++) await session.run(`Question ${turn}. ${"q".repeat(bytes)}`);
}

test.each(["run", "spawn"])(
  "40 results of 10 KB fit a window of 16,000 tokens, and the question stays: %s",
  async (way) => {
    const { service, model } = await dumping(40);
    const limits = { subagentRequests: 50, subagentToolCalls: 50 };
    const { session, eventsOf } = await start([], { model, tools: [dump(10_000)], limits });

    const result =
      way === "run" ? await session.run("Find it.") : (await session.spawn(["Find it."])).results[0];

    expect(result).toMatchObject({ text: "Done.", toolCalls: 40 });
    expect(service.refusals).toEqual([]);
    const { messages } = service.requests.at(-1);
    expect(messages[0].text).toBe("Find it.");
    expect(messages[2].text).toContain("repeat the call");
    expect(messages.at(-1).text).toHaveLength(10_000);
    for (const { tokensBefore, tokensAfter } of eventsOf("compaction"))
      expect(tokensAfter).toBeLessThan(tokensBefore);
  },
);

test("a turn whose own words fill the window is summarised from within", async () => {
  const { service, model } = await dumping(40, { text: "t".repeat(4000) });
  const { session } = await start([], { model, tools: [dump(10)] });
  await session.run("Find it.");

  expect(service.refusals).toEqual([]);
  expect(texts(session.messages.slice(0, 2))).toEqual(["Find it.", expect.stringContaining("A summary.")]);
});

test("one result larger than the window is cut to fit", async () => {
  const { service, model } = await dumping(1, { window: 8000 });
  const { session } = await start([], { model, tools: [dump(60_000)] });
  await session.run("Find it.");

  expect(service.refusals).toEqual([]);
  expect(service.requests[1].messages.at(-1).text).toMatch(/^x+\n\[truncated \d+ bytes\]\nx+$/);
});

test("a service's overflow shrinks the context, and the request is made again", async () => {
  const { service, model } = await dumping(12, { claimed: 1_000_000 });
  const { session } = await start([], { model, tools: [dump(10_000)] });

  expect((await session.run("Find it.")).text).toBe("Done.");
  expect(service.refusals[0]).toContain("maximum context length");
});

test("a second overflow in a row ends the turn", async () => {
  const { session, model } = await start(() => new MinoError("context_overflow", "Too long."));

  await expect(session.run("Go.")).rejects.toMatchObject({ code: "context_overflow" });
  expect(model.requests).toHaveLength(2);
});

test("past 80% by the service's count, all but the last two turns are summarised, and the log keeps all", async () => {
  const cwd = project({ "AGENTS.md": "Use tabs." });
  const full = { text: "Three.", usage: { inputTokens: 100_000 } };
  const { session, model } = await start(["One.", "Two.", full, "A summary.", "Four."], { cwd });
  await talk(session, 4, 0);

  expect(isSummary(model.requests[3])).toBe(true);
  expect(texts(session.messages)).toEqual([
    expect.stringContaining("Use tabs."),
    expect.stringContaining("A summary."),
    ...["Question 3. ", "Three.", "Question 4. ", "Four."],
  ]);
  expect((await readSession(session.id)).messages).toHaveLength(9);
});

test("a failed summary changes nothing: compact throws, and a turn goes on with a notice", async () => {
  const full = { text: "Three.", usage: { inputTokens: 100_000 } };
  const { session, eventsOf } = await start(["One.", "Two.", full, new Error("Down."), "", "Four."]);
  await talk(session, 3);

  await expect(session.compact()).rejects.toMatchObject({ code: "model_error" });
  await session.run("Four?");

  expect(session.messages).toHaveLength(8);
  expect(eventsOf("notice")[0].message).toContain("could not be summarised");
});

test("compact summarises a short conversation whole, and an empty one not at all", async () => {
  const { session } = await start(["One.", "A summary."]);
  await session.compact();
  await talk(session, 1);
  await session.compact();

  expect(texts(session.messages)).toEqual([expect.stringContaining("A summary.")]);
});

test("a long history resumes on a smaller model, summarised in parts", async () => {
  const { session: long } = await start(() => "Noted.");
  await talk(long, 12, 20_000);
  await long.close();
  const { service, model } = await dumping(0, { window: 6000 });

  const { session } = await start([], { model, resume: long.id });

  expect((await session.run("And now?")).text).toBe("Done.");
  expect(service.refusals).toEqual([]);
  const summarised = service.requests
    .filter(isSummary)
    .map(({ messages }) => messages[0].text)
    .join();
  for (let turn = 1; turn <= 12; turn++) expect(summarised).toContain(`Question ${turn}.`);
});

test("a service that counts far fewer tokens than were sent is suspected of cutting the prompt, once", async () => {
  const { session, eventsOf } = await start(() => ({ text: "Noted.", usage: { inputTokens: 2048 } }));
  await talk(session, 2, 40_000);

  expect(eventsOf("notice")).toMatchObject([{ message: expect.stringContaining("cutting the prompt") }]);
});

test("compact rids a session of a prompt that the service refuses", async () => {
  const { session } = await start(({ messages }) =>
    messages.some((message) => "images" in message) ? new Error("That is not supported.") : "Fine.",
  );
  const images = [{ mediaType: "image/png", base64: "AAAA" }];
  await expect(session.run({ text: "Look.", images })).rejects.toThrow("not supported");
  await expect(session.run("Never mind.")).rejects.toThrow("not supported");
  await session.compact();

  expect((await session.run("Go.")).text).toBe("Fine.");
});

test("background results that together exceed the window are summarised", async () => {
  const steps = [
    call("spawn_agent", { tasks: Array(10).fill("Report."), background: true }),
    call("wait_agents"),
    "Done.",
  ];
  const waiting = deferred();
  const script = ({ subagent, tools, messages }) => {
    if (JSON.stringify(messages).length > 32_000) return new MinoError("context_overflow", "Too long.");
    if (subagent) return waiting.promise.then(() => "x".repeat(4500));
    if (tools.length === 0) return "Ten reports.";
    if (steps.length === 2) waiting.resolve();
    return steps.shift();
  };
  const { session } = await start(script, { contextWindow: 8000, background: true, mode: "bypass" });

  expect((await session.run("Gather them.")).text).toBe("Done.");
  expect(session.messages[0].text).toBe("Gather them.");
});
