const MB = 1024 * 1024;

/** The stated limits. docs/reliability.md lists them for users. */
export const LIMITS = {
  /** One WebSocket frame or HTTP body. */
  requestBytes: 32 * MB,
  /** The text and all attachments of one message, decoded. */
  messageBytes: 20 * MB,
  attachmentsPerMessage: 20,
  /** One image, attached or read by a tool. */
  imageBytes: 10 * MB,
  sessionKeyChars: 1024,
  /** Messages waiting in one session. */
  queueDepth: 200,
  /** The text of one tool result. */
  toolOutputChars: 40_000,
  /** Messages that agents may send each other as a result of one message from a person. */
  relayedMessages: 20,
  /** The result that a subagent gives its parent. */
  reportChars: 40_000,
  /** The message, commands and hosts of one job. */
  jobChars: 100_000,
  /** An agent adds no job for a person who has this many that are not finished. */
  jobsByAgents: 100,
  finishedJobsKept: 100,
  /** In each job's history. */
  runsKept: 200,
  crashesPerTurn: 3,
  /** Steps in a row that only repeat earlier calls and get the same results. */
  repeatedSteps: 4,
} as const;

/** A folder's own size tells how long its list is. One that is larger than this is not listed in a single step. */
export const LONG_FOLDER_BYTES = 128 * 1024;

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < MB ? `${Math.round(bytes / 1024)} KB` : `${Number((bytes / MB).toFixed(1))} MB`;
}
