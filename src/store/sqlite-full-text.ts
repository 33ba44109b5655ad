/** All that search asks of SQLite in particular. The terms are made by our own code, so the table only splits at spaces. */
import type { FullText } from "./database.ts";

/**
 * A commit merges some pages of the index, so small pages keep it short. Deleted messages drop out in those merges:
 * one of their own would read through all that is deleted in a single commit.
 */
export const CREATE_FULL_TEXT = `
  CREATE VIRTUAL TABLE message_terms USING fts5 (terms, scope, content = '', contentless_delete = 1, tokenize = 'ascii');
  INSERT INTO message_terms (message_terms, rank) VALUES ('pgsz', 1000), ('deletemerge', 0);
  CREATE TRIGGER message_deleted AFTER DELETE ON messages BEGIN DELETE FROM message_terms WHERE rowid = old.id; END`;

export const FULL_TEXT: FullText = {
  insert: "INSERT INTO message_terms (rowid, terms, scope) VALUES (?, ?, ?)",
  // CROSS JOIN keeps the tables in this order, so that the limit ends the scan.
  latestMatches: (condition) =>
    `SELECT messages.*, -bm25(message_terms, 1, 0) AS score
     FROM message_terms CROSS JOIN messages ON messages.id = message_terms.rowid
     WHERE message_terms MATCH ? AND ${condition} ORDER BY message_terms.rowid DESC LIMIT ?`,
  allOf: (terms) => terms.map((term) => `"${term}"`).join(" "),
};
