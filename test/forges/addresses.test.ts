// These are pure functions, tested as such, so that no test can send anything to the hosts that it names.
import { expect, test } from "vitest";
import { locatePull } from "../../src/forge/address/locate.js";
import { parseRemote } from "../../src/forge/address/remotes.js";
import { tokenFor } from "../../src/forge/address/servers.js";

const TOKENS = { GITHUB_TOKEN: "hub", GITLAB_TOKEN: "lab", GITEA_TOKEN: "tea" };
const OWN = "https://git.example";
const GITEA_JOB = { GITEA_ACTIONS: "true", GITHUB_ACTIONS: "true", GITHUB_SERVER_URL: `${OWN}/` };
const [HUB, LAB, TEA] = ["/a/b/pull/7", "/a/b/-/merge_requests/7", "/a/b/pulls/7"];

test.each([
  [`https://GitHub.com${HUB}`, {}, "hub"],
  [`https://github.com${HUB}`, { GITHUB_TOKEN: "", GH_TOKEN: " gh\r\n" }, "gh"],
  [`https://gitlab.com${LAB}`, {}, "lab"],
  [`http://localhost:3000${TEA}`, {}, "tea"],
  [OWN + HUB, { GH_HOST: "Git.example" }, "hub"],
  [OWN + HUB, { GITHUB_SERVER_URL: OWN }, "hub"],
  [OWN + LAB, { GITLAB_HOST: `${OWN}/` }, "lab"],
  [OWN + LAB, { CI_SERVER_URL: OWN }, "lab"],
  [OWN + TEA, GITEA_JOB, "tea"],
  [`http://git.example:3000${TEA}`, { GITEA_HOST: "http://git.example:3000" }, "tea"],
  [`https://gitlab.example${LAB}`, {}, undefined],
  [`https://github.com${LAB}`, {}, undefined],
  [`http://github.com${HUB}`, {}, undefined],
  [`https://github.com:8443${HUB}`, {}, undefined],
  [`https://github.com.example${HUB}`, {}, undefined],
  [`https://github.com@git.example${HUB}`, {}, undefined],
  [`https://127.0.0.1.example${TEA}`, {}, undefined],
  [OWN + TEA, { GH_HOST: OWN, GITLAB_HOST: OWN, GITHUB_SERVER_URL: OWN }, undefined],
  [OWN + HUB, GITEA_JOB, undefined],
  [`https://github.com${HUB}`, GITEA_JOB, undefined],
])("%s with %j gets the token %s", (url, settings, token) => {
  const env = { ...TOKENS, ...settings };
  expect(tokenFor(locatePull(url, [], env), env)).toBe(token);
});

test.each([
  ["git@github.com:a/b.git", {}, "github https://github.com a/b hub"],
  ["ssh://git@ssh.github.com:443/a/b", {}, "github https://github.com a/b hub"],
  ["https://user:pass@gitlab.com/a/b/c.git/", {}, "gitlab https://gitlab.com a/b/c lab"],
  ["git@gitlab.example:a/b.git", {}, "gitlab https://gitlab.example a/b undefined"],
  ["https://codeberg.org/a/b", {}, "gitea https://codeberg.org a/b undefined"],
  [`${OWN}/lab/a/b.git`, { GITLAB_HOST: "git.example/lab" }, `gitlab ${OWN}/lab a/b lab`],
  ["ssh://git@git.example:2222/a/b.git", { GITEA_HOST: "git.example:3000" }, `gitea ${OWN}:3000 a/b tea`],
])("a number with the remote %s and %j is on %s", (remote, settings, expected) => {
  const env = { ...TOKENS, ...settings };
  const address = locatePull("7", [parseRemote("origin", remote, env)], env);
  expect(`${address.kind} ${address.server} ${address.repo} ${tokenFor(address, env)}`).toBe(expected);
});

test.each([
  ["7", `${OWN}/a/b`, "Cannot tell which forge"],
  ["0", "git@github.com:a/b", "Numbers start at 1"],
  ["7", "git@github.com:a/b%2F..", "name is not one"],
  [`${OWN}/a/b/issues/7`, OWN, "by its number, or a URL"],
  ["", OWN, "by its number, or a URL"],
])("%j with the remote %s is refused", (request, remote, message) => {
  expect(() => locatePull(request, [parseRemote("origin", remote, TOKENS)], TOKENS)).toThrow(message);
});

test("a GitLab pipeline is for its own request, or else for the newest of its branch in this project", () => {
  const job = { CI_SERVER_URL: OWN, CI_PROJECT_PATH: "a/b", CI_OPEN_MERGE_REQUESTS: "up/a/b!9,a/b!7,a/b!5" };
  const locate = (env) => locatePull(undefined, [], { ...job, ...env });

  expect(locate({})).toEqual({ kind: "gitlab", server: OWN, repo: "a/b", number: 7 });
  expect(locate({ CI_MERGE_REQUEST_IID: "5" }).number).toBe(5);
  expect(() => locate({ CI_PROJECT_PATH: "fork/b" })).toThrow("no merge request of this project");
});
