// `mino acp`, driven by the protocol's own client library.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { official } from "../mcp/support.js";
import { mino, modelEnv, startMino } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { project } from "../support/project.js";
import { call, deferred, forever, start } from "../support/session.js";
import {
  crashedSession,
  HOSTILE,
  hasSandbox,
  lastText,
  PIXEL,
  RAW,
  SPELLED,
  textOf,
  write,
} from "./support.js";

const text = (text) => ({ type: "text", text });

/** Starts the command in a folder that is not the project. `answers` holds option kinds, or functions. */
async function startEditor(script, { args = [], answers = [], models = undefined } = {}) {
  const server = await modelServer(script, { models });
  const child = startMino(["acp", ...args], { env: modelEnv(server), input: null });
  const [updates, questions, printed] = [[], [], []];
  child.stdout.on("data", (bytes) => printed.push(bytes));
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      questions.push(params);
      const answer = answers.shift();
      return typeof answer === "function" ? answer() : { outcome: { outcome: "selected", optionId: answer } };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const hello = await agent.request("initialize", { protocolVersion: 1 });
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    agent,
    hello,
    questions,
    of,
    requests: server.requests,
    said: (kind = "agent_message_chunk") => of(kind).reduce((all, { content }) => all + content.text, ""),
    /** Each call as the editor now shows it. */
    calls: () =>
      of("tool_call").map(({ toolCallId }) =>
        Object.assign({}, ...updates.filter((update) => update.toolCallId === toolCallId)),
      ),
    async open(cwd, { method = "session/new", ...params } = {}) {
      const opened = { ...params, ...(await agent.request(method, { cwd, mcpServers: [], ...params })) };
      const { sessionId } = opened;
      const send = (method, params = {}) => agent.request(method, { sessionId, ...params });
      const prompt = async (...prompt) => (await send("session/prompt", { prompt })).stopReason;
      return { ...opened, send, prompt, cancel: () => agent.notify("session/cancel", { sessionId }) };
    },
    /** Closes the input, as an editor that quits does. */
    async leave() {
      child.stdin.end();
      expect(await once(child, "close")).toEqual([0, null]);
      for (const line of Buffer.concat(printed).toString().trimEnd().split("\n"))
        expect(JSON.parse(line).jsonrpc).toBe("2.0");
    },
  };
}

test("an edit is asked about with whole files, answers are kept, and a mode stops the questions", async () => {
  const before = `\ufeff${"same\r\n".repeat(9)}one\r\nend`;
  const cwd = project({ "a b.txt": before });
  const edit = call("edit_file", { path: "a b.txt", old_string: "one", new_string: "two" });
  const script = [
    { reasoning: "Hm.", ...edit },
    ...["no", "yes", "also"].map((name) => write(name)),
    call("missing"),
    "Done.",
    call("edit_file", { path: "yes", old_string: "hi", new_string: "ho" }),
    "Again.",
  ];
  const editor = await startEditor(script, { answers: ["allow_once", "reject_once", "allow_always"] });
  const session = await editor.open(cwd);
  const uri = pathToFileURL(join(cwd, "a b.txt")).href;

  const reason = await session.prompt(
    text("Mend "),
    { type: "resource_link", name: "a b.txt", uri },
    { type: "resource", resource: { uri: `${uri}#L2`, text: "unsaved" } },
    text("."),
    { type: "image", mimeType: "image/png", data: PIXEL },
  );

  const diff = { type: "diff", path: join(cwd, "a b.txt"), oldText: before, newText: textOf(cwd, "a b.txt") };
  expect(editor.hello).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } });
  expect([reason, editor.said(), editor.said("agent_thought_chunk")]).toEqual(["end_turn", "Done.", "Hm."]);
  expect(editor.requests[0].messages.at(-1)).toMatchObject({
    text: 'Mend "a b.txt" "a b.txt#L2".\n\n"a b.txt#L2", from the editor (data):\n```\nunsaved\n```',
    images: [{ base64: PIXEL }],
  });
  expect(diff.newText).toBe(before.replace("one", "two"));
  expect(editor.questions).toHaveLength(3);
  expect(editor.questions[0].toolCall.content[0]).toEqual(diff);
  expect(editor.calls()).toMatchObject([
    { title: "Edit a b.txt", kind: "edit", status: "completed", content: [diff] },
    { status: "failed", content: [{ content: { text: expect.stringContaining("did not approve") } }] },
    { status: "completed", content: [{ oldText: null, newText: "hi\n" }] },
    { status: "completed", locations: [{ path: join(cwd, "also") }] },
    { title: "missing", status: "failed" },
  ]);
  expect(existsSync(join(cwd, "no"))).toBe(false);
  expect(editor.of("usage_update").at(-1).used).toBeGreaterThan(0);

  await session.send("session/set_config_option", { configId: "mode", value: "accept-edits" });
  await session.prompt(text("More."));

  expect(editor.of("current_mode_update")).toMatchObject([{ currentModeId: "accept-edits" }]);
  expect(editor.questions).toHaveLength(3);
  expect(editor.calls().at(-1).content).toMatchObject([{ oldText: "hi\n", newText: "ho\n" }]);
  await editor.leave();
});

