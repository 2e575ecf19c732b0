// A network namespace that outlasts the programs in it. An idle shell holds it open, and ends when its input does.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { attempt } from "../../../util/paths.js";
import type { Network, Program } from "../backend.js";
import { killGroup, startProcess, unrefProcess } from "../process.js";
import type { HostProxy } from "../proxy/server.js";
import { findSystemProgram } from "./find.js";
import { openPort } from "./open-port.js";
import { withProxy } from "./proxy.js";

interface NetworkNamespace extends Omit<Network, "start"> {
  /** Goes before bubblewrap's command line, which then makes all its other namespaces inside the holder's. */
  enter(): string[];
}

/** Only Mino's own programs run with these options. */
const HOLDER_OPTIONS = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/"];
const HOLDER: Program = { kind: "server", argv: ["/bin/sh", "-c", "echo $$; read _"], env: {} };

/** The proxy's ports are opened here once, for all the programs that will join. */
export async function openNamespace(bwrap: string, proxy?: HostProxy): Promise<NetworkNamespace> {
  const nsenter = findSystemProgram("nsenter");
  if (!nsenter) throw new Error("nsenter is missing. Install it with: sudo apt-get install util-linux");
  const proxied = proxy && withProxy(HOLDER, proxy);
  const { kind, argv, env } = proxied?.program ?? HOLDER;
  const options = { kind, argv: [bwrap, ...HOLDER_OPTIONS, ...argv], cwd: "/", env, channel: Boolean(proxy) };
  const holder = await startProcess(options);
  proxied?.attach(holder);
  const { stdout, stderr } = holder;
  const [line] = stdout
    ? await Promise.race([once(stdout, "data"), once(holder, "exit").then(() => [])])
    : [];
  if (!line) {
    const reason = stderr && (await text(stderr));
    killGroup(holder);
    throw new Error(`the sandbox's network could not be made. ${reason}`.trim());
  }
  const pid = Number(line);
  unrefProcess(holder);
  function enter(): string[] {
    // Its id may by now be another process's.
    if (holder.exitCode !== null || holder.signalCode) throw new Error("The sandbox's network was killed.");
    return [`${nsenter}`, `--target=${pid}`, "--user", "--net", "--preserve-credentials"];
  }
  const proxyPorts = listeningPorts(pid);
  return {
    enter,
    ports: () => listeningPorts(pid).filter((port) => !proxyPorts.includes(port)),
    openPort: (port) => openPort(enter(), port),
    [Symbol.dispose]: () => killGroup(holder),
  };
}

function listeningPorts(pid: number): number[] {
  const tables = ["tcp", "tcp6"].map((name) =>
    attempt(() => readFileSync(`/proc/${pid}/net/${name}`, "utf8")),
  );
  // A row has the local address and port in hexadecimal, then the remote ones, then the state.
  const rows = tables.join("").matchAll(/:(\w{4}) 0+:0000 0A /g);
  return [...new Set([...rows].map(([, port]) => Number(`0x${port}`)))];
}
