import { expect, test } from "vitest";
import { pullRequest } from "../action/harness.js";
import { branch } from "../review/support.js";
import { mino } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { call } from "../support/session.js";
import { save, scripted } from "./support.js";

const MILLION_IN = { inputTokens: 1_000_000, outputTokens: 0 };

test("flags and settings shape each request, and the saved headers go only to the saved URL", async () => {
  const server = await modelServer(() => "Done.");
  const saved = {
    effort: "High",
    max_output_tokens: "99",
    headers: { "X-Saved": "a" },
    body: { top_p: 1, seed: 1 },
  };
  save("config.json", { ...saved, model: "scripted", base_url: server.url });
  await mino(["run", "--header=X-Typed: b", '--body={"seed":2}', "Go."], { env: { MINO_BASE_URL: "" } });
  const { requests } = await scripted(["Done."], ["run", "--effort=low", "Go."]);

  const [{ body, headers }] = server.requests;
  expect(body).toMatchObject({ reasoning_effort: "high", top_p: 1, seed: 2 });
  expect([body.max_tokens ?? body.max_completion_tokens, headers["x-saved"], headers["x-typed"]]).toEqual([
    99,
    "a",
    "b",
  ]);
  expect([requests[0].body.reasoning_effort, requests[0].headers["x-saved"]]).toEqual(["low", undefined]);
});

test("a claude- name with ANTHROPIC_API_KEY chooses the Messages API, which gets no other key", async () => {
  const server = await modelServer(() => "Done.", { key: "made-up-anthropic" });
  const env = {
    MINO_BASE_URL: "",
    ANTHROPIC_BASE_URL: server.url,
    ANTHROPIC_API_KEY: "made-up-anthropic",
    OPENAI_API_KEY: "made-up-openai",
  };
  const { stdout, stderr } = await mino(["run", "--model=claude-sonnet-5-5", "Go."], { env });
  expect([stdout, server.requests[0].api, server.requests[0].headers.authorization]).toEqual([
    "Done.\n",
    "anthropic",
    undefined,
  ]);
  expect(stderr).toMatch(/ out · \$0\.00\d+\n$/);
});

test("--max-cost stops the work, and is refused for a model with no price, whose cost is unknown", async () => {
  const step = { ...call("list_files"), usage: MILLION_IN };
  expect((await scripted(["Done."], ["run", "Go."])).stderr).toContain("cost unknown");
  expect(await scripted([], ["run", "--max-cost=1", "Go."])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Set price"),
  });
  save("config.json", { price: { input: 2, output: 10, cached_input: "$0.2" }, context_window: 9_000_000 });
  const { code, stderr, requests } = await scripted(() => step, ["run", "--max-cost=$3", "Go."]);
  expect([code, requests.length, stderr]).toEqual([1, 2, expect.stringContaining("--max-cost")]);
});

test("a review asks each role's model, and gives the cost by role", async () => {
  save("config.json", { agent_models: { explorer: "saved", "*": "saved" }, price: { input: 2, output: 10 } });
  const script = ({ model }) =>
    model === "small" ? "Nothing." : { ...call("submit_result", { findings: [] }), usage: MILLION_IN };
  const flags = ["--explore", "--agent-model=explorer=small", "--agent-model=*er=scripted"];
  const { stdout, requests } = await scripted(script, ["review", "--format=markdown", ...flags], {
    cwd: branch({}, { "a.js": "1\n".repeat(200) }),
  });
  expect(requests.map(({ model }) => model)).toEqual(["small", "scripted"]);
  expect(stdout).toMatch(/explorer: .*cost unknown\n- reviewer: .*\$2\.00/);
});

test("the Action takes the same settings, and keeps a header's key out of its reports", async () => {
  const pr = await pullRequest();
  pr.roles.verifier = () => call("submit_result", { evidence: "made-up-gateway-key", verdict: "confirmed" });
  const request = { effort: "low", headers: "X-Key: Bearer made-up-gateway-key", body: '{"seed": 2}' };
  const { jobSummary } = await pr.run({
    ...request,
    agent_models: "verifier=strong",
    price: '{"input": 2, "output": 10}',
  });
  expect(pr.asked("verifier")).toMatchObject([
    {
      model: "strong",
      body: { seed: 2, reasoning_effort: "low" },
      headers: { "x-key": "Bearer made-up-gateway-key" },
    },
  ]);
  expect(jobSummary).toMatch(/redacted.*reviewer: .* out, \$0/s);
  expect((await pr.run({ max_cost: "1" })).log).toContain("needs a price");
});