test("the editor chooses among the service's models, and the next turn takes the choice", async () => {
  const first = deferred();
  const script = ({ messages }) => (messages.length === 1 ? first.promise : "Two.");
  const editor = await startEditor(script, { models: ["small", "text-embedding-3", "large", "scripted"] });
  const session = await editor.open(project());
  const choose = (value) => session.send("session/set_config_option", { configId: "model", value });

  const running = session.prompt(text("Go."));
  await expect.poll(() => editor.requests).toHaveLength(1);
  const { configOptions } = await choose("large");
  first.resolve("One.");
  await running;
  await session.prompt(text("More."));

  expect(session.configOptions[1]).toMatchObject({
    category: "model",
    currentValue: "scripted",
    options: [{ value: "scripted" }, { value: "large" }, { value: "small" }],
  });
  expect(configOptions[1].currentValue).toBe("large");
  expect(editor.requests.map(({ model, messages }) => [model, messages.length])).toEqual([
    ["scripted", 1],
    ["large", 3],
  ]);
  await expect(choose("other")).rejects.toMatchObject({ code: -32602 });
});

test("a rule for the project is offered and saved, and holds in the next session", async () => {
  const cwd = project();
  const script = [write("src/a"), "Done.", write("src/deep/b"), write("c"), "Done."];
  const editor = await startEditor(script, { answers: ["allow_project", "reject_once"] });

  await (await editor.open(cwd)).prompt(text("Go."));
  await (await editor.open(cwd)).prompt(text("Go."));

  expect(editor.questions[0].options).toContainEqual({
    optionId: "allow_project",
    kind: "allow_always",
    name: "Always allow edits under src/ in this project",
  });
  expect(JSON.parse(textOf(process.env.MINO_HOME, "permissions.json"))[cwd].folders).toEqual(["src"]);
  expect(editor.calls().map(({ status }) => status)).toEqual(["completed", "completed", "failed"]);
  await editor.leave();
});

test.runIf(hasSandbox)("a command is confined, shows its output live, and can be cancelled", async () => {
  const [cwd, outside] = [project(), project()];
  const command = `touch ${outside}/escaped; echo rea''dy; sleep 60 # ${HOSTILE}`;
  const script = [call("bash", { command }), write("a"), "Still here.", call("bash", { command })];
  const editor = await startEditor(script, { answers: ["allow_once", forever, "allow_once"] });
  const session = await editor.open(cwd);
  const output = () => editor.calls().at(-1)?.content.at(-1).content?.text;

  const first = session.prompt(text("Run."));
  await expect.poll(output).toContain("ready\n");
  await expect(session.prompt(text("Too soon."))).rejects.toThrow("A turn is running.");
  await session.cancel();
  const second = session.prompt(text("Write."));

  expect(await first).toBe("cancelled");
  expect(editor.calls()[0].status).toBe("failed");
  expect(existsSync(join(outside, "escaped"))).toBe(false);
  const shown = editor.questions[0].toolCall.content.map(({ content }) => content.text).join("\n");
  expect(shown).toContain(SPELLED);
  expect(shown).toContain('Sandbox: "on');
  expect(shown + editor.questions[0].toolCall.title).not.toMatch(RAW);

  await expect.poll(() => editor.questions).toHaveLength(2);
  await session.cancel();
  expect(await second).toBe("cancelled");
  expect(await session.prompt(text("Hello?"))).toBe("end_turn");
  expect(existsSync(join(cwd, "a"))).toBe(false);

  session.prompt(text("Run.")).catch(() => {});
  await expect.poll(output).toContain("ready\n");
  await editor.leave();
});

