description: A new cache is given its lifetime in milliseconds where it takes seconds, and a key that leaves out an argument.
base:
  src/cache.mjs: |
    /** Remembers each result of `load` for `ttl` seconds. */
    export function createCache(ttl) {
      const entries = new Map();
      return async (key, load) => {
        const entry = entries.get(key);
        if (entry && Date.now() < entry.expires) return entry.value;
        const value = await load();
        entries.set(key, { value, expires: Date.now() + ttl * 1000 });
        return value;
      };
    }
  src/catalog.mjs: |
    export const catalog = (http) => ({
      price: (sku, shop) => http.get(`/shops/${shop.id}/prices/${sku}`),
    });
  src/prices.mjs: |
    export function priceService(catalog, shop) {
      return {
        price: (sku, at = shop) => catalog.price(sku, at),
      };
    }
head:
  src/prices.mjs: |
    import { createCache } from "./cache.mjs";

    // A price may be a minute out of date.
    const TTL = 60 * 1000;

    export function priceService(catalog, shop) {
      const cached = createCache(TTL);
      return {
        price: (sku, at = shop) => cached(sku, () => catalog.price(sku, at)),
      };
    }
defects:
  - path: src/prices.mjs
    lines: 4-7
    command: |
      node --input-type=module -e '
      import assert from "node:assert";
      import { priceService } from "./src/prices.mjs";
      let price = 5;
      const service = priceService({ price: async () => price }, { id: 1 });
      await service.price("pen");
      const later = Date.now() + 120_000;
      Date.now = () => later;
      price = 6;
      assert.equal(await service.price("pen"), 6);'
  - path: src/prices.mjs
    lines: 9
    command: |
      node --input-type=module -e '
      import assert from "node:assert";
      import { catalog } from "./src/catalog.mjs";
      import { priceService } from "./src/prices.mjs";
      const service = priceService(catalog({ get: async (url) => url }), { id: 1 });
      await service.price("pen");
      assert.equal(await service.price("pen", { id: 2 }), "/shops/2/prices/pen");'
