import * as z from "zod";

/** Returns a key without its letter case and separators, so that `baseURL` and `Base_Url` are one. */
export const normalizeKey = (key: string) => key.toLowerCase().replace(/[\s_-]/g, "");

/** Accepts an object with these keys alone, in any spelling: `baseURL` and `Base-Url` both mean `base_url`. */
export function knownKeys<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape);
  const respell = (value: Record<string, unknown>, context: z.RefinementCtx): unknown => {
    const result: Record<string, unknown> = {};
    for (const [key, entry] of Object.entries(value)) {
      const name = names.find((name) => normalizeKey(name) === normalizeKey(key));
      const refuse = (message: string) => context.addIssue({ code: "custom", message, params: { key } });
      if (!name) refuse(`Unknown key "${key}". The keys are ${names.join(", ")}`);
      else if (name in result) refuse(`"${name}" is set twice. Keep one`);
      else result[name] = entry === null || entry === "" ? undefined : entry;
    }
    return result;
  };
  return z.looseObject({}).transform(respell).pipe(z.object(shape));
}
