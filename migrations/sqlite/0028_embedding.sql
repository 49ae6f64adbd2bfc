-- Only a pass's digest is kept. It works only while the key that made it exists, so `key_id` is no
-- foreign key. A pass that has ended is kept for a while, so that its page can say so inside a frame.
CREATE TABLE user_passes (
    id TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    key_id TEXT NOT NULL,
    end_user TEXT NOT NULL,
    ask_id TEXT,
    expires_at INTEGER NOT NULL,
    revoked INTEGER NOT NULL
) STRICT;
CREATE INDEX user_passes_by_user ON user_passes (agent_id, end_user);
CREATE INDEX user_passes_by_end ON user_passes (expires_at);

-- The sites that may frame the pages of an agent's passes.
CREATE TABLE embed_origins (
    agent_id TEXT NOT NULL REFERENCES agents (id),
    origin TEXT NOT NULL,
    PRIMARY KEY (agent_id, origin)
) STRICT;

-- The keys that sign receipts. A retired key keeps only its public half.
CREATE TABLE receipt_keys (
    id TEXT PRIMARY KEY,
    jwk TEXT NOT NULL,
    sealed TEXT,
    created_at INTEGER NOT NULL,
    retired_at INTEGER
) STRICT;
