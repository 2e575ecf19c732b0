import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/total.js";

test("an item costs its price times its quantity", () => {
  assert.equal(total([{ cents: 250, quantity: 3 }]), 750);
});
