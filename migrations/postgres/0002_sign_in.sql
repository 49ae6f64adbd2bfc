CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    person_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_person ON sessions (person_id);
CREATE INDEX sessions_due ON sessions (expires_at);

-- One-time links that set a password: first-run set-up, an invitation or a reset.
CREATE TABLE passes (
    token_hash TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,
    -- Empty for set-up, where the person chooses it.
    email TEXT NOT NULL,
    admin BIGINT NOT NULL,
    -- Whose password a reset changes.
    person_id TEXT COLLATE "C" REFERENCES people (id) ON DELETE CASCADE,
    issued_by TEXT COLLATE "C" REFERENCES people (id) ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);
