// One process, one contender, one scenario. Prints the time after the imports, and the peak memory.
import { DELTA, SCENARIOS } from "./work.js";

const [name, scenario, port] = process.argv.slice(2);
const { sessions, deltas } = SCENARIOS[scenario];
const { connect } = await import(`./contenders/${name}.js`);

const start = performance.now();
const converse = connect(`http://127.0.0.1:${port}/${scenario}`, SCENARIOS[scenario]);
await Promise.all(
  Array.from({ length: sessions }, async () => {
    let streamed = "";
    await converse((text) => {
      streamed += text;
    });
    if (streamed !== DELTA.repeat(deltas)) throw new Error(`${name} gave a wrong answer.`);
  }),
);
console.log(
  JSON.stringify({ work: performance.now() - start, memory: process.resourceUsage().maxRSS / 1024 }),
);
