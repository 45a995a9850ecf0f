/** Settles as `work` does, or with `otherwise` once the time is up. The work itself goes on. */
export function atMost<Result>(ms: number, work: Promise<Result>, otherwise: () => Result): Promise<Result> {
  let timer: NodeJS.Timeout;
  const timeUp = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  return Promise.race([work, timeUp.then(otherwise)]).finally(() => clearTimeout(timer));
}
