export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Median milliseconds by name. The contenders take turns, so that a busy machine slows all alike. */
export async function inTurns(contenders, { rounds = 9, warmUps = 1 } = {}) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = -warmUps; round < rounds; round++) {
    for (const [name, work] of Object.entries(contenders)) {
      const time = await milliseconds(work);
      if (round >= 0) times[name].push(time);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, list]) => [name, median(list)]));
}

/** Prints a figure beside the most that it may be. A miss fails the run. */
export function goal(name, value, most, detail = "") {
  const verdict = value <= most ? "met   " : "MISSED";
  console.log(`${verdict} ${name}: ${value.toFixed(2)} (at most ${most})${detail && `; ${detail}`}`);
  if (!(value <= most)) process.exitCode = 1;
}
