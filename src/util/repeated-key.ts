/** Where, in valid JSON, a key appears again in its object. `JSON.parse` would drop the first value in silence. */
export function repeatedKey(json: string): number | undefined {
  const open: Set<string>[] = [];
  // With the escapes blanked, a string of any length is matched without backtracking.
  for (const { 0: token, 1: quoted = "", 2: colon, index } of json
    .replace(/\\./g, "__")
    .matchAll(/("[^"]*")(\s*:)?|[{}]/g)) {
    if (token === "{") open.push(new Set());
    if (token === "}") open.pop();
    if (!colon) continue;
    const key: string = JSON.parse(json.slice(index, index + quoted.length));
    if (open.at(-1)?.has(key)) return index;
    open.at(-1)?.add(key);
  }
  return undefined;
}
