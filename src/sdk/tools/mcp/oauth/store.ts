import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { hasCode } from "../../../../util/errors.js";
import { parseJson } from "../../../../util/json.js";
import { writePrivateFile } from "../../../../util/private-file.js";

/** The client and the tokens are kept with the issuer that gave them, and are shown to no other. */
const credentials = z.object({
  issuer: z.string(),
  metadata: z
    .looseObject({ token_endpoint: z.string(), revocation_endpoint: z.string().optional() })
    .optional(),
  resource: z.string().optional(),
  scope: z.string().optional(),
  client: z.looseObject({ client_id: z.string(), client_secret: z.string().optional() }),
  tokens: z.object({ access_token: z.string(), refresh_token: z.string().optional() }),
});

export type Credentials = z.infer<typeof credentials>;

/** A login belongs to a URL, not to a name that could be given to another server. The URL may hold a secret. */
export function credentialsPath(home: string, url: string): string {
  return join(home, "mcp-logins", `${createHash("sha256").update(new URL(url).href).digest("hex")}.json`);
}

/** A damaged file counts as no login, since logging in again is what mends it. */
export async function readCredentials(path: string): Promise<Credentials | undefined> {
  const text = await readFile(path, "utf8").catch((error) => {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES")) return "";
    throw error;
  });
  return credentials.safeParse(parseJson(text)).data;
}

export function saveCredentials(path: string, value: unknown): Promise<void> {
  return writePrivateFile(path, JSON.stringify(credentials.parse(value)), "update");
}
