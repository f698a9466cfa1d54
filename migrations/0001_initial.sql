-- Runs unchanged on SQLite and PostgreSQL, so every column is TEXT or BIGINT.
-- Times are milliseconds since 1970. Documents are JSON.

-- One row: whose data this is, and which process collects it.
CREATE TABLE collector (
    organization TEXT,
    holder TEXT NOT NULL,
    lease_until BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    journal TEXT NOT NULL,
    refresh_wanted_at BIGINT NOT NULL,
    full_refresh_wanted_at BIGINT NOT NULL
);
INSERT INTO collector VALUES (NULL, '', 0, 0, '{}', 0, 0);

-- Read states change in every pass and documents seldom do, so they are kept apart.
CREATE TABLE reads (scope TEXT PRIMARY KEY, document TEXT NOT NULL, revision BIGINT NOT NULL);
CREATE TABLE scopes (scope TEXT PRIMARY KEY, document TEXT NOT NULL, revision BIGINT NOT NULL);

CREATE TABLE findings (id TEXT PRIMARY KEY, document TEXT NOT NULL, revision BIGINT NOT NULL);
CREATE TABLE mutes (id TEXT PRIMARY KEY, document TEXT NOT NULL);

CREATE TABLE history (
    id TEXT PRIMARY KEY,
    happened_at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    summary TEXT NOT NULL,
    stackset TEXT,
    accounts TEXT NOT NULL,
    actor TEXT
);
CREATE INDEX history_of_stackset ON history (stackset, id);

CREATE TABLE samples (
    stackset TEXT NOT NULL,
    taken_at BIGINT NOT NULL,
    current_instances BIGINT NOT NULL,
    total_instances BIGINT NOT NULL,
    PRIMARY KEY (stackset, taken_at)
);

CREATE TABLE outbox (
    id TEXT PRIMARY KEY,
    lane TEXT NOT NULL,
    revision BIGINT NOT NULL,
    ordinal BIGINT NOT NULL,
    document TEXT NOT NULL
);

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT
);

-- A sign-in made with a token ends when the token is revoked.
CREATE TABLE sign_ins (
    secret_hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    token_name TEXT
);
