description: A new cache is given its lifetime in milliseconds where it takes seconds, and a key that leaves out the currency, which another module changes.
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
      price: (sku, shop) => http.get(`/prices/${sku}?currency=${shop.currency}`),
    });
  src/settings.mjs: |
    /** Every price that is shown from now on is in this currency. */
    export function setCurrency(shop, currency) {
      shop.currency = currency;
    }
  src/prices.mjs: |
    export function priceService(catalog, shop) {
      return {
        price: (sku) => catalog.price(sku, shop),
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
        price: (sku) => cached(sku, () => catalog.price(sku, shop)),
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
      const service = priceService({ price: async () => price }, {});
      await service.price("pen");
      const later = Date.now() + 120_000;
      Date.now = () => later;
      price = 6;
      assert.equal(await service.price("pen"), 6);'
  - path: src/prices.mjs
    lines: 9
    also: [{ path: src/settings.mjs, lines: 2-3 }]
    command: |
      node --input-type=module -e '
      import assert from "node:assert";
      import { catalog } from "./src/catalog.mjs";
      import { priceService } from "./src/prices.mjs";
      import { setCurrency } from "./src/settings.mjs";
      const shop = { currency: "EUR" };
      const service = priceService(catalog({ get: async (url) => url }), shop);
      await service.price("pen");
      setCurrency(shop, "JPY");
      assert.equal(await service.price("pen"), "/prices/pen?currency=JPY");'
