import { resolve } from "node:path";
import * as z from "zod";

export type McpServer =
  | {
      url: string;
      headers?: Record<string, string> | undefined;
      disabledTools?: readonly string[] | undefined;
    }
  | {
      command: string;
      args?: readonly string[] | undefined;
      env?: Record<string, string> | undefined;
      cwd?: string | undefined;
      sandbox?: boolean | undefined;
      disabledTools?: readonly string[] | undefined;
    };

export type HttpServer = Extract<McpServer, { url: string }>;

const text = z.string().regex(/^[^\0]*$/, "Cannot hold a NUL character");

export const httpServer = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: "Expected an http or https URL", abort: true })
    .refine(
      (url) => !new URL(url).username && !new URL(url).password,
      "Put credentials in headers, not in the URL",
    ),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
      z.string().regex(/^[\t -~]*$/, "Expected one line of ASCII"),
    )
    .optional(),
  disabledTools: z.array(text).optional(),
});

const stdioServer = z.strictObject({
  command: text.min(1),
  args: z.array(text).optional(),
  env: z.record(text, text).optional(),
  cwd: text.min(1).optional(),
  sandbox: z.boolean().optional(),
  disabledTools: z.array(text).optional(),
});

// A union would report only "Invalid input", so the kind is chosen first.
const server = z.looseObject({}).transform((value, context): McpServer => {
  const result = (value.url === undefined ? stdioServer : httpServer).safeParse(value);
  if (result.success) return result.data;
  for (const { path, message } of result.error.issues) context.addIssue({ code: "custom", path, message });
  return z.NEVER;
});

export const mcpServers: z.ZodType<Record<string, McpServer>> = z.record(z.string().min(1), server);

/** Makes unsandboxed servers start in `folder`. In a checkout, `node server.js` would run the checkout's code. */
export function startingIn(
  folder: string,
  servers: Readonly<Record<string, McpServer>> = {},
): Record<string, McpServer> {
  const placed = Object.entries(servers).map(([name, server]) => {
    const isUnconfined = "command" in server && !server.sandbox;
    return [name, isUnconfined ? { ...server, cwd: resolve(folder, server.cwd ?? ".") } : server];
  });
  return Object.fromEntries(placed);
}
