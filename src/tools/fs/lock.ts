const queues = new Map<string, Promise<unknown>>();

/** Runs one task at a time for each real path, across all sessions of this process. */
export async function exclusively<Result>(path: string, task: () => Promise<Result>): Promise<Result> {
  const result = (queues.get(path) ?? Promise.resolve()).then(task);
  const settled = result.catch(() => {});
  queues.set(path, settled);
  try {
    return await result;
  } finally {
    if (queues.get(path) === settled) queues.delete(path);
  }
}
