// Reads the issues that a pull request says it deals with, so that a reviewer can tell whether it does.
import { messageOf } from "../../util/errors.js";
import { onStatus } from "../api/http.js";
import { visibleText } from "../fetch.js";
import type { PullRun } from "../forge.js";

const MAX_ISSUES = 3;
/** As in "Fixes #12", or with the issue's address in place of its number. */
const LINK =
  /\b(?:clos|fix|resolv|implement|address|ref)[a-z]{0,7}:? +(?:#|(https?:\/\/\S{1,300}?)\/(?:-\/)?(?:issues|work_items)\/)(\d{1,9})\b/gi;

/** Returns their titles and texts. Only the project's own issues are read, and one that cannot be is left out. */
export async function linkedIssues({ forge, pull, options, warn }: PullRun): Promise<string> {
  // A stranger must not get a text that only members may read quoted in a review.
  if (pull.isFork && forge.mayHideIssues) return "";
  const links = [...visibleText(`${pull.title}\n${pull.body}`).matchAll(LINK)].filter(
    ([, project]) => !project || project.toLowerCase() === forge.projectUrl.toLowerCase(),
  );
  const numbers = [...new Set(links.map(([, , number]) => Number(number)))].slice(0, MAX_ISSUES);
  const texts = numbers.map(async (number) => {
    const issue = await forge
      .readIssue(number)
      .catch(onStatus([404, 410], () => undefined))
      .catch((error) => {
        options.signal.throwIfAborted();
        warn(`The review goes without issue #${number}, which the token may not read. ${messageOf(error)}`);
      });
    return issue ? [visibleText(`#${number}: ${issue.title}\n\n${issue.body ?? ""}`)] : [];
  });
  return (await Promise.all(texts)).flat().join("\n\n");
}
