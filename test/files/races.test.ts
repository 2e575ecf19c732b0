// Another process acts at the worst moment: just before Mino makes a folder.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { project } from "../support/project.js";
import { ended, textOf, write } from "./support.js";

// Only the source can be given a mock.
vi.mock("mino-sdk", () => import("../../src/sdk/index.js"));
vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, mkdirSync: vi.fn(fs.mkdirSync) };
});

function writeAfter(cwd, disturb) {
  const guard = () =>
    void mkdirSync.mockImplementationOnce((...args) => {
      disturb();
      // A recursive mkdir under a removed folder would spin, and hang this test with it.
      expect(args[1]?.recursive).toBeFalsy();
      return mkdirSync(...args);
    });
  return write(cwd, { path: "a/b/c.txt", content: "new", mode: "create" }, { guard });
}

test("a write ends, and says why, when its open parent folder is deleted", async () => {
  const cwd = project({ "a/old": "" });
  const result = await writeAfter(cwd, () => rmSync(join(cwd, "a"), { recursive: true }));
  expect(result).toMatchObject(ended("failed", '"a/b/c.txt" could not be written: ENOENT'));
  expect(existsSync(join(cwd, "a"))).toBe(false);
});

test("a write goes on when someone else makes its folder first", async () => {
  const cwd = project({ "a/old": "" });
  expect(await writeAfter(cwd, () => mkdirSync(join(cwd, "a/b")))).toMatchObject({ status: "completed" });
  expect(textOf(cwd, "a/b/c.txt")).toBe("new");
});
