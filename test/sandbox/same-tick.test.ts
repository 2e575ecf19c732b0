import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { project } from "../support/project.js";
import { hasSandbox, outputOf, SECRET } from "./support.js";

// No real file system can be made to keep a folder's time on demand, so this one reports a fixed time.
const disk = vi.hoisted(() => ({ ctimeMs: 0, type: 0 }));
// Only the source can be given a mock.
vi.mock("mino-sdk", () => import("../../src/sdk/index.js"));
vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  const withTime = (stat) => (path, options) => {
    const stats = stat(path, options);
    return stats && Object.assign(stats, { ctimeMs: disk.ctimeMs });
  };
  return {
    ...fs,
    lstatSync: withTime(fs.lstatSync),
    fstatSync: withTime(fs.fstatSync),
    statfsSync: () => disk,
  };
});

const [EXT4, FUSE] = [0xef53, 0x65735546];

test.runIf(hasSandbox).each([
  ["is closed if it came in the same tick as the last scan", EXT4, 900, "closed"],
  ["is closed on a file system whose times are not believed", FUSE, 60_000, "closed"],
  ["would be missed if neither held, which shows that listings are remembered", EXT4, 60_000, SECRET],
])("a secret that leaves its folder's time as it was %s", async (_, type, ageMs, expected) => {
  const cwd = project({ "a/plain": "" });
  vi.setSystemTime(Date.now());
  onTestFinished(() => void vi.useRealTimers());
  Object.assign(disk, { type, ctimeMs: Date.now() - ageMs });
  await outputOf("true", { cwd });
  writeFileSync(join(cwd, "a/.env"), SECRET);
  vi.setSystemTime(Date.now() + 60_000);
  expect(await outputOf("cat a/.env 2>/dev/null || echo closed", { cwd })).toBe(expected);
});
