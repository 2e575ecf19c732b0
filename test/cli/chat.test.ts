// Chat's editor, turns and commands, in a real terminal.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { listSessions } from "mino-sdk";
import { describe, expect, test } from "vitest";
import { project } from "../support/project.js";
import { call, deferred, forever } from "../support/session.js";
import {
  chat,
  crashedSession,
  HOSTILE,
  hasTmux,
  lastText,
  openChat,
  SPELLED,
  save,
  scripted,
  textOf,
  write,
} from "./support.js";

const counting = () => {
  let count = 0;
  return () => `Answer ${++count}.`;
};
const textsOf = (request) => request.messages.map(({ text }) => text);

describe.runIf(hasTmux)("in a terminal", () => {
  test("a turn shows its calls, a shortened result, a wrapped answer and its cost; Ctrl+C then exits", async () => {
    const cwd = project({ "a.txt": "x\n".repeat(9) });
    const terminal = await chat([call("read_file", { path: "a.txt" }), "seventeen ".repeat(9)], { cwd });

    terminal.enter("Read it.");
    const screen = await terminal.prompt("Assistant>");
    terminal.press("C-c");

    expect(
      screen.slice(screen.indexOf("You>")).replace(/[\d,]+ tokens in, \d+ out · [\d.]+ s/, "COST"),
    ).toBe(`You> Read it.

[Tool: read_file]
path: "a.txt"
[Tool result: completed]
  1  x
  2  x
  3  x
  4  x
  5  x
  … 4 more lines

Assistant> seventeen seventeen seventeen seventeen seventeen seventeen
seventeen seventeen seventeen
COST

You>`);
    const [{ id }] = await listSessions();
    expect(await terminal.waitFor("[exit 0]")).toContain(`mino --resume ${id}`);
  });

  test("an answer shows as it streams, and stays when it is cancelled", async () => {
    const terminal = await chat([
      { events: [{ choices: [{ delta: { content: "So far" } }] }], after: "hang" },
    ]);

    terminal.enter("Go.");
    await terminal.waitFor(/Assistant> So far\n. Working/);
    terminal.press("C-c");

    expect(await terminal.prompt("Cancelled.")).toContain("You> Go.\nAssistant> So far\nCancelled.\n");
  });

  test("Ctrl+C ends a running command, and another turn follows", async () => {
    const script = [
      call("bash", { command: "echo $$ > draft; mv draft pid; exec sleep 100" }),
      "Still here.",
    ];
    const terminal = await chat(script, { args: ["--mode=bypass", "--sandbox=off"] });

    terminal.enter("Wait.");
    await expect.poll(() => existsSync(join(terminal.cwd, "pid"))).toBe(true);
    terminal.press("C-c");
    await terminal.prompt("Cancelled.");
    terminal.enter("Again.");

    expect(await terminal.prompt("Still here.")).toContain("[Tool result: cancelled]");
    expect(() => process.kill(Number(textOf(terminal.cwd, "pid")), 0)).toThrow("ESRCH");
  });

  test("a pasted block is one message, and waits for Enter", async () => {
    const terminal = await chat(counting());

    terminal.type("See: ");
    terminal.paste("if (a) {\n\tb();\n\n/exit\n}");
    await terminal.waitFor(/\.\.\.> }$/);
    terminal.enter(" Why?");
    await terminal.prompt("Answer 1.");

    expect(terminal.requests.map(lastText)).toEqual(["See: if (a) {\n\tb();\n\n/exit\n} Why?"]);
  });

  test("the editor handles wide characters; Ctrl+C clears the line; history skips answers", async () => {
    const terminal = await chat([write("a"), "Answer 1.", "Answer 2."]);

    terminal.type("forget this");
    terminal.press("C-c");
    terminal.type("日本🙂語");
    terminal.press("Left", "BSpace");
    terminal.enter("é");
    await terminal.question("write_file");
    terminal.enter("y");
    await terminal.prompt("Answer 1.");
    terminal.press("Up", "Enter");
    const screen = await terminal.prompt("Answer 2.");

    expect([0, 2].map((index) => lastText(terminal.requests[index]))).toEqual(["日本é語", "日本é語"]);
    expect(screen.match(/^You> .*/gm)).toEqual(["You> 日本é語", "You> 日本é語"]);
  });

  test("a line typed during a turn steers it, and a command waits for its end", async () => {
    const first = deferred();
    const terminal = await chat(({ messages }) => (messages.length === 1 ? first.promise : "In French."));

    terminal.enter("Go.");
    await expect.poll(() => terminal.requests).toHaveLength(1);
    terminal.enter("Use French.");
    terminal.enter("/mode");
    await terminal.waitFor("You> /mode");
    first.resolve("In English.");
    const screen = await terminal.prompt("Mode: manual");

    expect(terminal.requests.map(lastText)).toEqual(["Go.", expect.stringContaining("Use French.")]);
    expect(screen).toMatch(/In French\..*Mode: manual/s);
    expect(screen.match(/tokens in/g)).toHaveLength(1);
  });

  test("a line too long to steer with is refused after the turn, which goes on", async () => {
    save("config.json", { context_window: 4000 });
    const first = deferred();
    const terminal = await chat(() => first.promise);

    terminal.enter("Go.");
    await expect.poll(() => terminal.requests).toHaveLength(1);
    for (const _ of [1, 2]) terminal.paste("word ".repeat(2000));
    terminal.enter("The end.");
    await terminal.waitFor(/end\.\n.*Working/s);
    first.resolve("Done.");

    expect(await terminal.prompt("Shorten it")).toContain("Done.");
    expect(terminal.requests).toHaveLength(1);
  });

  test("a background task is announced above the line being typed, and its result reaches the model", async () => {
    const child = deferred();
    const steps = [call("spawn_agent", { tasks: ["Count."], background: true }), "Started.", "Thanks."];
    const script = ({ tools }) => (tools.includes("spawn_agent") ? steps.shift() : child.promise);
    const terminal = await chat(script, { args: ["--mode=bypass"] });

    terminal.enter("Go.");
    await terminal.prompt("Assistant> Started.");
    terminal.type("half a");
    await terminal.waitFor(/\[subagent 1\/1\] Count\.\nYou> half a$/);
    child.resolve("Forty-two.");
    await terminal.waitFor(/\[subagent 1\/1\] completed.*\n.*next message\.\nYou> half a$/);
    terminal.enter(" line");
    const screen = await terminal.prompt("Thanks.");

    expect(screen.match(/.*half a.*/g)).toEqual(["You> half a line"]);
    expect(textsOf(terminal.requests.at(-1)).slice(-2)).toEqual([
      expect.stringContaining("Forty-two."),
      "half a line",
    ]);
  });

  test.each([
    ["answers", "So far, so good."],
    ["calls a tool", call("list_files", { path: "." })],
  ])("when the model %s at the request limit, chat offers to go on", async (_, last) => {
    const terminal = await chat([call("list_files", { path: "." }), last, "All done."], {
      args: ["--max-requests=2"],
    });

    terminal.enter("Go.");
    await terminal.question("Go on?");
    terminal.enter("y");
    await terminal.prompt("All done.");

    expect(lastText(terminal.requests[2])).toBe("Continue where you stopped.");
  });

  test("a failed turn does not end the chat, and control characters never reach the terminal", async () => {
    const terminal = await chat([new Error("Overheated."), HOSTILE]);

    terminal.enter("One.");
    await terminal.prompt("Overheated.");
    terminal.enter("Two.");
    const screen = await terminal.prompt("Assistant>");
    terminal.press("C-d");

    expect(screen).toContain(`Assistant> ${SPELLED}\n`);
    await terminal.waitFor("[exit 0]");
  });

  test("Ctrl+D during a turn cancels it and leaves", async () => {
    const terminal = await chat(forever);

    terminal.enter("Go.");
    await terminal.waitFor("Working");
    terminal.press("C-d");

    expect(await terminal.waitFor("[exit 0]")).toContain("Cancelled.");
  });

  test("an empty line gives a new prompt, and Tab completes a command", async () => {
    const terminal = await chat([]);

    terminal.enter("");
    await terminal.prompt("You>");
    terminal.type("/us");
    terminal.press("Tab");
    await terminal.waitFor("/usage");
    terminal.enter("");

    expect(await terminal.prompt("0 tokens")).toContain("You>\nYou> /usage\n0 tokens in, 0 out\n");
  });

  test("a terminal that cannot redraw still asks, and gets no escape code", async () => {
    const terminal = await chat([write("a"), "Done."], { env: { TERM: "dumb" } });

    terminal.enter("Go.");
    await terminal.question("write_file");
    terminal.enter("y");
    await terminal.prompt("Done.");

    expect(textOf(terminal.cwd, "a")).toBe("hi\n");
    expect(terminal.capture("-e")).not.toContain("\x1b");
  });

  test("NO_COLOR is honoured", async () => {
    const terminal = await chat([write("a")], { env: { NO_COLOR: "1" } });

    terminal.enter("Go.");
    await terminal.question("+hi");

    expect(terminal.capture("-e")).not.toContain("\x1b");
  });

  test("/fork, /new, /sessions and /resume move between sessions", async () => {
    const terminal = await chat(counting());
    const say = async (line, reply) => {
      terminal.enter(line);
      return terminal.prompt(reply);
    };

    await say("First.", "Answer 1.");
    const [{ id }] = await listSessions();
    await say("/fork", "This is a copy");
    await say("In the copy.", "Answer 2.");
    await say("/new", "Started a new session");
    await say("Afresh.", "Answer 3.");
    await say("/sessions", "(this one) Afresh.");
    await say("/resume zz", 'No session has the id "zz"');
    await say(`/resume ${id.slice(0, 8)}`, "Its last answer: Answer 1.");
    await say("Back.", "Answer 4.");

    expect(terminal.requests.slice(1).map(textsOf)).toEqual([
      ["First.", "Answer 1.", "In the copy."],
      ["Afresh."],
      ["First.", "Answer 1.", "Back."],
    ]);
  });

  test("/clear names the subagent logs, and deletes only after a yes", async () => {
    const script = [
      call("spawn_agent", { tasks: [{ agent: "explorer", task: "Look." }] }),
      "Seen.",
      "Done.",
      "New.",
    ];
    const terminal = await chat(script, { args: ["--mode=bypass"] });
    terminal.enter("Go.");
    await terminal.prompt("Done.");
    const [{ id }] = await listSessions();
    const hasLogs = () => existsSync(join(process.env.MINO_HOME, "sessions", `${id}.agents`));

    terminal.enter("/clear");
    expect(await terminal.question("1 subagent log?")).toMatch(/^ {2}\w{32} {2}explorer$/m);
    terminal.enter("");
    await terminal.prompt("Nothing was deleted.");
    expect(hasLogs()).toBe(true);
    terminal.enter("/clear");
    await terminal.question("Nothing was deleted.");
    terminal.enter("y");
    await terminal.prompt("Cleared.");
    terminal.enter("Afresh.");
    await terminal.prompt("New.");

    expect([hasLogs(), textsOf(terminal.requests[3])]).toEqual([false, ["Afresh."]]);
  });

  test("/mode asks before a looser mode only", async () => {
    const terminal = await chat([write("a"), "Done."]);

    terminal.enter("/mode bypass");
    await terminal.question("Switch to bypass?");
    terminal.enter("n");
    await terminal.prompt("Mode: manual.");
    terminal.enter("/mode accept-edits");
    await terminal.question("Switch to accept-edits?");
    terminal.enter("y");
    await terminal.prompt("Mode: accept-edits.");
    terminal.enter("Go.");
    await terminal.prompt("Done.");
    terminal.enter("/mode manual");
    await terminal.prompt("/mode manual\nMode: manual.");

    expect(textOf(terminal.cwd, "a")).toBe("hi\n");
  });

  test("what a crash left unknown is shown, and acknowledged before the first prompt", async () => {
    const { cwd } = await crashedSession();

    const declining = await openChat([], { cwd, args: ["--continue"] });
    const screen = await declining.question("results are unknown");
    declining.enter("n");
    await declining.waitFor("[exit 1]");
    const accepting = await openChat(["Going on."], { cwd, args: ["--continue"] });
    await accepting.question("results are unknown");
    accepting.enter("y");
    await accepting.prompt("type /help");
    accepting.enter("Go on.");
    await accepting.prompt("Going on.");

    expect(screen).toContain("touch running");
    expect(screen).not.toContain("You>");
    expect(existsSync(join(cwd, "running"))).toBe(false);
  });
});

