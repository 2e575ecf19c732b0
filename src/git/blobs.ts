// Reads many of git's objects with one process, and holds one at a time.
import { type Git, STREAM_LARGE_FILES } from "./run.js";

/** The size of each blob, by id. What is no blob, such as a submodule's commit, is left out. */
export async function blobSizes(git: Git, ids: readonly string[]): Promise<Map<string, number>> {
  // The id of all zeros stands for no file, and git would be slow to find that out.
  const input = ids.filter((id) => /[^0]/.test(id)).join("\n");
  const answer = input && (await git(["cat-file", "--batch-check", "--buffer"], { input })).toString();
  return new Map([...answer.matchAll(/^(\w+) blob (\d+)$/gm)].map(([, id = "", size]) => [id, Number(size)]));
}

export interface BlobRequest {
  id: string;
  /** The rest is passed over. */
  maxBytes: number;
  /** Gets no bytes if there is no such blob. */
  take(bytes: Buffer): void;
}

/** Answers the requests in their order. */
export async function readBlobs(git: Git, requests: readonly BlobRequest[]): Promise<void> {
  if (requests.length === 0) return;
  let [next, header, toKeep, toPass] = [0, "", 0, 0];
  let kept: Buffer[] = [];
  const finish = () => {
    requests[next++]?.take(Buffer.concat(kept));
    kept = [];
  };
  const readHeader = (chunk: Buffer) => {
    const end = chunk.indexOf("\n") + 1 || chunk.length;
    header += chunk.toString("latin1", 0, end);
    if (!header.endsWith("\n")) return end;
    const size = /^\w+ \w+ (\d+)/.exec(header)?.[1];
    header = "";
    if (size === undefined) finish();
    // A line end follows the content.
    else [toKeep, toPass] = [Math.min(Number(size), requests[next]?.maxBytes ?? 0), Number(size) + 1];
    return end;
  };
  const readContent = (chunk: Buffer) => {
    const [length, wanted] = [Math.min(toPass, chunk.length), Math.min(toKeep, chunk.length)];
    if (wanted > 0) kept.push(chunk.subarray(0, wanted));
    toKeep -= wanted;
    toPass -= length;
    if (toPass === 0) finish();
    return length;
  };
  await git(["cat-file", "--batch", "--buffer"], {
    input: requests.map(({ id }) => id).join("\n"),
    config: STREAM_LARGE_FILES,
    onOutput(chunk) {
      for (let at = 0; at < chunk.length; ) at += (toPass > 0 ? readContent : readHeader)(chunk.subarray(at));
    },
  });
}
