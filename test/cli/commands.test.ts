// agents, init, sessions and doctor.
import { listSessions } from "mino-sdk";
import { builtinAgents } from "mino-sdk/review";
import { expect, test } from "vitest";
import { mino } from "../support/cli.js";
import { project } from "../support/project.js";
import { call, start } from "../support/session.js";
import { HOSTILE, hasSandbox, RAW, roleFile, SPELLED, save, scripted, textOf } from "./support.js";

test("agents lists the project's roles and the built-in ones, with no model", async () => {
  const cwd = project({ ".agents/agents/counter.md": roleFile("tools: read_file") });

  const { code, stdout } = await mino(["agents", "--cwd", cwd]);

  expect(code).toBe(0);
  expect(stdout).toContain("counter  .agents/agents/counter.md\n  Counts things.\n  Tools: read_file\n");
  expect(stdout).toContain("explorer  built in");
});

test("agents names each skipped file with its cause, and exits with 1", async () => {
  const cwd = project({ "roles/good.md": roleFile(), "roles/bad.md": roleFile("tools: [read_file") });

  const plain = await mino(["agents", "--agent-dir=roles"], { cwd });
  const json = await mino(["agents", "--agent-dir=roles", "--json"], { cwd });

  const { agents, skipped } = JSON.parse(json.stdout);
  expect([plain.code, json.code]).toEqual([1, 1]);
  expect(agents).toEqual([{ name: "good", description: "Counts things.", source: "roles/good.md" }]);
  expect(skipped).toEqual([{ path: "roles/bad.md", reason: expect.stringMatching(/line \d/i) }]);
  expect(plain.stdout).toContain(`Skipped roles/bad.md\n  ${skipped[0].reason}`);
});

test("agents prints no control character of a file or its name", async () => {
  const cwd = project({
    ".agents/agents/a.md": `---\ndescription: ${JSON.stringify(HOSTILE)}\n---\nHi.`,
    [`.agents/agents/${HOSTILE}.md`]: roleFile("tools: ["),
  });

  const results = [await mino(["agents"], { cwd }), await mino(["agents", "--json"], { cwd })];

  for (const { stdout } of results) {
    expect(stdout).toContain("\\u001b[2J");
    expect(stdout).not.toMatch(RAW);
  }
});

test("init writes roles that load as the built-in ones, and a workflow", async () => {
  const cwd = project();

  const { code } = await mino(["init", "--cwd", cwd, "--from", "acme/mino"]);

  const { agents, skipped } = JSON.parse((await mino(["agents", "--json"], { cwd })).stdout);
  expect([code, skipped]).toEqual([0, []]);
  expect(agents).toMatchObject(
    builtinAgents.map(({ name, description, tools }) => ({ name, description, tools })),
  );
  expect(textOf(cwd, ".agents/agents/explorer.md")).toContain(builtinAgents[0].prompt.trim());
  expect(textOf(cwd, ".github/workflows/mino.yml")).toContain("pull_request");
});

test.runIf(process.platform === "linux")("init fails where no folder can be made", async () => {
  const { code, stderr } = await mino(["init", "--cwd", "/proc"]);

  expect([code, stderr]).toEqual([2, expect.stringContaining("Cannot write /proc/.agents")]);
});

test("init overwrites nothing, and adds no twin of a role", async () => {
  const files = {
    ".agents/agents/Explorer.agent.md": roleFile(),
    ".agents/agents/reviewer.md": roleFile("tools: ["),
    ".agents/Bench.yaml": "test: mine",
    ".github/workflows/mino.yml": "mine",
  };
  const cwd = project(files);

  const { stdout } = await mino(["init"], { cwd });

  expect(stdout.match(/^Wrote.*/gm)).toEqual(["Wrote .agents/agents/verifier.md"]);
  for (const [name, content] of Object.entries(files)) expect(textOf(cwd, name)).toBe(content);
});

