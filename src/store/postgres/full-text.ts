/** All that search asks of PostgreSQL in particular. The terms are our own, so an array does, with no limit on its size. */
import type { FullText } from "../database.ts";
import { SCOPE_SIGN } from "../search-scope.ts";

export const CREATE_FULL_TEXT = `
  CREATE TABLE message_terms (
    id BIGINT PRIMARY KEY REFERENCES messages ON DELETE CASCADE, terms TEXT[] COLLATE "C" NOT NULL
  );
  CREATE INDEX message_terms_by_term ON message_terms USING gin (terms);`;

/** BM25 with its usual constants, for an average of 50 terms a message. Every match has every term, so all weigh alike. */
const SCORE = `(SELECT sum(hits / (hits + 0.3 + 0.9 * cardinality(terms) / 50.0))::float8
  FROM unnest(wanted) AS term, cardinality(array_positions(terms, term)) AS hits WHERE term NOT LIKE '${SCOPE_SIGN}%')`;

export const FULL_TEXT: FullText = {
  insert: "INSERT INTO message_terms (id, terms) VALUES (?, string_to_array(?, ' ') || string_to_array(?, ' '))",
  latestMatches: (condition) =>
    `SELECT messages.*, ${SCORE} AS score
     FROM (SELECT string_to_array(?, ' ') AS wanted) AS query, message_terms JOIN messages USING (id)
     WHERE terms @> wanted AND ${condition} ORDER BY id DESC LIMIT ?`,
  allOf: (terms) => terms.join(" "),
};
