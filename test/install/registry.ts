// Verdaccio on loopback. It holds the packages mino-* itself, and reads every other package from npm's configured registry.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { vi } from "vitest";
import { freePort } from "../support/free-port.js";
import { project, writeFiles } from "../support/project.js";

/** `run` runs a command in a folder, with the developer's settings for npm. */
export async function startRegistry(run) {
  const folder = project({ "package.json": "{}" });
  await run(folder, "npm install --ignore-scripts --no-package-lock verdaccio@6.8.0");
  const config = {
    storage: "storage",
    web: { enable: false },
    log: { type: "stdout", level: "error" },
    max_body_size: "50mb",
    auth: { htpasswd: { file: "users" } },
    uplinks: { usual: { url: await run(folder, "npm config get registry") } },
    packages: {
      "mino-*": { access: "$all", publish: "$authenticated" },
      "**": { access: "$all", proxy: "usual" },
    },
  };
  writeFiles(folder, { "config.yaml": JSON.stringify(config) });
  const address = `127.0.0.1:${await freePort()}`;
  const args = [join(folder, "node_modules/.bin/verdaccio"), "--config", "config.yaml", "--listen", address];
  const child = spawn(process.execPath, args, { cwd: folder, stdio: "ignore" });
  const stop = () => void child.kill("SIGKILL");
  process.once("exit", stop);

  const url = `http://${address}/`;
  await vi.waitFor(() => fetch(`${url}-/ping`), { timeout: 120_000, interval: 200 });
  const reply = await fetch(`${url}-/user/org.couchdb.user:owner`, {
    method: "PUT",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: "owner", password: "made-up-password" }),
  });
  return { url, stop, login: { [`npm_config_//${address}/:_authToken`]: (await reply.json()).token } };
}
