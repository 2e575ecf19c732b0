import { scriptedModel } from "mino-sdk/testing";
import { describe, expect, test } from "vitest";
import { project } from "../support/project.js";
import { APIS, forcedCall, guidedModel, liveModel, open, WINDOW } from "./support.js";

const SMALL = { instructions: "Be brief.", allowedTools: ["read_file", "list_files"] };
const PLAIN = { instructions: "Be brief.", allowedTools: [] };
const OVERSTATED = { contextWindow: 100 * WINDOW };
/** About one token each. */
const words = (count) => " cat".repeat(count);

describe.each(APIS)("%s", (api) => {
  test("text streams in pieces that add up to the answer, and the service counts the tokens", async () => {
    const events = [];
    const response = await liveModel(api).respond({
      sessionId: "live",
      instructions: "Be brief.",
      messages: [{ role: "user", text: "Name three colours in one sentence." }],
      tools: [],
      signal: new AbortController().signal,
      emit: (event) => event.type === "text" && events.push(event.text),
    });
    expect(events.length).toBeGreaterThan(1);
    expect(events.join("")).toBe(response.text);
    expect(response.usage.inputTokens).toBeGreaterThan(10);
    expect(response.usage.outputTokens).toBeGreaterThan(1);
  });

  test("nothing runs from a response that the output limit cuts short", async () => {
    const model = liveModel(api, { outputTokens: 16, body: forcedCall(api) });
    const options = { ...SMALL, allowedTools: ["write_file"], mode: "bypass", limits: { requests: 2 } };
    const { session, eventsOf } = await open(model, options);
    await expect(session.run("Write a long poem to poem.txt.")).rejects.toMatchObject({
      code: "limit_reached",
    });
    expect(eventsOf("tool_result").filter(({ status }) => status !== "not_executed")).toEqual([]);
  });

  test("a session with a tool call in it resumes, on the other API if there is one", async () => {
    const first = await open(guidedModel(api), SMALL);
    await first.session.run("Read colour.txt and name the colour.");
    const earlier = first.session.messages;
    await first.session.close();

    const model = liveModel(APIS.find((other) => other !== api) ?? api);
    const { session } = await open(model, { ...PLAIN, resume: first.session.id });
    const { text } = await session.run("Now say goodbye.");

    expect(earlier.map(({ role }) => role)).toContain("tool");
    expect(session.messages.slice(0, earlier.length)).toEqual(earlier);
    expect(text).not.toBe("");
  });

  test("a history that overflows the real window is shrunk, and the turn goes on", async () => {
    const calls = Array(Math.ceil(WINDOW / 8192)).fill({ tool: "read_file", input: { path: "long.txt" } });
    const cwd = project({ "long.txt": `${words(100)}\n`.repeat(150) });
    const first = await open(scriptedModel([{ calls }, "Read."], OVERSTATED), { ...SMALL, cwd });
    await first.session.run("Read long.txt.");
    await first.session.close();

    const { session, eventsOf } = await open(liveModel(api, OVERSTATED), {
      ...SMALL,
      // Offered a tool, a tiny model may invent another in place of an answer.
      allowedTools: [],
      resume: first.session.id,
    });
    const { text } = await session.run("Say hello.");

    expect(eventsOf("compaction")[0].tokensBefore).toBeGreaterThan(WINDOW);
    expect(text).not.toBe("");
  });

  test("a question that overflows it by itself is context_overflow", async () => {
    const { session } = await open(liveModel(api, OVERSTATED), PLAIN);
    await expect(session.run(words(2 * WINDOW))).rejects.toMatchObject({ code: "context_overflow" });
  });

  test("after an abort in mid-stream, the next turn works", async () => {
    const stop = new AbortController();
    const onEvent = ({ type }) => type === "text" && stop.abort();
    const { session } = await open(liveModel(api), { ...PLAIN, onEvent });
    await expect(session.run("Count to fifty.", { signal: stop.signal })).rejects.toMatchObject({
      code: "cancelled",
    });
    expect((await session.run("Say hello.")).text).not.toBe("");
  });

  test.runIf(process.env.MINO_API_KEY)("a wrong key is model_auth", async () => {
    const { session } = await open(liveModel(api, { apiKey: "made-up-key" }), PLAIN);
    await expect(session.run("Hello.")).rejects.toMatchObject({ code: "model_auth" });
  });

  test("a wrong path is named, and not retried", async () => {
    const baseURL = `${process.env.MINO_BASE_URL}/wrong`;
    const { session, eventsOf } = await open(liveModel(api, { baseURL }), PLAIN);
    await expect(session.run("Hello.")).rejects.toThrow(/\/wrong\/.*Check the base URL/);
    expect(eventsOf("retry")).toEqual([]);
  });
});