test("sessions lists them by project, newest first, without the empty ones", async () => {
  const none = await mino(["sessions"]);
  const [first, second] = [project(), project()];
  await scripted(["Hi."], ["run", "Older."], { cwd: first });
  await scripted(["Hi."], ["run", "--agent=explorer", "Newer."], { cwd: second });
  const [newer, older] = await listSessions();
  await scripted([], []);

  const all = await mino(["sessions"]);
  const one = await mino(["sessions", "--cwd", first]);

  expect(none).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("No saved sessions") });
  expect(all.stdout).toMatch(
    new RegExp(`^${second}\n${newer.id} .* \\[explorer\\]\n\n${first}\n${older.id} .* Older.\n$`),
  );
  expect(one.stdout).toMatch(new RegExp(`^${first}\n${older.id} .*\n$`));
});

test("a transcript shows each subagent where it ran, and no raw control character", async () => {
  const script = [call("spawn_agent", { tasks: [{ agent: "explorer", task: "Look." }] }), HOSTILE, "Done."];
  await scripted(script, ["run", "--allow=spawn_agent", "Go."]);
  const [{ id }] = await listSessions();

  const { stdout } = await mino(["sessions", id.slice(0, 4).toUpperCase()]);

  expect(stdout).toMatch(
    /You> Go\..*\[Tool: spawn_agent\].*\[subagent explorer\].*│ Task> .*\[Tool result: completed\].*Assistant> Done\.\n$/s,
  );
  expect(stdout).toContain(`│ Assistant> ${SPELLED}\n`);
  expect(stdout).not.toMatch(RAW);
});

test("a transcript does not put Mino's words in the user's mouth", async () => {
  await scripted(["Hi."], ["run", "[Mino] is a tag?"], { cwd: project({ "AGENTS.md": "Use tabs." }) });
  const [{ id }] = await listSessions();

  const { stdout } = await mino(["sessions", id]);

  expect(stdout).toMatch(/^Mino> .*Use tabs\..*\nYou> \[Mino\] is a tag\?\n/s);
});

test("an unknown session fails with the way to list them", async () => {
  const { code, stderr } = await mino(["sessions", "../x"]);

  expect([code, stderr]).toEqual([1, expect.stringContaining("List them with mino sessions")]);
});

const pinging = [call("ping", { word: "mino" }), "done"];

test.runIf(hasSandbox)(
  "doctor makes one real tool call, and neither saves it nor prints the key",
  async () => {
    const { code, stdout, requests } = await scripted(pinging, ["doctor"], { env: { MINO_API_KEY: "hush" } });

    expect(code).toBe(0);
    expect(stdout.match(/^. \w+/gm)).toEqual([
      "✓ Settings",
      "✓ Git",
      "✓ Sandbox",
      "✓ Roles",
      "✓ Model",
      "✓ Bench",
    ]);
    expect(stdout).not.toContain("hush");
    expect(requests[1]).toMatchObject({ tools: ["ping"], messages: [{}, {}, { text: "pong" }] });
    expect(await listSessions()).toEqual([]);
  },
);

test.each([
  ["a model that calls no tool", ["Hello."], {}, /✗ Model .*Choose a model that supports tools/],
  ["a wrong key", [{ status: 401 }], {}, /✗ Model .*MINO_API_KEY or api_key in config.json/],
  ["a missing git", pinging, { env: { PATH: "/nowhere" } }, /✗ Git .*Install it/],
  ["a broken role", pinging, { files: { ".agents/agents/a.md": roleFile("tools: [") } }, /✗ Roles .*a\.md: /],
])("doctor fails on %s, with its fix", async (_, script, { env, files }, line) => {
  const { code, stdout } = await scripted(script, ["doctor"], { env, cwd: project(files) });

  expect([code, stdout]).toEqual([1, expect.stringMatching(line)]);
});

test("doctor goes on after bad settings, but leaves the model alone", async () => {
  save("mcp.json", "{");

  const { code, stdout, requests } = await scripted([], ["doctor"]);

  expect([code, requests]).toEqual([1, []]);
  expect(stdout).toMatch(/✗ Settings .*mcp\.json:1:2.*✓ Git.*- Model/s);
});

test("the id of a session that is gone deletes no other that starts with it", async () => {
  const ids = ["chat-10", "7".repeat(32)];
  for (const id of ids) await (await start([], { id })).session.close();

  const results = await Promise.all(["chat-1", "7"].map((id) => mino(["sessions", "--delete", id])));

  expect(results.map(({ code }) => code)).toEqual([2, 2]);
  expect(await listSessions()).toHaveLength(2);
});
