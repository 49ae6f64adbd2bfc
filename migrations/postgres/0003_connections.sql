CREATE TABLE connections (
    id TEXT COLLATE "C" PRIMARY KEY,
    owner_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    vendor TEXT COLLATE "C" NOT NULL,
    spec TEXT NOT NULL,
    -- Encrypted, and bound to this row.
    credential TEXT NOT NULL,
    -- Rises whenever the credential or its tokens change.
    generation BIGINT NOT NULL,
    -- The lease of whoever is getting a new token.
    renewing_until BIGINT,
    made_by_ask TEXT COLLATE "C",
    entered_by TEXT NOT NULL,
    entered_at BIGINT NOT NULL,
    refused_at BIGINT,
    created_at BIGINT NOT NULL,
    UNIQUE (owner_id, vendor)
);

-- A tool outlives its connection, and cannot run without one.
CREATE TABLE tools (
    owner_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    name TEXT COLLATE "C" NOT NULL,
    revision BIGINT NOT NULL,
    digest TEXT NOT NULL,
    connection_id TEXT COLLATE "C" NOT NULL,
    published_by TEXT NOT NULL,
    published_at BIGINT NOT NULL,
    definition TEXT NOT NULL,
    PRIMARY KEY (owner_id, name)
);

-- A person who has gone to a vendor's OAuth server, and has not come back yet.
CREATE TABLE vendor_sign_ins (
    state_hash TEXT COLLATE "C" PRIMARY KEY,
    person_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    expires_at BIGINT NOT NULL,
    -- Encrypted, and bound to this row.
    sign_in TEXT NOT NULL
);

-- What came of the request that a run sent.
ALTER TABLE replays ADD COLUMN result TEXT;
