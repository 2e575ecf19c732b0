// Runs a program in a real terminal, for the chat tests and the picture in the README.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

const PATIENCE_MS = 30_000;

/** The terminal has a tmux server of its own, on a private socket. When the program ends, it shows `[exit N]`. */
export function openTerminal(command, { cwd, env, columns = 80, rows = 40 }) {
  const folder = mkdtempSync(join(tmpdir(), "tmux-"));
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", join(folder, "s"), ...args], {
      cwd,
      env,
      encoding: "utf8",
    });
  const wrapper = ["sh", "-c", '"$@"; echo "[exit $?]"; exec cat', "sh"];
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, ...wrapper, ...command);

  const capture = (...flags) => tmux("capture-pane", "-p", "-S", "-", ...flags).trimEnd();
  return {
    /** Everything shown so far, row by row. The flag `-e` keeps the colours. */
    capture,
    type: (text) => tmux("send-keys", "-l", "--", text),
    press: (...keys) => tmux("send-keys", ...keys),
    enter: (line) => tmux("send-keys", "-l", "--", `${line}\r`),
    paste: (text) => tmux("set-buffer", "--", text, ";", "paste-buffer", "-p"),
    resize: (width, height) => tmux("resize-window", "-x", `${width}`, "-y", `${height}`),
    async waitFor(pattern) {
      const deadline = Date.now() + PATIENCE_MS;
      for (;;) {
        const screen = capture();
        if (typeof pattern === "string" ? screen.includes(pattern) : pattern.test(screen)) return screen;
        if (Date.now() > deadline)
          throw new Error(`The terminal never showed ${pattern}. It shows:\n${screen}`);
        await setTimeout(40);
      }
    },
    close() {
      tmux("kill-server");
      rmSync(folder, { recursive: true });
    },
  };
}
