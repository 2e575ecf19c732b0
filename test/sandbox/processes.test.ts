import { describe, expect, test } from "vitest";
import { project } from "../support/project.js";
import { call, start, useTool } from "../support/session.js";
import { appears, bash, hasSandbox, processesWith, startHost, uniqueSeconds } from "./support.js";

describe.runIf(hasSandbox).each(["required", "off"])("with the sandbox %s, no child outlives", (sandbox) => {
  /** Children that try to stay. Only the sandbox can hold one that leaves the process group. */
  function family() {
    const marker = uniqueSeconds();
    const starters = ["nohup", "trap '' TERM HUP;", ...(sandbox === "off" ? [] : ["setsid"])];
    const children = starters.map((starter, n) => `(${starter} sh -c 'touch ${n}; exec sleep ${marker}') &`);
    const waits = starters.map((_, n) => `until [ -e ${n} ]; do sleep 0.01; done`);
    const begin = [...children, ...waits, "echo begun; touch begun"].join("\n");
    const allGone = () => expect.poll(() => processesWith(marker)).toEqual([]);
    return { cwd: project(), marker, begin, command: `${begin}; wait`, allGone };
  }

  test("its command, which returns without waiting for it", async () => {
    const { cwd, begin, allGone } = family();
    expect(await bash(begin, { cwd, sandbox })).toMatchObject({
      status: "completed",
      output: "begun\nExit code: 0",
    });
    await allGone();
  });

  test("a timeout", async () => {
    const { cwd, command, allGone } = family();
    const result = await useTool("bash", { command, timeout_seconds: 1.5 }, { cwd, sandbox });
    expect(result).toMatchObject({
      status: "timed_out",
      output: expect.stringMatching(/^begun\nTimed out after 1.5 s/),
    });
    await allGone();
  });

  test("an abort", async () => {
    const { cwd, command, allGone } = family();
    const { session } = await start([call("bash", { command })], { cwd, sandbox, mode: "bypass" });
    const controller = new AbortController();
    const turn = session.run("Go.", { signal: controller.signal });
    await appears(cwd, "begun");
    controller.abort();
    await expect(turn).rejects.toMatchObject({ code: "cancelled" });
    await allGone();
  });

  test("a SIGKILL of Mino", async () => {
    const { cwd, marker, command, allGone } = family();
    const host = startHost({ cwd, sandbox, tool: "bash", input: { command } });
    await appears(cwd, "begun");
    expect(processesWith(marker)).not.toEqual([]);
    host.kill("SIGKILL");
    await allGone();
  });
});
