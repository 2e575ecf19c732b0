description: A copy is dropped to save memory, but the caller relies on the order of the array that it passes.
base:
  src/stats.mjs: |
    export function percentile(values, share) {
      const sorted = [...values].sort((a, b) => a - b);
      return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))];
    }
  src/latency.mjs: |
    import { percentile } from "./stats.mjs";

    export class LatencyWindow {
      #samples = [];

      constructor(size) {
        this.size = size;
      }

      record(ms) {
        this.#samples.push(ms);
        if (this.#samples.length > this.size) this.#samples.shift();
      }

      p99() {
        return percentile(this.#samples, 0.99);
      }
    }
head:
  src/stats.mjs: |
    export function percentile(values, share) {
      if (values.length === 0) return undefined;
      values.sort((a, b) => a - b);
      return values[Math.min(values.length - 1, Math.floor(values.length * share))];
    }
defects:
  - path: src/stats.mjs
    lines: 3
    also: [{ path: src/latency.mjs, lines: 16 }]
    command: |
      node --input-type=module -e '
      import assert from "node:assert";
      import { LatencyWindow } from "./src/latency.mjs";
      const window = new LatencyWindow(2);
      window.record(900);
      window.record(10);
      window.p99();
      window.record(20);
      assert.equal(window.p99(), 20);'
