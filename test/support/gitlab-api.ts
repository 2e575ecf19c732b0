// One merge request, and what GitLab's API does with it. Positions are judged by git's own diff.
import { createHash } from "node:crypto";
import { Refusal } from "./github-api.js";
import { git } from "./project.js";

export const PROJECT = "acme/web/shop";

/** The token is `mino`'s. A level of 20 is a Reporter's, and 30 a Developer's. */
const USERS = [
  { id: 1, username: "mino", bot: false, level: 30 },
  { id: 2, username: "maintainer", bot: false, level: 40 },
  { id: 3, username: "stranger", bot: false, level: 20 },
  { id: 4, username: "helper-bot", bot: true, level: 30 },
];

function demand(condition, status, message) {
  if (!condition) throw new Refusal(status, message);
  return condition;
}

const found = (item) => demand(item, 404, "404 Not found");
const brief = ({ id, username }) => ({ id, username });
const userNamed = (name) => brief(USERS.find(({ username }) => username === name));

/** `origin` is a repository with the branches `main` and `change`. */
export function labState(origin: string) {
  let lastId = 1000;
  const lab = {
    origin,
    canWrite: true,
    canPush: true,
    state: "opened",
    isFork: false,
    /** While set, the diff is still that of this earlier head. */
    diffHead: undefined,
    /** While set, git is redirected to this server. */
    movedGit: undefined,
    description: null,
    project: { visibility: "public", issues_access_level: "enabled" },
    issues: {},
    discussions: [],
    /** The quick actions that were obeyed. */
    commands: [],
    note(text, name = "mino", fields = {}) {
      const note = { id: ++lastId, type: null, system: false, created_at: new Date().toISOString() };
      return {
        ...note,
        body: name === "mino" ? stored(lab, text) : text,
        author: userNamed(name),
        ...fields,
      };
    },
    start(note) {
      const id = createHash("sha1").update(`${note.id}`).digest("hex");
      lab.discussions.push({ id, individual_note: note.type === null, notes: [note] });
      return lab.discussions.at(-1);
    },
    resolve(discussion, name) {
      const resolution = {
        resolved: true,
        resolved_by: userNamed(name),
        resolved_at: new Date().toISOString(),
      };
      for (const note of discussion.notes) Object.assign(note, resolution);
      return discussion;
    },
  };
  return lab;
}

/** Obeys any command of Mino's, known or not, and even in a fence, as older versions can be made to. */
function stored(lab, text) {
  demand(text?.trim() && text.length <= 1_000_000, 400, "Note is blank or too long");
  const plain = text.replaceAll("\r", "");
  return plain.replace(/^\/[a-z_]+( .*)?$/gim, (command) => lab.commands.push(command) && "").trimEnd();
}

function diffRefs({ origin, diffHead }) {
  const [start_sha, head_sha] = git(origin, "rev-parse", "main", diffHead ?? "change").split("\n");
  return { base_sha: git(origin, "merge-base", start_sha, head_sha), start_sha, head_sha };
}

function diffs(lab, context) {
  const { base_sha, head_sha } = diffRefs(lab);
  const diff = git(lab.origin, "diff", "--find-renames", `--unified=${context}`, base_sha, head_sha);
  return diff
    .split(/^diff --git /m)
    .slice(1)
    .map((section) => {
      const [, old_path, new_path] = section.match(/^a\/(.*) b\/(.*)/);
      return { old_path, new_path, diff: `${section.slice(section.indexOf("\n@@") + 1).trimEnd()}\n` };
    });
}

/** An added line has only its new number, and an unchanged one has both. */
function checkPosition(lab, position) {
  const { position_type, old_path, new_path, old_line, new_line } = position;
  const isCurrent = Object.entries(diffRefs(lab)).every(([name, sha]) => position[name] === sha);
  demand(position_type === "text" && isCurrent, 400, "position is incomplete");
  const file = diffs(lab, 100_000).find((each) => each.old_path === old_path && each.new_path === new_path);
  const rows = file?.diff.split("\n").slice(1) ?? [];
  const index = rows.flatMap((row, index) => (/^[ +]/.test(row) ? index : []))[new_line - 1];
  const old =
    rows[index]?.[0] === " " ? rows.slice(0, index + 1).filter((row) => /^[ -]/.test(row)).length : undefined;
  demand(index >= 0 && old === old_line, 400, 'Note {:line_code=>["must be a valid line code"]}');
}

const discussionOf = (lab, id) => found(lab.discussions.find((each) => each.id === id));

/** Each takes the state, the query or the body, and the parts of the path. */
export const routes = {
  "GET /user": () => USERS[0],
  "GET /users": (_, query) => USERS.filter(({ username }) => username === query.username).map(brief),
  "GET /users/:id": (_, __, id) => found(USERS[id - 1]),
  "GET /PROJECT": (lab) => lab.project,
  "GET /PROJECT/members/all/:id": (_, __, id) => ({ access_level: found(USERS[id - 1]).level }),
  "GET /PROJECT/repository/branches/:name": (lab, _, name) => ({
    commit: { id: git(lab.origin, "rev-parse", name) },
  }),
  "GET /PROJECT/issues/:iid": (lab, _, iid) => found(lab.issues[iid]),
  "GET /MR": (lab) => ({
    iid: 7,
    title: "A change",
    description: lab.description,
    state: lab.state,
    sha: git(lab.origin, "rev-parse", "change"),
    source_branch: "change",
    target_branch: "main",
    source_project_id: lab.isFork ? 2 : 1,
    target_project_id: 1,
    diff_refs: diffRefs(lab),
  }),
  "GET /MR/diffs": (lab) => diffs(lab, 3),
  "GET /MR/discussions": (lab) => lab.discussions,
  "POST /MR/notes": (lab, { body }) => lab.start(lab.note(body)).notes[0],
  "POST /MR/discussions"(lab, { body, position }) {
    checkPosition(lab, position);
    return lab.start(
      lab.note(body, "mino", { type: "DiffNote", position, resolved: false, resolved_by: null }),
    );
  },
  "POST /MR/discussions/:id/notes"(lab, { body }, id) {
    const { notes } = discussionOf(lab, id);
    notes.push(lab.note(body, "mino", { type: notes[0].type }));
    return notes.at(-1);
  },
  "PUT /MR/discussions/:id"(lab, { resolved }, id) {
    demand(resolved === true, 400, "resolved is missing");
    return lab.resolve(discussionOf(lab, id), "mino");
  },
  "PUT /MR/notes/:id"(lab, { body }, id) {
    const note = found(lab.discussions.flatMap(({ notes }) => notes).find((each) => `${each.id}` === id));
    demand(note.author.username === "mino" && !note.system, 403, "403 Forbidden");
    return Object.assign(note, { body: stored(lab, body) });
  },
};
