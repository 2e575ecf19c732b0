// Lets the user's own programs reach one port of a private network.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { OpenedPort } from "../backend.js";
import { killGroup, startProcess, unrefProcess } from "../process.js";

/** Runs in the private network. It is handed a socket that listens outside, and passes each connection to the port. */
const RELAY = `
const addresses = [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }];
const lookup = (_name, _options, done) => process.nextTick(done, null, addresses);
process.on("message", (port, listener) => {
  listener.on("connection", (client) => {
    client.allowHalfOpen = true;
    const server = require("node:net").connect({ port, lookup, autoSelectFamily: true, allowHalfOpen: true });
    require("node:stream").pipeline(client, server, client, () => {});
  });
  process.send("ready");
});`;

/** `enter` is the command line that joins the network. */
export async function openPort(enter: string[], port: number): Promise<OpenedPort> {
  const listener = await listen(port).catch(() => listen(0));
  try {
    const argv = [...enter, process.execPath, "--input-type=commonjs", "-e", RELAY];
    const relay = await startProcess({ kind: "server", argv, cwd: "/", env: {}, channel: true });
    relay.send(port, listener);
    const [answer] = await Promise.race([once(relay, "message"), once(relay, "exit")]);
    if (answer !== "ready") {
      killGroup(relay);
      throw new Error(`Port ${port} could not be opened: its relay ended with exit code ${answer}.`);
    }
    unrefProcess(relay);
    relay.channel?.unref?.();
    return { port: (listener.address() as AddressInfo).port, close: () => killGroup(relay) };
  } finally {
    listener.close();
  }
}

async function listen(port: number) {
  // Until the relay has the socket, a connection would stay with Mino for good.
  const listener = createServer((early) => early.destroy());
  await once(listener.listen(port, "127.0.0.1"), "listening");
  return listener;
}
