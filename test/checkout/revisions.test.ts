import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { checkSandbox } from "mino-sdk";
import { expect, test, vi } from "vitest";
import { checkOut } from "../../src/sdk/bench/checkout.js";
import { confineGit } from "../../src/sdk/changes/confined-git.js";
import { openRepository } from "../../src/sdk/changes/repository.js";
import { needs } from "../support/needs.js";
import { git, project, repository, writeFiles } from "../support/project.js";

const sandbox = needs("a sandbox", (await checkSandbox()).available);

test("a commit with a link in place of the project's folder is refused, and nothing is made through it", async () => {
  const [top, outside] = [repository({ "a.txt": "a\n" }), project()];
  symlinkSync(outside, join(top, "apps"));
  git(top, "add", "apps");
  git(top, "commit", "-m", "Link");
  rmSync(join(top, "apps"));
  writeFiles(top, { "apps/web/b.txt": "b\n" });

  const checking = checkOut(
    await openRepository(join(top, "apps/web")),
    { home: project() },
    { commit: "HEAD" },
  );

  await expect(checking).rejects.toThrow("In this commit, apps/web/ is a link");
  expect(readdirSync(outside)).toEqual([]);
});

test.runIf(sandbox)(
  "a confined git gets the user's ignore file, line ends and filter names, and no more",
  async () => {
    const top = repository({ "a.txt": "a\n" });
    writeFiles(top, { "notes.private": "", "b.txt": "" });
    writeFiles(homedir(), {
      "my-ignore": "*.private\n",
      "my-config": `[core]\nexcludesFile = ~/my-ignore\nautocrlf = input\n[filter "a.b"]\nclean = secret\n[user]\nname = Me\n`,
    });
    vi.stubEnv("GIT_CONFIG_GLOBAL", join(homedir(), "my-config"));
    const { signal } = new AbortController();
    await using confinement = await confineGit([top], top, signal);
    const confined = (await openRepository(top, signal, confinement)).git;

    expect(String(await confined(["ls-files", "--others", "--exclude-standard"]))).toBe("b.txt\n");
    const settings = String(await confined(["config", "--list"]));
    expect(settings).toContain("core.autocrlf=input\nfilter.a.b.clean=\n");
    expect(settings).not.toMatch(/secret|=Me$|my-ignore/m);
  },
);