describe("with piped input", () => {
  test("each line is a turn, and nothing is approved", async () => {
    const cwd = project();
    const input = "Write.\r\ny\r\n/mode bypass\r\ny\r\n";

    const { code, stdout, requests } = await scripted([write("a"), "No.", "Why?", write("a"), "No."], [], {
      cwd,
      input,
    });

    expect([code, existsSync(join(cwd, "a"))]).toEqual([0, false]);
    expect([0, 2, 3].map((index) => lastText(requests[index]))).toEqual(["Write.", "y", "y"]);
    expect(stdout.match(/\[y\/N\] no/g)).toHaveLength(3);
    expect(stdout).not.toContain("\x1b");
  });

  test("/help, /agents, /usage, /compact and /exit", async () => {
    const usage = { inputTokens: 1000, outputTokens: 5 };
    const input = "/help\n/agents\nOne.\nTwo.\n/usage\n/compact\n/exit\nNever sent.\n";

    const { code, stdout, requests } = await scripted(() => ({ text: "Hi.", usage }), [], { input });

    expect(code).toBe(0);
    expect(stdout.match(/^\/\w+/gm).join(" ")).toBe(
      "/new /sessions /resume /fork /clear /compact /mode /agents /usage /help /exit",
    );
    expect(stdout).toMatch(
      /explorer {2}built in.*\/usage\n2,000 tokens in, 10 out\n.*Compacted the conversation/s,
    );
    expect(JSON.stringify(requests)).not.toContain("Never sent.");
  });

  test("a line that fails gives exit code 1, and the rest still run", async () => {
    const { code, stdout } = await scripted(["A path."], [], {
      input: "/nope\n/mode yolo\n/src/a.js is what?\n",
    });

    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/no command \/nope.*no mode "yolo".*A path\./s),
    ]);
  });
});
