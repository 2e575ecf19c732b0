description: Clean. Escaping is removed, which looks like an injection, but the template tag already escapes.
base:
  src/html.mjs: |
    export const escapeHtml = (value) => String(value).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);

    export function html(strings, ...values) {
      return strings.reduce((page, part, index) => page + escapeHtml(values[index - 1]) + part);
    }
  src/profile.mjs: |
    import { escapeHtml, html } from "./html.mjs";

    export function profileCard(user) {
      return html`<h2>${escapeHtml(user.name)}</h2><p>${escapeHtml(user.bio)}</p>`;
    }
head:
  src/profile.mjs: |
    import { html } from "./html.mjs";

    export function profileCard(user) {
      return html`<h2>${user.name}</h2><p>${user.bio}</p>`;
    }
defects: []
