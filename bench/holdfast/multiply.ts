import { DatabaseSync } from "@photostructure/sqlite";

export interface Multiples {
  /** `copy-1` and so on, one a minute back from now. All but every thousandth belong to the owner. */
  sessions: number;
  /** Those of the session `long`. The model sees the last 2,000, which fill half its window. */
  messages: number;
  /** Of grants, `grant-1` and so on, and of strangers with the codes `CODE1` and so on. */
  records: number;
}

const NUMBERS = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count)";
const TEXT = `'Message word' || n || ' is about topic' || (n % 100) || ', and goes on for a line or two as most of them do, with some detail that matters to the person and a question at the end.'`;
const COLUMNS = "key, id, owner, mode, sandboxed, settings, created_at, updated_at, head, context_after";
const AGE = "unixepoch() * 1000 - n * 60000";

/** Fills a store with copies of the one turn that `main` has had, so that the rows are as Holdfast writes them. */
export function multiply(path: string, { sessions, messages, records }: Multiples): void {
  const store = new DatabaseSync(path);
  const repeat = (count: number, statement: string): unknown => store.prepare(`${NUMBERS} ${statement}`).run({ count });
  store.exec(`CREATE TEMP TABLE turn AS SELECT row_number() OVER (ORDER BY seq) AS place, version, body FROM entries
    WHERE body ->> 'type' IN ('prompt', 'assistant', 'end'); BEGIN`);
  const addTurns = (count: number, key: string, head: string): void => {
    repeat(
      count,
      `INSERT INTO entries (session_key, seq, version, body) SELECT ${key}, ${head} + place, version,
         json_replace(body, '$.seq', ${head} + place, '$.runId', 'run_' || n, '$.content[0].text', ${TEXT})
       FROM numbers CROSS JOIN turn`,
    );
    repeat(
      count,
      `INSERT INTO inbox (session_key, request_id, id, run_id, node, head, type)
       SELECT ${key}, 'req_' || n, 0, 'run_' || n, '', ${head}, 'message' FROM numbers`,
    );
  };
  repeat(
    sessions,
    `INSERT INTO sessions (${COLUMNS}) SELECT 'copy-' || n, 'ses_' || n, iif(n % 1000, 'owner', 'guest'), 'persistent',
       0, '{}', ${AGE}, ${AGE}, 3, 0 FROM numbers`,
  );
  addTurns(sessions, "'copy-' || n", "0");
  repeat(
    sessions,
    `INSERT INTO usage SELECT 'copy-' || n, date((${AGE}) / 1000, 'unixepoch'), 'main', 'local/bench', 1, 100, 5, 0, 0,
       0, 1, 105 FROM numbers`,
  );
  const head = 1.5 * messages;
  repeat(
    1,
    `INSERT INTO sessions (${COLUMNS}) SELECT 'long', 'ses_long', 'owner', 'persistent', 0, '{}', ${AGE}, ${AGE},
       ${head}, ${Math.max(0, head - 3000)} FROM numbers`,
  );
  addTurns(messages / 2, "'long'", "(3 * n - 3)");
  repeat(
    records,
    `INSERT INTO grants SELECT 'grant-' || n, n, json_object('id', 'grant-' || n, 'tool', 'shell.exec', 'covers', 'make ' || n)
     FROM numbers`,
  );
  repeat(
    records,
    `INSERT INTO ledger SELECT 'person', 'telegram', n, json_object('channel', 'telegram', 'id', n || '', 'role', 'pending',
       'code', 'CODE' || n, 'since', date()), NULL FROM numbers`,
  );
  store.exec("COMMIT");
  store.close();
}
