// Importing one of Node's modules loads it, and runs its getters, which load many more. That took a fifth of
// Mino's start. This plugin puts a module in its place that loads the real one when a function is first called.
const PREFIX = "\0builtin:";
const OF_ANY_FUNCTION = ["length", "name", "prototype"];

/** A class, or a function with members such as `realpathSync.native`, cannot be wrapped. */
const isPlainFunction = (name, value) =>
  /^[a-z]/.test(name) &&
  typeof value === "function" &&
  Reflect.ownKeys(value).every((key) => OF_ANY_FUNCTION.includes(key));

export const lazyBuiltins = {
  name: "lazy-builtins",
  resolveId: {
    filter: { id: /^node:/ },
    handler: (id, _, { kind }) => (kind === "import-statement" ? PREFIX + id : undefined),
  },
  load: {
    filter: { id: new RegExp(`^${PREFIX}`) },
    async handler(id) {
      const name = id.slice(PREFIX.length);
      const { default: _, ...members } = await import(name);
      const lines = Object.entries(members).map(([member, value]) =>
        isPlainFunction(member, value)
          ? `export const ${member} = (...args) => builtin().${member}(...args);`
          : `export const ${member} = /* @__PURE__ */ (() => builtin().${member})();`,
      );
      const head = `let loaded; const builtin = () => (loaded ??= process.getBuiltinModule("${name}"));`;
      return [head, "export default /* @__PURE__ */ builtin();", ...lines].join("\n");
    },
  },
};
