// A step of release.sh: writes the repository's name into the manifests, the examples and the manual.
// Usage: node scripts/name-owner.js SERVER OWNER/NAME
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

const [server, repo] = process.argv.slice(2);
const homepage = `${server}/${repo}`;
const owner = { name: repo.split("/")[0] };
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const edit = (path, change) => writeFileSync(path, change(readFileSync(path, "utf8")));

const FIELDS = {
  // `mino init` takes its default from `repository`, and npm needs it for provenance.
  "package.json": { homepage, repository: { type: "git", url: `git+${homepage}.git` } },
  "plugin/plugin.json": { author: owner, homepage, repository: homepage },
  "plugin/.claude-plugin/plugin.json": { author: owner, homepage, repository: homepage },
  "plugin/.claude-plugin/marketplace.json": { owner },
};
for (const [path, fields] of Object.entries(FIELDS))
  edit(path, (text) => `${JSON.stringify({ ...JSON.parse(text), ...fields }, null, 2)}\n`);

const search = ["grep", "--files-with-matches", "YOUR-ORG", "README.md", "docs", "examples"];
for (const path of execFileSync("git", search, { encoding: "utf8" }).trim().split("\n"))
  edit(path, (text) =>
    text
      .replace(/^.*YOUR-ORG`? is a placeholder.*\n+/gm, "")
      .replaceAll("https://github.com/YOUR-ORG/", `${server}/YOUR-ORG/`)
      .replace(/YOUR-ORG\/mino(@|#|\.git )main/g, `${repo}$1v${version}`),
  );
