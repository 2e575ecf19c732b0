import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { after, chunk, connect, deltas, refusal } from "./support.js";

const piece = (index, id, name, input) => ({ index, id, function: { name, arguments: input } });
const pieces = (list, finish = "tool_calls") =>
  deltas(
    list.map((each) => ({ tool_calls: [each] })),
    finish,
  );
const call = (id, input = "{}", name = "read") => ({ id, name, arguments: input });
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const none = undefined;

describe("tool calls", () => {
  test.each([
    [
      "interleaved by index",
      [
        [0, "x", "read", '{"path":'],
        [1, "y", "read", B],
        [0, none, none, '"a"}'],
      ],
      [call("x", A), call("y", B)],
    ],
    [
      "with no index, by id",
      [
        [none, "x", "read", '{"path":'],
        [none, "y", "read", B],
        [none, "x", none, '"a"}'],
      ],
      [call("x", A), call("y", B)],
    ],
    [
      "with no index and no id, as the latest",
      [
        [none, "x", "read", A],
        [none, "y", "read", '{"path":'],
        [null, null, null, '"b"}'],
      ],
      [call("x", A), call("y", B)],
    ],
    [
      "with empty ids",
      [
        [0, "", "read", A],
        [1, "", "read", B],
      ],
      [call("", A), call("", B)],
    ],
    [
      "with one id at two indexes",
      [
        [0, "x", "read", '{"path":'],
        [1, "x", "read", B],
        [0, "x", none, '"a"}'],
      ],
      [call("x", A), call("x", B)],
    ],
    [
      "all at index 0",
      [
        [0, "x", "read", A],
        [0, "y", "read", '{"path":'],
        [0, none, none, '"b"}'],
      ],
      [call("x", A), call("y", B)],
    ],
    [
      "with the id after the name",
      [
        [0, none, "read", ""],
        [0, "x", none, A],
      ],
      [call("x", A)],
    ],
    ["with an object for arguments", [[0, "x", "read", { path: "a" }]], [call("x", A)]],
    [
      "with empty arguments",
      [
        [0, "x", "read", ""],
        [1, "y", "read", null],
      ],
      [call("x"), call("y")],
    ],
    [
      "with a split name",
      [
        [0, "x", "re", ""],
        [0, none, "ad", A],
      ],
      [call("x", A)],
    ],
    [
      "with a repeated name",
      [
        [0, "x", "read", '{"path":'],
        [0, "x", "read", '"a"}'],
      ],
      [call("x", A)],
    ],
    ["with bad JSON, for the agent to answer", [[0, "x", "read", "{path"]], [call("x", "{path")]],
  ])("are read %s", async (_, list, calls) => {
    const { ask } = await connect([pieces(list.map((each) => piece(...each)))]);
    expect((await ask()).calls).toEqual(calls);
  });

  test.each(["stop", null])("count when the finish reason is %s", async (finish) => {
    const { ask } = await connect([pieces([piece(0, "x", "read", A)], finish)]);
    expect(await ask()).toMatchObject({ calls: [call("x", A)], truncated: false });
  });

  test("half a call with no finish reason is asked for again", async () => {
    const { ask, retries } = await connect([pieces([piece(0, "x", "read", '{"pa')], null), "Whole."]);
    expect(await ask()).toMatchObject({ text: "Whole.", calls: [] });
    expect(retries()).toHaveLength(1);
  });

  test("two calls that the stream ran together are asked for again, unstreamed", async () => {
    const apart = { calls: ["a", "b"].map((path) => ({ tool: "read", input: { path } })) };
    const { ask, requests } = await connect([
      pieces([piece(0, "x", "read", A), piece(0, "", "read", B)]),
      apart,
      "Done.",
    ]);
    expect((await ask()).calls.map((each) => each.arguments)).toEqual([A, B]);
    await ask();
    expect(requests.map(({ body }) => body.stream)).toEqual([true, false, true]);
  });

  test.each(["max_tokens", "max_completion_tokens"])(
    "a call that used all of %s is truncated, whatever it is called",
    async (field) => {
      const cut = (completion_tokens) => ({
        events: [
          {
            ...chunk({ tool_calls: [piece(0, "x", "read", A)] }, "tool_calls"),
            usage: { completion_tokens },
          },
        ],
      });
      const { ask } = await connect([cut(16), cut(15)], { body: { [field]: 16 } });
      expect([(await ask()).truncated, (await ask()).truncated]).toEqual([true, false]);
    },
  );

  test.each([
    [
      "Groq",
      refusal(400, { code: "tool_use_failed", message: "bad path", failed_generation: "prompt is too long" }),
    ],
    [
      "llama.cpp",
      { events: [{ error: { code: 500, message: "Failed to parse input at pos 22: bad path" } }] },
    ],
  ])("a call that %s rejects is explained to the model, up to the retry limit", async (_, rejected) => {
    const { failure, requests } = await connect(() => rejected, { maxRetries: 2 });
    expect((await failure()).message).toContain("better at calling tools");
    expect(requests.map(({ messages }) => messages.length)).toEqual([1, 2, 2]);
    expect(requests[2].messages[1].text).toContain("bad path");
  });
});

