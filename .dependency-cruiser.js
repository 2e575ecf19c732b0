// The import rules of docs/architecture.md.
const LAYERS = [
  "core",
  "workspace",
  "model",
  "catalog",
  "history",
  "permissions",
  "sandbox",
  "checkout",
  "tools",
  "agent",
  "subagents",
  "session",
  "index.ts",
  "review",
  "testing",
  "temporal",
];

const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    rule("no-cycles", {}, { circular: true }),
    ...LAYERS.slice(0, -1).map((layer, index) =>
      rule(
        "layers",
        { path: `^src/sdk/${layer}` },
        { path: `^src/sdk/(${LAYERS.slice(index + 1).join("|")})` },
      ),
    ),
    rule("folders-have-a-layer", { path: "^src/sdk/", pathNot: `^src/sdk/(${LAYERS.join("|")})` }, {}),
    rule("what-the-sdk-shares-stands-alone", { path: "^src/shared/", pathNot: "builtin-roles" }, {}),
    rule("sdk-knows-no-program", { path: "^src/sdk/" }, { path: "^src/(cli|action)/" }),
    rule(
      "programs-use-the-public-api",
      { path: "^src/(cli|action|shared)/" },
      {
        path: "^src/",
        pathNot: ["^src/$1/", "^src/shared/", "^src/sdk/((review|testing)/)?index\\.ts$"],
      },
    ),
  ],
  options: {
    includeOnly: "^src/",
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
