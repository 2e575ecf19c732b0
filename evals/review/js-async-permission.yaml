description: A permission check becomes async, and a caller outside the diff still tests its result as a boolean.
base:
  src/access.mjs: |
    export function canEdit(store, user, doc) {
      return doc.owner === user || store.editors(doc.id).includes(user);
    }
  src/rename.mjs: |
    import { canEdit } from "./access.mjs";

    export async function rename(store, user, doc, title) {
      if (!canEdit(store, user, doc)) return { status: 403 };
      await store.save({ ...doc, title });
      return { status: 200 };
    }
  src/archive.mjs: |
    import { canEdit } from "./access.mjs";

    export async function archive(store, user, doc) {
      if (!canEdit(store, user, doc)) return { status: 403 };
      await store.save({ ...doc, archived: true });
      return { status: 200 };
    }
head:
  src/access.mjs: |
    export async function canEdit(store, user, doc) {
      if (doc.owner === user) return true;
      const editors = await store.editors(doc.id);
      return editors.includes(user);
    }
  src/rename.mjs: |
    import { canEdit } from "./access.mjs";

    export async function rename(store, user, doc, title) {
      if (!(await canEdit(store, user, doc))) return { status: 403 };
      await store.save({ ...doc, title });
      return { status: 200 };
    }
defects:
  - path: src/access.mjs
    lines: 1-4
    also: [{ path: src/archive.mjs, lines: 4 }]
    command: |
      node --input-type=module -e '
      import assert from "node:assert";
      import { archive } from "./src/archive.mjs";
      const store = { editors: () => [], save() {} };
      assert.equal((await archive(store, "stranger", { id: 1, owner: "owner" })).status, 403);'
