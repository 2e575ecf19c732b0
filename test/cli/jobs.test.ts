import { describe, expect, test } from "vitest";
import { call } from "../support/session.js";
import { chat, hasSandbox, hasTmux, homeFile, lastText, textOf } from "./support.js";

describe.runIf(hasTmux && hasSandbox)("in a terminal", () => {
  test("a server is shown, opened to the user, and stopped", async () => {
    const command = `node -e 'http.createServer((_, s) => s.end("page")).listen(0, () => console.log("up"))'`;
    const terminal = await chat([
      call("bash", { command, background: true, timeout_seconds: 20 }),
      "Serving.",
    ]);

    terminal.enter("Go.");
    await terminal.question("Background: ");
    terminal.enter("y");
    expect(await terminal.prompt("Serving.")).toContain("1 job (/jobs)");
    terminal.enter("/jobs");
    const [open] = /\/jobs open \d+/.exec(await terminal.prompt("Job 1 runs"));
    terminal.enter(open);
    const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(await terminal.prompt("is open at"));

    expect(await (await fetch(url)).text()).toBe("page");
    terminal.enter("/jobs stop 1");
    expect(await terminal.prompt("Job 1 has ended.")).not.toContain("1 job");
  });

  test("a refused host is offered and saved, and the command runs again unasked, once", async () => {
    // Only the first run asks the proxy, so that the made-up name is never looked up.
    const ask = `exec 7<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; printf 'GET http://a.test/ HTTP/1.0\\r\\n\\r\\n' >&7; cat <&7`;
    const step = call("bash", { command: `: curl; [ -e tried ] && exit; touch tried; ${ask}; exit 7` });
    const terminal = await chat([step, step, step, "Done.", call("bash", { command: "true" })]);

    terminal.enter("Go.");
    await terminal.question("Approve this operation?");
    terminal.enter("y");
    await terminal.question("The sandbox refused a.test");
    terminal.enter("p");
    const screen = await terminal.question("Exit code: 0");
    terminal.enter("n");
    await terminal.prompt("Done.");

    expect(screen).toContain("[Exit code: 7]");
    expect(screen.match(/Approve this operation/g)).toHaveLength(2);
    expect(lastText(terminal.requests[1])).toContain("has now allowed a.test");
    expect(JSON.parse(textOf(homeFile("permissions.json")))[terminal.cwd].hosts).toEqual(["a.test"]);
    terminal.enter("/new");
    await terminal.prompt("Started a new session.");
    terminal.enter("On.");
    expect(await terminal.question("Started a new session.")).toMatch(
      /new session.*reaches\s+only\s+a\.test/s,
    );
  });
});
