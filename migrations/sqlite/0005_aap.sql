-- The Agent Approval Protocol's requests. `key_hash` is the digest of the Idempotency-Key.
CREATE TABLE aap_requests (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    key_hash TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    deadline_at INTEGER NOT NULL,
    state TEXT NOT NULL,
    submitted TEXT NOT NULL,
    UNIQUE (agent_id, key_hash)
) STRICT;
CREATE INDEX aap_requests_by_deadline ON aap_requests (deadline_at);

-- What each Idempotency-Key on the instance routes was used for, and what it gave.
CREATE TABLE aap_receipts (
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    -- The digest of the operation and the key.
    key_hash TEXT NOT NULL,
    asked_name TEXT,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    name TEXT NOT NULL,
    -- The key of the agent that it made, encrypted.
    token TEXT,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (person_id, key_hash)
) STRICT;
CREATE INDEX aap_receipts_by_age ON aap_receipts (created_at);