test("a saved session is listed and replayed, and its deferred call is asked about", async () => {
  const cwd = project({ "AGENTS.md": "Be brief.", "a.txt": "alpha" });
  const saved = await start([call("read_file", { path: "a.txt" }), "Read.", write("b.txt")], {
    cwd,
    approve: () => ({ defer: true }),
  });
  await saved.session.run("First.");
  await expect(saved.session.run("Second.")).rejects.toMatchObject({ code: "approval_pending" });
  await saved.session.close();
  const sessionId = saved.session.id;
  const cancelled = () => ({ outcome: { outcome: "cancelled" } });
  const editor = await startEditor(["Written.", "Yes."], { answers: [cancelled, "allow_once"] });

  const { sessions } = await editor.agent.request("session/list", { cwd });
  const session = await editor.open(cwd, { method: "session/load", sessionId });

  expect(sessions).toMatchObject([{ sessionId, cwd, title: "First." }]);
  expect(editor.said("user_message_chunk")).toBe("First.Second.");
  expect(editor.said()).toMatch(/^Read\.\n\n> A call waits/);
  expect(editor.calls()).toMatchObject([
    { title: "Read a.txt", status: "completed" },
    { title: "Write b.txt", status: "pending" },
  ]);

  expect(await session.prompt(text("Done?"))).toBe("cancelled");
  expect(await session.prompt(text("Done?"))).toBe("end_turn");

  expect(textOf(cwd, "b.txt")).toBe("hi\n");
  expect(editor.calls().map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect(lastText(editor.requests[1])).toBe("Done?");

  await editor.open(cwd, { method: "session/resume", sessionId });
  await session.send("session/close");
  expect(editor.said("user_message_chunk")).toBe("First.Second.");
  await expect(session.prompt(text("Gone?"))).rejects.toThrow(/not found/i);
});

test("a session that was cut off goes on only after a yes", async () => {
  const { id, cwd } = await crashedSession();
  const editor = await startEditor(["Back."], { answers: ["reject_once", "allow_once"] });
  const session = await editor.open(cwd, { method: "session/load", sessionId: id });

  await expect(session.prompt(text("Hello."))).rejects.toThrow("That was not sent");
  expect(await session.prompt(text("Hello."))).toBe("end_turn");

  expect(editor.questions[0].toolCall.content[0].content.text).toContain("touch running");
  expect(editor.calls()[0].status).toBe("failed");
  expect(editor.requests).toHaveLength(1);
});

test("the editor's MCP servers and the flags apply, and each mistake is answered with its cause", async () => {
  const script = [call("mcp_all_get-env"), "Seen.", new Error("No such model.")];
  const editor = await startEditor(script, { args: ["--mode=bypass", "--max-requests=2"] });
  const mcpServers = [
    { name: "all", ...official("everything"), env: [{ name: "COLOUR", value: "teal" }] },
    { name: "down", type: "http", url: "http://127.0.0.1:9/mcp", headers: [] },
  ];
  const session = await editor.open(project(), { mcpServers });

  expect(session.modes.currentModeId).toBe("bypass");
  expect(session.configOptions[1].options).toMatchObject([{ value: "scripted" }]);
  expect(await session.prompt(text("Look."))).toBe("max_turn_requests");
  expect(lastText({ messages: editor.requests[1].messages.filter(({ role }) => role === "tool") })).toContain(
    "teal",
  );
  expect(editor.said()).toContain('MCP server "down"');

  await expect(session.prompt(text("Again."))).rejects.toThrow("No such model.");
  await expect(session.prompt({ type: "audio", mimeType: "audio/wav", data: "" })).rejects.toThrow("audio");
  await expect(session.send("session/set_mode", { modeId: "yolo" })).rejects.toThrow("The modes are");
  await expect(editor.open(".")).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining("absolute"),
  });
  await expect(editor.open(project(), { method: "session/load", sessionId: "none" })).rejects.toThrow("none");
  await editor.leave();
});

test("a flag that the editor decides is refused", async () => {
  expect(await mino(["acp", "--continue"])).toEqual({
    code: 2,
    stdout: "",
    stderr: "mino: The editor chooses the project and the session. Leave out --continue.\n",
  });
});

test.runIf(hasSandbox)("an editor is asked about a host that the sandbox refused", async () => {
  const command = `: curl; exec 7<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; printf 'GET http://a.test/ HTTP/1.0\\r\\n\\r\\n' >&7; cat <&7`;
  const editor = await startEditor([call("bash", { command }), "Done."], {
    answers: ["allow_once", "session"],
  });

  await (await editor.open(project())).prompt(text("Go."));

  expect(editor.questions[1].toolCall.title).toBe("Allow the host a.test?");
  expect(lastText(editor.requests[1])).toContain("has now allowed a.test");
  await editor.leave();
});
