import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mino, modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { project } from "../support/project.js";
import { hasSandbox, hasTmux, lastText, openChat, write } from "./support.js";

test.runIf(hasTmux)(
  "mino run --defer leaves a session that only a person's answer takes further",
  async () => {
    const options = { cwd: project(), env: modelEnv(await modelServer([write("a")])) };

    const { code, stdout, stderr } = await mino(["run", "--defer", "--json", "Go."], options);

    const { sessionId, calls } = JSON.parse(stdout.trimEnd().split("\n").at(-1));
    expect([code, calls]).toMatchObject([3, [{ tool: "write_file", path: "a" }]]);
    expect(stderr).toContain(`mino --resume ${sessionId}`);
    expect((await mino(["--resume", sessionId], { ...options, input: "y\n" })).stdout).toContain(
      "still waits",
    );
    expect(existsSync(join(options.cwd, "a"))).toBe(false);

    const terminal = await openChat(["Written."], { cwd: options.cwd, args: ["--resume", sessionId] });
    await terminal.question("write_file");
    terminal.enter("y");
    await terminal.prompt("Written.");
    expect(existsSync(join(options.cwd, "a"))).toBe(true);
  },
);

test.runIf(hasSandbox)("mino run --until goes on until the command succeeds", async () => {
  const server = await modelServer(["Done.", write("a"), "Really done."]);

  const { code, stdout } = await mino(["run", "--mode", "accept-edits", "--until", "ls a", "Go."], {
    env: modelEnv(server),
  });

  expect([code, stdout]).toEqual([0, "Really done.\n"]);
  expect(lastText(server.requests[1])).toMatch(/exited with 2: ls a.*cannot access/s);
});
