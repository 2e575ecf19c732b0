import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { git, project, repository } from "../support/project.js";
import { call, deferred } from "../support/session.js";
import {
  chat,
  HOSTILE,
  hasSandbox,
  hasTmux,
  homeFile,
  lastText,
  SPELLED,
  save,
  scripted,
  textOf,
  write,
} from "./support.js";

const isParent = ({ tools }) => tools.includes("spawn_agent");
const hasResult = ({ messages }) => messages.at(-1).role === "tool";
const questionsIn = (screen) => screen.match(/Approve this operation/g)?.length ?? 0;

describe.runIf(hasTmux)("in a terminal", () => {
  test("a batch of three in manual asks one question at a time, and one is denied", async () => {
    const script = (request) => {
      if (isParent(request))
        return hasResult(request) ? "All done." : call("spawn_agent", { tasks: ["one", "two", "three"] });
      return hasResult(request) ? `Child: ${lastText(request)}` : write(/\w+$/.exec(lastText(request))[0]);
    };
    const terminal = await chat(script);

    terminal.enter("Go.");
    await terminal.question('Task 3: "three"');
    terminal.enter("y");
    for (const number of [2, 3, 4]) {
      const screen = await terminal.waitFor(new RegExp(`(Approve this.*){${number}}\\[y/N\\]$`, "s"));
      expect(questionsIn(screen)).toBe(number);
      const asker = screen.match(/^Subagent: .*/gm).at(-1);
      terminal.enter(asker === 'Subagent: "2/3: two"' ? "n, not that one" : "y");
    }
    const screen = await terminal.prompt("All done.");

    expect(readdirSync(terminal.cwd).sort()).toEqual(["one", "three"]);
    expect(screen.match(/^\[subagent .\/3\] write_file: .*/gm).sort()).toEqual([
      "[subagent 1/3] write_file: completed",
      "[subagent 2/3] write_file: denied",
      "[subagent 3/3] write_file: completed",
    ]);
    // Once, in the batch's result: a subagent's text is not streamed.
    expect(screen.match(/Child: .*approve.*/g)).toEqual([
      "Child: The user did not approve this call. not that one",
    ]);
    expect(screen).not.toContain("Working");
  });

  test("a write shows a coloured diff with no raw control character; Ctrl+C withdraws it, and Enter denies it", async () => {
    const terminal = await chat([write("a", `${HOSTILE}\n`), write("b"), "Denied."]);

    terminal.enter("Go.");
    await terminal.question("write_file");
    const coloured = terminal.capture("-e");
    terminal.type("y");
    terminal.press("C-c");
    await terminal.prompt("Cancelled.");
    terminal.enter("Hi.");
    await terminal.question('Path: "b"');
    terminal.enter("");
    await terminal.prompt("Denied.");

    expect(coloured).toContain(`\x1b[32m+${SPELLED}`);
    expect([readdirSync(terminal.cwd), lastText(terminal.requests[1])]).toEqual([[], "Hi."]);
  });

  test("a approves one tool until the session ends, and its calls are still shown", async () => {
    const edit = call("edit_file", { path: "a", old_string: "hi", new_string: "ho" });
    const terminal = await chat([write("a"), write("b"), edit, "Done.", write("c")]);

    terminal.enter("Go.");
    await terminal.question("write_file");
    terminal.enter("a");
    await terminal.question("[Tool: edit_file]");
    terminal.enter("n");
    const screen = await terminal.prompt("Done.");
    terminal.enter("/new");
    await terminal.prompt("Started a new session.");
    terminal.enter("Go.");
    await terminal.question('Path: "c"');

    expect([questionsIn(screen), screen.includes('Path: "b"')]).toEqual([2, true]);
    expect(readdirSync(terminal.cwd).sort()).toEqual(["a", "b"]);
  });

  test.runIf(hasSandbox)("a neither covers nor is offered for a command outside the sandbox", async () => {
    const touch = (name, sandbox) => call("bash", { command: `touch ${name}`, sandbox });
    const terminal = await chat([touch("a"), touch("b"), touch("c", false), "Done."]);

    terminal.enter("Go.");
    await terminal.question("always allow bash");
    terminal.enter("a");
    const screen = await terminal.question('Sandbox: "off');
    terminal.enter("a");
    await terminal.prompt("Done.");

    expect(screen).toContain('[Tool: bash]\n$ touch b\nSandbox: "on"\n');
    expect(screen.slice(screen.indexOf("touch c"))).not.toContain("always allow");
    expect(readdirSync(terminal.cwd).sort()).toEqual(["a", "b"]);
  });

  test.runIf(hasSandbox)(
    "a for another command does not cover git that writes, and p remembers that",
    async () => {
      const cwd = repository();
      for (const key of ["user.name", "user.email"]) git(cwd, "config", key, "a");
      const commit = (name) =>
        `git add -A && git commit -m "$(cat <<'EOF'\n${name}\n\nIt's "done"; ok\nEOF\n)"`;
      const commands = ["touch a", commit("A"), "touch b", commit("B"), "git reset --hard HEAD~"];
      const terminal = await chat([...commands.map((command) => call("bash", { command })), "Done."], {
        cwd,
      });

      terminal.enter("Go.");
      for (const [question, answer] of [
        ["always allow bash", "a"],
        ["p: always allow `git add *`, `git commit *` in", "p"],
        ["p: always allow `git reset --hard HEAD~` in", "n"],
      ]) {
        await terminal.question(question);
        terminal.enter(answer);
      }
      await terminal.prompt("Done.");

      expect(git(cwd, "log", "--format=%s")).toBe("B\nA\nStart");
    },
  );

  test.runIf(hasSandbox)(
    "p keeps a pattern or a folder for the project, and covers nothing else",
    async () => {
      const cwd = project({ "src/x": "", "src2/x": "" });
      const bash = (command, sandbox) => call("bash", { command, sandbox });
      const refused = [
        bash("ls; touch c"),
        bash("ls | wc"),
        bash("ls", false),
        bash("rm *"),
        write("src2/c"),
      ];
      save("permissions.json", { "/another": { folders: ["."] } });
      const terminal = await chat(
        [bash("ls -a 2>&1"), write("src/a"), bash("ls src"), write("src/b"), ...refused, "Done."],
        { cwd },
      );

      terminal.enter("Go.");
      for (const [question, answer] of [
        ["p: always allow `ls *` in this project", "p"],
        ["p: always allow edits under src/ in this project", "p"],
        ['$ ls; touch c\nSandbox: "on"\nThe folder, environment and limits are as before.', "n"],
        ["p: always allow `wc *` in this project", "n"],
        ['Sandbox: "off', "p"],
        ["$ rm *", "p"],
        ['Path: "src2/c"', "n"],
      ]) {
        await terminal.question(question);
        terminal.enter(answer);
      }

      expect((await terminal.prompt("Done.")).match(/(?<=Tool result: )\w+/g)).toEqual([
        ...Array(4).fill("completed"),
        ...Array(5).fill("denied"),
      ]);
      expect(terminal.capture()).toContain("Always allowed: `ls *`.");
      expect(JSON.parse(textOf(homeFile("permissions.json")))[cwd]).toEqual({
        commands: ["ls *"],
        folders: ["src"],
      });
    },
  );

  test.runIf(hasSandbox)(
    "a saved star covers no option or target that the person could not foresee",
    async () => {
      const cwd = project({ "thesis.md": "Mine.\n" });
      save("permissions.json", { [cwd]: { commands: ["git diff *", "node --test *", "make test *"] } });
      const unforeseen = [
        "git diff --output=thesis.md",
        "node --test --test-reporter-destination=thesis.md",
        "make test clean",
      ];
      const commands = ["git diff --stat", "node --test --test-name-pattern=a", ...unforeseen];
      const terminal = await chat([...commands.map((command) => call("bash", { command })), "Done."], {
        cwd,
      });

      terminal.enter("Go.");
      for (const command of unforeseen) {
        await terminal.question(`p: always allow \`${command}\``);
        terminal.enter("n");
      }

      expect(questionsIn(await terminal.prompt("Done."))).toBe(3);
      expect(textOf(cwd, "thesis.md")).toBe("Mine.\n");
    },
  );

  test("a question stays open through a command that reads, one that waits, and a yes that goes on", async () => {
    const terminal = await chat([write("a"), write("b"), "Done."]);

    for (const [line, shown] of [
      ["Go.", 'Path: "a"'],
      ["y", 'Path: "b"'],
      ["/diff", "diff --git a/a b/a"],
      ["/output", "No command has run yet.\n\n[Tool: write_file]"],
      ["yes please", "answer y alone"],
      ["/mode", "/mode (waits until this ends)"],
    ]) {
      terminal.enter(line);
      await terminal.question(shown);
    }
    terminal.enter("y");

    expect(await terminal.prompt("Mode: manual")).toMatch(/Done\..*You> \/mode\nMode/s);
    expect(textOf(terminal.cwd, "b")).toBe("hi\n");
  });

  test("a line sent or begun before a question is not its answer", async () => {
    const first = deferred();
    const terminal = await chat(({ messages }) => (messages.length === 1 ? first.promise : "Done."));

    terminal.enter("Go.");
    await expect.poll(() => terminal.requests).toHaveLength(1);
    terminal.enter("y");
    terminal.type("ye");
    await terminal.waitFor(/You> ye$/);
    first.resolve(write("a"));
    await terminal.waitFor(/A question is waiting.*\n─.*\nYou> ye$/);
    terminal.enter("s");
    await terminal.question("write_file");
    terminal.enter("n");
    await terminal.prompt("Done.");

    expect(readdirSync(terminal.cwd)).toEqual([]);
    expect(terminal.requests[1].messages.slice(-2)).toMatchObject([
      { role: "user", text: expect.stringMatching(/y$/) },
      { role: "user", text: expect.stringMatching(/yes$/) },
    ]);
  });

  test("a background task's question waits for the line being typed, and holds back later output", async () => {
    const child = deferred();
    const steps = [call("spawn_agent", { tasks: ["Write."], background: true }), "Started.", "Meanwhile."];
    const script = (request) =>
      isParent(request) ? steps.shift() : hasResult(request) ? "Ok." : child.promise;
    const terminal = await chat(script);
    terminal.enter("Go.");
    await terminal.question("in the background");
    terminal.enter("y");
    await terminal.prompt("Assistant> Started.");

    terminal.type("y");
    await terminal.waitFor(/You> y$/);
    child.resolve(write("a"));
    await terminal.waitFor("A question is waiting");
    terminal.enter("");
    await expect.poll(() => steps).toEqual([]);
    await terminal.question('Subagent: "1/1: Write."');
    expect(readdirSync(terminal.cwd)).toEqual([]);
    terminal.enter("y");
    await terminal.waitFor("Meanwhile.");
    const screen = await terminal.prompt("[subagent 1/1] completed");

    expect(screen).toMatch(/Write\."\n.*\[y\/N\] y\n.*Assistant> Meanwhile\./s);
    expect(readdirSync(terminal.cwd)).toEqual(["a"]);
  });
});

test("/permissions lists and removes rules, from a file as people save it", async () => {
  const cwd = project();
  const rules = {
    [`${cwd}/`]: { Commands: ["npm test *"], folders: ["./src/"] },
    "/another": { folders: ["a"] },
  };
  save("permissions.json", `\ufeff${JSON.stringify(rules, null, 2).replaceAll("\n", "\r\n")}`);

  const { stdout } = await scripted([], [], {
    cwd,
    input: "/permissions\n/permissions remove 3\n/permissions remove 1\n",
  });

  expect(stdout).toMatch(/1 {2}`npm test \*`\n {2}2 {2}edits under src\/\n.*Give a number.*No longer/s);
  expect(JSON.parse(textOf(homeFile("permissions.json")))).toEqual({
    "/another": { commands: [], folders: ["a"] },
    [cwd]: { commands: [], folders: ["src"] },
  });
});

test("a saved pattern with a no-break space is an error, since it would never match", async () => {
  const cwd = project();
  save("permissions.json", { [cwd]: { commands: ["npm\u00a0test"] } });

  const { code, stdout } = await scripted([], [], { cwd, input: "/permissions\n" });

  expect([code, stdout]).toEqual([1, expect.stringContaining("a no-break space")]);
});
