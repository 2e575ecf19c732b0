// These functions check their arguments, and load the MCP library only when called.
import * as z from "zod";
import { callable, checkOptions } from "../../../check.js";
import { minoHome } from "../../../workspace/workspace.js";
import { httpServer } from "../config.js";

const logoutOptions = z.strictObject({ url: httpServer.shape.url, home: z.string().min(1).optional() });

const loginOptions = logoutOptions.extend({
  headers: httpServer.shape.headers,
  open: callable<(url: string) => unknown>(),
  scope: z.string().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** Logs in to an MCP server with OAuth. Sessions with the same home then use the login for that `url`. */
export async function mcpLogin(options: {
  url: string;
  headers?: Record<string, string> | undefined;
  /** Brings the user to the login page, in a browser on this machine. */
  open(url: string): unknown;
  /** Scopes to ask for beyond those that the server names, with spaces between them. */
  scope?: string | undefined;
  home?: string | undefined;
  signal?: AbortSignal | undefined;
}): Promise<void> {
  const { url, headers, home, ...rest } = checkOptions(loginOptions, options, "mcpLogin");
  const { logIn } = await import("./login.js");
  return logIn({ server: { url, headers }, home: minoHome(home), ...rest });
}

/** Forgets the login for an MCP server. Resolves to false if there was none. */
export async function mcpLogout(options: { url: string; home?: string | undefined }): Promise<boolean> {
  const { url, home } = checkOptions(logoutOptions, options, "mcpLogout");
  const { logOut } = await import("./login.js");
  return logOut(url, minoHome(home));
}