describe("usage", () => {
  const hello = chunk({ content: "Hi." }, "stop");
  const usage = (completion_tokens, more = {}) => ({ prompt_tokens: 10, completion_tokens, ...more });

  test.each([
    [
      "chunks with no choice or no delta",
      [{ choices: [] }, { choices: [{ index: 0 }] }, hello, { usage: usage(2) }],
      { outputTokens: 2 },
    ],
    [
      "the last of many",
      [
        { ...hello, usage: usage(1) },
        { ...chunk({}), usage: usage(2) },
        { ...chunk({}), usage: null },
      ],
      { outputTokens: 2 },
    ],
    [
      "DeepSeek's cache field",
      [{ ...hello, usage: usage(2, { prompt_cache_hit_tokens: 8 }) }],
      { outputTokens: 2, cachedTokens: 8 },
    ],
  ])("is read from %s", async (_, events, expected) => {
    const { ask } = await connect([{ events }]);
    expect((await ask()).usage).toEqual({ inputTokens: 10, ...expected });
  });

  test("is asked for, with no field that only OpenAI knows, and may still be absent", async () => {
    const { ask, requests } = await connect([{ events: [hello] }]);
    expect((await ask()).usage).toBeUndefined();
    const { messages, tools, ...fields } = requests[0].body;
    expect(fields).toEqual({ model: "test-model", stream: true, stream_options: { include_usage: true } });
  });
});

describe("reasoning", () => {
  const aCall = { tool_calls: [piece(0, "x", "read", A)] };

  async function replayed(list, options = {}) {
    const { ask, requests } = await connect([deltas(list), "Done."], options);
    await ask(after(await ask()));
    const { role, content, ...rest } = requests[1].body.messages[2];
    return rest;
  }

  test.each(["reasoning_content", "reasoning"])("goes back in %s if it came in it", async (field) => {
    const { tool_calls, ...sent } = await replayed([
      { [field]: "One, " },
      { [field]: "two." },
      { ...aCall, [field]: null },
    ]);
    expect(sent).toEqual({ [field]: "One, two." });
  });

  test("details are merged by type and index, with their late signature", async () => {
    const text = (index, fields) => ({ type: "reasoning.text", index, ...fields });
    const sealed = (data) => ({ type: "reasoning.encrypted", index: 0, data });
    const details = [
      text(0, { text: "One, ", signature: null }),
      text(0, { text: "two." }),
      sealed("first"),
      sealed("second"),
      text(1, { text: "Three." }),
      text(0, { text: "", signature: "signed" }),
    ];
    const sent = await replayed([...details.map((detail) => ({ reasoning_details: [detail] })), aCall]);
    expect(sent.reasoning_details).toEqual([
      text(0, { text: "One, two.", signature: "signed" }),
      sealed("first"),
      sealed("second"),
      text(1, { text: "Three." }),
    ]);
  });

  test("a thought signature in its own delta goes back on its call, under the call's new id", async () => {
    const extra_content = { google: { thought_signature: "signed" } };
    const list = [aCall, { tool_calls: [{ extra_content }] }, { tool_calls: [piece(1, "y", "read", B)] }];
    const { tool_calls } = await replayed(list, { model: "gemini-3-pro" });
    expect(tool_calls.map((each) => [each.id, each.extra_content])).toEqual([
      ["own_0", extra_content],
      ["own_1", undefined],
    ]);
  });

  test.each([
    ["google/Gemini-3-pro", "skip_thought_signature_validator"],
    ["llama", undefined],
  ])("an unsigned call goes to %s with the signature %s", async (model, signature) => {
    const { tool_calls } = await replayed([aCall], { model });
    expect(tool_calls[0].extra_content?.google.thought_signature).toBe(signature);
  });

  test.each([
    ["<think>a < b</think>\n\nYes.", "a < b", "Yes."],
    ["\n<think></think> Yes <think>.", "", "Yes <think>."],
    ["Let me see.</think>\nYes.", "Let me see.", "Yes."],
    ["  <thinking> is a word.", "", "  <thinking> is a word."],
    ["<thin", "", "<thin"],
    ["The tag `</think>` ends it.", "", "The tag `</think>` ends it."],
    ["Models write <think>so</think>.", "", "Models write <think>so</think>."],
    ["So it is 4\n</think>\n\n4", "So it is 4\n", "4"],
    ...[
      "Strip all before </think> from the reply.",
      "The closing tag is </think>\nand it ends the block.",
      "Use text.split(/</think>/) here.",
      "It ends with:\n</think>\nNothing follows.",
      "See\n```\nHmm.\n</think>\n```\nabove.",
    ].map((mention) => [mention, "", mention]),
    ["<think>Cut at </thi", "Cut at </thi", ""],
  ])("in the text %j is set apart, wherever the chunks end", async (content, reasoning, text) => {
    const splits = fc.sample(fc.subarray([...content].map((_, position) => position)), {
      seed: 1,
      numRuns: 12,
    });
    for (const cuts of splits) {
      const list = [0, ...cuts].map((start, position) => ({ content: content.slice(start, cuts[position]) }));
      const { ask, events, streamed } = await connect([deltas(list, "length")]);
      expect((await ask()).text).toBe(text);
      events.splice(0, events.findLastIndex(({ type }) => type === "retry") + 1);
      expect([streamed("reasoning"), streamed("text")]).toEqual([reasoning, text]);
    }
  });
});

test("a refusal is the answer's text", async () => {
  const { ask } = await connect([deltas([{ content: null, refusal: "I cannot." }])]);
  expect((await ask()).text).toBe("I cannot.");
});
