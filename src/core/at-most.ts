/** Waits for `work`, but no longer than `ms`. */
export async function atMost<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, ms, undefined);
  });
  return Promise.race([work, timeUp]).finally(() => clearTimeout(timer));
}
