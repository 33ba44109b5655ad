export type SqlValue = string | number | null;

export interface Sql {
  /** Runs one statement with `?` placeholders, and gives its rows. */
  all<Row>(statement: string, ...values: SqlValue[]): Promise<Row[]>;
}

/** The statements that differ between databases' full-text indexes. A text is its terms, joined by spaces. */
export interface FullText {
  /** Takes a message's id, its text, and the terms of its scope, which are not ranked. They go with its row. */
  insert: string;
  /** Gives rows of `messages` with a `score`, the latest first. Takes `allOf`, the condition's values and a limit. */
  latestMatches(condition: string): string;
  allOf(terms: readonly string[]): string;
}

/** All that the store needs from a database driver. */
export interface Database extends Sql {
  fullText: FullText;
  /** Like `all`, for a statement that may read much of the store. The event loop goes on meanwhile. */
  scan<Row>(statement: string, ...values: SqlValue[]): Promise<Row[]>;
  /**
   * Runs `work` atomically and apart from other writers, and resolves once that is on disk. `work` may be run again.
   * Writes that name different scopes may overlap, so neither may depend on what it reads of the other's rows.
   */
  write<Result>(work: (sql: Sql) => Promise<Result>, scope?: string): Promise<Result>;
  verify(): Promise<void>;
  close(): Promise<void>;
}
