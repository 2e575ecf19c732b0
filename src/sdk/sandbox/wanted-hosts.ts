// Tells which host a command lacks, and lets the user allow it.
import { abortable } from "../../util/abort.js";
import type { Unreached } from "./proxy/server.js";
import type { Sandbox } from "./sandbox.js";

/** Answers whether the session's commands may reach `host`, which the sandbox has just refused to `command`. */
export type ApproveHost = (request: {
  host: string;
  command: string;
  signal: AbortSignal;
}) => boolean | Promise<boolean>;

/** These download. uv is left out, since it works from its cache only if it is told that it is offline. */
const DOWNLOADS =
  /\b(curl|wget|git (clone|fetch|pull|push|ls-remote)|(npm|pnpm|yarn|bun|(?<!uv )pip3?|poetry|pipenv|cargo|go|gem|bundle|composer) (i|ci|install|add|get|fetch|download|update|upgrade|view|outdated|mod))(?![\w-])/;

/** What programs say when there is no network. */
const NO_NETWORK =
  /EAI_AGAIN|ENOTFOUND|not resolve host|name resolution|UnknownHostException|network (is unreachable|was disabled)|dial (tcp|udp)/i;

/** A review reads its commands' own errors to judge a proof, so a checkout is left as it is. */
const couldAllowHosts = ({ workspace, settings }: Sandbox) => !workspace.isCheckout && !settings.network;

/**
 * Only a proxy learns which host a program wants, and starting one takes time. So where no host is listed, only a
 * script that seems to download gets one, which refuses everything.
 */
export const wantsProxy = (sandbox: Sandbox, script: string) =>
  couldAllowHosts(sandbox) && (sandbox.failedOffline.has(script) || DOWNLOADS.test(script));

/** For a script that has failed with no proxy. If it lacked the network, it gets a proxy the next time. */
export function offlineNotes(sandbox: Sandbox, script: string, output: string): string[] {
  if (!couldAllowHosts(sandbox) || !NO_NETWORK.test(output)) return [];
  sandbox.failedOffline.add(script);
  return ["The sandbox has no network. Run the same command again to learn which host it needs."];
}

/** Asks about each host that was refused, until one is not allowed. Returns a line for each answer. */
export async function offerHosts(
  sandbox: Sandbox,
  unreached: readonly Unreached[],
  { approveHost, ...request }: { approveHost?: ApproveHost; command: string; signal: AbortSignal },
): Promise<string[]> {
  const lines: string[] = [];
  if (!approveHost) return lines;
  for (const host of new Set(unreached.flatMap(({ entry }) => entry ?? []))) {
    const asking = (async () => approveHost({ ...request, host }))();
    // The command has run, so its result must outlive a question that fails or is cancelled.
    if ((await abortable(asking, request.signal).catch(() => false)) !== true)
      return [...lines, `The user did not allow ${host}.`];
    sandbox.allowHost(host);
    lines.push(`The user has now allowed ${host}. Run the command again if it needed that host.`);
  }
  return lines;
}
