/** Like `Promise.all`, but it rejects only when all have ended, so that nothing is cleaned up under them. */
export async function awaitAll<Work extends readonly unknown[] | []>(work: Work) {
  await Promise.allSettled(work);
  return Promise.all(work);
}
