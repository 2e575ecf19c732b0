/** Serialises each item with a comma before it, so that lists can be joined as bytes. */
export function withLeadingCommas(items: object[]): string {
  return items.map((item) => `,${serialise(item)}`).join("");
}

/** Half a surrogate pair would have this request, and every later one, refused as bad JSON. */
export function serialise(value: object): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, each) => (typeof each === "string" ? each.toWellFormed() : each));
}
