/**
 * The store's format is the number of migrations applied. A released migration never changes: add another.
 * Times are milliseconds since 1970. Anything that a user or model wrote is stored as JSON, which keeps NUL and
 * unpaired surrogates whole.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE sessions (
    key TEXT PRIMARY KEY,
    id TEXT NOT NULL,
    owner TEXT NOT NULL,
    mode TEXT NOT NULL,
    sandboxed INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    -- Numbers of entries: the last, the last that the model no longer sees, and the last in the search index.
    head INTEGER NOT NULL DEFAULT 0,
    context_after INTEGER NOT NULL DEFAULT 0,
    indexed_head INTEGER NOT NULL DEFAULT 0,
    inbox_head INTEGER NOT NULL DEFAULT 0,
    active_run TEXT,
    unfinished INTEGER NOT NULL DEFAULT 0,
    lease_holder TEXT,
    lease_epoch INTEGER NOT NULL DEFAULT 0,
    -- What may be long comes last, since SQLite reads through it to reach a later column.
    cwd TEXT,
    thread TEXT,
    title TEXT,
    indexed_mark TEXT,
    settings TEXT NOT NULL,
    approval TEXT
  );
  CREATE INDEX sessions_by_use ON sessions (updated_at, key);
  CREATE INDEX sessions_by_owner ON sessions (owner, updated_at);
  CREATE INDEX sessions_by_thread ON sessions (thread) WHERE thread IS NOT NULL;
  CREATE INDEX sessions_unfinished ON sessions (key) WHERE unfinished = 1;
  CREATE INDEX sessions_unindexed ON sessions (updated_at, key) WHERE indexed_head < head;

  -- Keys that still have rows in inbox, entries or messages, which are being deleted.
  CREATE TABLE deleted_sessions (key TEXT PRIMARY KEY);

  -- A row outlives its input, so that a repeated request is recognised for as long as the session exists.
  CREATE TABLE inbox (
    session_key TEXT NOT NULL,
    request_id TEXT NOT NULL,
    id INTEGER NOT NULL,
    run_id TEXT NOT NULL,
    node TEXT NOT NULL,
    head INTEGER NOT NULL,
    cause TEXT,
    type TEXT NOT NULL,
    input TEXT,
    PRIMARY KEY (session_key, request_id)
  );
  CREATE INDEX inbox_pending ON inbox (session_key, id) WHERE input IS NOT NULL;
  CREATE INDEX inbox_by_cause ON inbox (cause) WHERE cause IS NOT NULL;

  CREATE TABLE entries (
    session_key TEXT NOT NULL,
    seq INTEGER NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session_key, seq)
  );

  -- These two follow from the entries. Each database adds a full-text index over messages.id in its own way.
  CREATE TABLE snapshots (session_key TEXT PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    session_key TEXT NOT NULL,
    seq INTEGER NOT NULL,
    owner TEXT NOT NULL,
    role TEXT NOT NULL,
    mark TEXT,
    UNIQUE (session_key, seq)
  );

  CREATE TABLE outbox (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    channel TEXT NOT NULL,
    address TEXT NOT NULL,
    body TEXT NOT NULL
  );
  CREATE INDEX outbox_by_chat ON outbox (channel, address, position);

  -- Small records that are no part of a log, such as who is paired and which browsers are signed in.
  CREATE TABLE ledger (
    kind TEXT NOT NULL,
    channel TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    expires_at BIGINT,
    PRIMARY KEY (kind, channel, key)
  );
  CREATE INDEX ledger_by_expiry ON ledger (expires_at) WHERE expires_at IS NOT NULL;

  -- Apart from the log, so that deleting a session does not change what was spent. One row a day, session and model.
  CREATE TABLE usage (
    session_key TEXT NOT NULL,
    day TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    model TEXT NOT NULL,
    requests INTEGER NOT NULL,
    input BIGINT NOT NULL,
    output BIGINT NOT NULL,
    cache_read BIGINT NOT NULL,
    cache_write BIGINT NOT NULL,
    cost DOUBLE PRECISION NOT NULL,
    unpriced INTEGER NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, session_key, agent_id, model)
  );

  -- Filled only while a turn's budget is set.
  CREATE TABLE turn_usage (
    run_id TEXT PRIMARY KEY,
    began_at BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION NOT NULL,
    unpriced_tokens BIGINT NOT NULL
  );
  CREATE INDEX turn_usage_by_age ON turn_usage (began_at);

  -- All the subagents that follow from one message of a person, whose run is the cause.
  CREATE TABLE trees (
    cause TEXT PRIMARY KEY,
    root_key TEXT NOT NULL,
    children INTEGER NOT NULL,
    tokens BIGINT NOT NULL DEFAULT 0,
    cost DOUBLE PRECISION NOT NULL DEFAULT 0,
    stopped INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX trees_by_root ON trees (root_key);

  CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    paused INTEGER NOT NULL,
    next_at BIGINT,
    alerted_at BIGINT NOT NULL DEFAULT 0,
    body TEXT NOT NULL
  );
  CREATE INDEX jobs_by_time ON jobs (next_at);
  CREATE INDEX jobs_by_owner ON jobs (owner, next_at);

  CREATE TABLE job_runs (
    job_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    run_id TEXT NOT NULL UNIQUE,
    head INTEGER NOT NULL,
    due_at BIGINT,
    started_at BIGINT NOT NULL,
    finished_at BIGINT,
    missed INTEGER NOT NULL,
    result TEXT,
    delivered INTEGER,
    delivery_id TEXT,
    delivery_error TEXT,
    PRIMARY KEY (job_id, number)
  );
  CREATE INDEX job_runs_by_delivery ON job_runs (delivery_id) WHERE delivery_id IS NOT NULL;

  CREATE TABLE grants (id TEXT PRIMARY KEY, created_at BIGINT NOT NULL, body TEXT NOT NULL);

  CREATE TABLE roles (name TEXT PRIMARY KEY, holder TEXT NOT NULL, details TEXT NOT NULL);
  `,
];
