-- Only a pass's digest is kept. It works only while the key that made it exists, so `key_id` is no
-- foreign key. A pass that has ended is kept for a while, so that its page can say so inside a frame.
CREATE TABLE user_passes (
    id TEXT COLLATE "C" PRIMARY KEY,
    token_hash TEXT COLLATE "C" NOT NULL UNIQUE,
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    key_id TEXT COLLATE "C" NOT NULL,
    end_user TEXT COLLATE "C" NOT NULL,
    ask_id TEXT COLLATE "C",
    expires_at BIGINT NOT NULL,
    revoked BIGINT NOT NULL
);
CREATE INDEX user_passes_by_user ON user_passes (agent_id, end_user);
CREATE INDEX user_passes_by_end ON user_passes (expires_at);

-- The sites that may frame the pages of an agent's passes.
CREATE TABLE embed_origins (
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    origin TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (agent_id, origin)
);

-- The keys that sign receipts. A retired key keeps only its public half.
CREATE TABLE receipt_keys (
    id TEXT COLLATE "C" PRIMARY KEY,
    jwk TEXT NOT NULL,
    sealed TEXT,
    created_at BIGINT NOT NULL,
    retired_at BIGINT
);
