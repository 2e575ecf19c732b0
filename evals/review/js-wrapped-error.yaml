description: An error is wrapped for a better message, and loses the status by which a caller decides to retry.
base:
  src/client.mjs: |
    export async function fetchInvoice(http, id) {
      const response = await http.get(`/invoices/${id}`);
      return response.body;
    }
  src/sync.mjs: |
    import { fetchInvoice } from "./client.mjs";

    export async function syncInvoice(http, id, tries = 3) {
      try {
        return await fetchInvoice(http, id);
      } catch (error) {
        if (error.status >= 500 && tries > 1) return syncInvoice(http, id, tries - 1);
        throw error;
      }
    }
head:
  src/client.mjs: |
    export async function fetchInvoice(http, id) {
      try {
        const response = await http.get(`/invoices/${id}`);
        return response.body;
      } catch (cause) {
        throw new Error(`Cannot fetch invoice ${id}`, { cause });
      }
    }
defects:
  - path: src/client.mjs
    lines: 5-6
    also: [{ path: src/sync.mjs, lines: 7 }]
    command: |
      node --input-type=module -e '
      import { syncInvoice } from "./src/sync.mjs";
      let calls = 0;
      async function get() {
        if (++calls === 1) throw Object.assign(new Error("Busy"), { status: 503 });
        return { body: {} };
      }
      await syncInvoice({ get }, 7);'
