const TEST_NAME =
  /(^|\/)((test|spec)[_-][^/]+|tests?\.\w+|[^/]+[._-](test|spec)s?\.\w+|[^/]+(Tests?|Spec)\.\w+|[^/]+\.bats)$/;

/** Settings and data are often named after tests, as .github/workflows/test.yaml and tsconfig.test.json are. */
const NO_PROGRAM =
  /(^|\/)\.[^/]*$|\.(ya?ml|json[c5l]?|toml|ini|cfg|conf|env|properties|xml|html?|css|csv|txt|in|mdx?|rst|snap|png|svg)$/i;

const HELPER =
  /(^|\/)((conftest|__init__|(test_|spec_|rails_)?helpers?|(test)?utils?|setup(Tests|\.(jest|vitest))?)\.\w+$|(fixtures?|support)\/)|\.bench\.\w+$/i;

export const isNamedLikeTest = (path: string) => TEST_NAME.test(path) && !NO_PROGRAM.test(path);

/**
 * Chooses, among tests and their helpers and data, what a runner is given, since it may refuse the rest. Some
 * projects, as Rust's do, put tests of any name in a folder, so other programs count if none is named like a test.
 */
export function runnableTests(paths: readonly string[]): string[] {
  const programs = paths.filter((path) => !NO_PROGRAM.test(path) && !HELPER.test(path));
  const named = programs.filter(isNamedLikeTest);
  return named.length > 0 ? named : programs;
}
