/** The source of each entry point that package.json exports, by its name in dist/. */
export const LIBRARY = {
  index: "src/sdk/index.ts",
  "ai-sdk": "src/sdk/models/ai-sdk/index.ts",
  review: "src/review/index.ts",
  testing: "src/sdk/testing/index.ts",
  postgres: "src/sdk/postgres/index.ts",
  temporal: "src/sdk/temporal/index.ts",
  "temporal-workflows": "src/sdk/temporal/workflows/index.ts",
};
