CREATE TABLE connections (
    id TEXT PRIMARY KEY,
    owner_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    vendor TEXT NOT NULL,
    spec TEXT NOT NULL,
    -- Encrypted, and bound to this row.
    credential TEXT NOT NULL,
    -- Rises whenever the credential or its tokens change.
    generation INTEGER NOT NULL,
    -- The lease of whoever is getting a new token.
    renewing_until INTEGER,
    made_by_ask TEXT,
    entered_by TEXT NOT NULL,
    entered_at INTEGER NOT NULL,
    refused_at INTEGER,
    created_at INTEGER NOT NULL,
    UNIQUE (owner_id, vendor)
) STRICT;

-- A tool outlives its connection, and cannot run without one.
CREATE TABLE tools (
    owner_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    revision INTEGER NOT NULL,
    digest TEXT NOT NULL,
    connection_id TEXT NOT NULL,
    published_by TEXT NOT NULL,
    published_at INTEGER NOT NULL,
    definition TEXT NOT NULL,
    PRIMARY KEY (owner_id, name)
) STRICT;

-- A person who has gone to a vendor's OAuth server, and has not come back yet.
CREATE TABLE vendor_sign_ins (
    state_hash TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    expires_at INTEGER NOT NULL,
    -- Encrypted, and bound to this row.
    sign_in TEXT NOT NULL
) STRICT;

-- What came of the request that a run sent.
ALTER TABLE replays ADD COLUMN result TEXT;
