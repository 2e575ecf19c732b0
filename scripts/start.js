// `npm start`: runs mino. With no arguments and no model, it shows a review on a scripted model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createShop } from "./demo/project.js";
import { reviewScript } from "./demo/review.js";
import { serveScript } from "./demo/service.js";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));

const BEFORE = `No model is set up, so here is "mino review" on a small bundled change.
The model is scripted. The roles, the loop, git, the tools and the runs of the proof are real.
`;

const AFTER = `
That model was scripted. To connect a real one:

  export MINO_BASE_URL=https://api.anthropic.com  # or any OpenAI-compatible URL
  export MINO_MODEL=<model name>
  export MINO_API_KEY=<key>                       # a local service needs none

  npm start -- doctor                check the connection
  npm start                          chat
  npm start -- review --cwd <repo>   review a change of your own`;

async function mino(args, options) {
  const child = spawn(process.execPath, [CLI, ...args], { stdio: "inherit", ...options });
  // Ctrl+C reaches the child from the terminal, and this script must outlive it to clean up.
  process.on("SIGINT", () => {}).on("SIGTERM", () => child.kill());
  const [code] = await once(child, "exit");
  process.exitCode = code ?? 1;
}

async function demo() {
  const { checkSandbox } = await import("../dist/index.js");
  const { available, reason } = await checkSandbox();
  const folder = mkdtempSync(join(tmpdir(), "mino-demo-"));
  try {
    const service = await serveScript((request) => reviewScript(request, { sandboxed: available }));
    console.log(BEFORE);
    await mino(["review", "--explore"], {
      cwd: createShop(folder),
      env: { ...process.env, ...service, MINO_HOME: join(folder, "home") },
    });
    if (!available) console.log(`\nThe finding has no proof, since its script needs the sandbox. ${reason}`);
    console.log(AFTER);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const args = process.argv.slice(2);
const config = join(process.env.MINO_HOME || join(homedir(), ".mino"), "config.json");
// npm moves to the package's folder, and keeps the user's in INIT_CWD.
if (args.length > 0 || process.env.MINO_MODEL || existsSync(config))
  await mino(args, { cwd: process.env.INIT_CWD });
else await demo();
