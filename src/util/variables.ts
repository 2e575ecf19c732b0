/**
 * Reads `NAME=VALUE`, or `NAME` for the value that the variable has in this process, if any.
 * Undefined if the text is neither.
 */
export function parseVariable(text: string) {
  const [, name, given] = /^\s*([A-Za-z_][\w.]*)(?:\s*$|=(.*))/s.exec(text) ?? [];
  if (name === undefined) return undefined;
  const inherited = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  return { name, value: given ?? inherited, isInherited: given === undefined };
}
