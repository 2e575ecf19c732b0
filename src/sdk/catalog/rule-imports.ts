// Reads the `@path` imports in the prose of a rule file.

const CODE = /^[ \t]*(`{3,}|~{3,})[^\n`]*\n[\s\S]*?(?:^[ \t]*\1|(?![\s\S]))|(`{1,2})[^`\n]+\2/gm;
/** An @ that is not escaped, or part of an address or a path, and all up to the next space. */
const IMPORT = /(?<![\p{sc=Latin}\d\\/])[@＠]((?:\\ |\/@|[^\s@＠]){1,512})/gu;
/**
 * A name may end before punctuation, unless that joins it to more, as in `a.md.bak`. It may also end where another
 * script begins, since Chinese, Japanese and Korean put no space there.
 */
const NAME_END =
  /(?=[^\p{L}\p{N}\p{M}._/-]|[._/-](?![\p{sc=Latin}\d])|$)|(?<=[a-zA-Z\d])(?=\p{L})(?!\p{sc=Latin})/gu;

/** Only the disk can tell a name from the text after it, so each import is the names that it may be, shortest first. */
export function importsIn(text: string): string[][] {
  return [...text.replace(CODE, " ").matchAll(IMPORT)].map(([, written = ""]) => {
    // Markdown escapes these. Any other backslash is Windows' separator.
    const word = written.replace(/\\([ _*])?/g, (_, escaped = "/") => escaped);
    return [...word.matchAll(NAME_END)].map(({ index }) => word.slice(0, index));
  });
}
