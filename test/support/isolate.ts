// Runs before every test file: no test sees the developer's home, keys or services.
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach } from "vitest";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "mino-test-")));
const serviceSettings = process.env.LIVE
  ? /^(GITHUB|GH|GITLAB|GITEA|FORGEJO|CI|INPUT|GIT)_/
  : /^(MINO|OPENAI|ANTHROPIC|AWS|GOOGLE|GITHUB|GH|GITLAB|GITEA|FORGEJO|CI|INPUT|GIT)_|_PROXY$/i;
for (const name of Object.keys(process.env)) if (serviceSettings.test(name)) delete process.env[name];
// Nothing listens on the discard port.
process.env.MINO_BASE_URL ??= "http://127.0.0.1:9/v1";
process.env.GITHUB_API_URL = "http://127.0.0.1:9";
process.env.GITHUB_GRAPHQL_URL = "http://127.0.0.1:9/graphql";
process.env.GITHUB_SERVER_URL = "http://127.0.0.1:9";
process.env.REAL_HOME ??= process.env.HOME;
process.env.HOME = join(scratch, "home");
process.env.TMPDIR = join(scratch, "tmp");
mkdirSync(process.env.HOME);
mkdirSync(process.env.TMPDIR);

beforeEach(() => {
  process.env.MINO_HOME = mkdtempSync(join(scratch, "mino-"));
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));
