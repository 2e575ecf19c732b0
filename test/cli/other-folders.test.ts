import { expect, test } from "vitest";
import { mino } from "../support/cli.js";
import { project } from "../support/project.js";

const text = "---\ndescription: Finds code.\ntools: [codebase, githubRepo]\n---\n";
const files = { ".github/agents/scout.agent.md": text, ".claude/skills/release/SKILL.md": text };

test.each(["agents", "doctor"])(
  "mino %s names other tools' folders, and the flags for them",
  async (command) => {
    const { stdout } = await mino([command], { cwd: project(files) });
    expect(stdout).toMatch(/--agent-dir\s+\.github\/agents.*--skill-dir\s+\.claude\/skills/s);
  },
);

test("with those flags, mino agents shows the names that map to no tool", async () => {
  const flags = ["--agent-dir", ".github/agents", "--skill-dir", ".claude/skills"];
  const { stdout } = await mino(["agents", ...flags], { cwd: project(files) });

  expect(stdout).toContain(
    "Tools: read_file, search_files, list_files\n  Not mapped to any tool: githubRepo",
  );
  expect(stdout).not.toContain("not loaded");
});
