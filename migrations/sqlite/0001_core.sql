-- Times are milliseconds since the Unix epoch; flags are 0 or 1; ids are UUIDv7s in hex.

CREATE TABLE meta (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

CREATE TABLE people (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    admin INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE personal_tokens (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL
) STRICT;

-- An agent's row is the lock on everything that belongs to it. A deleted agent keeps its row,
-- with no key, so that its history still has a name.
CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    owner_id TEXT NOT NULL,
    key_hash TEXT UNIQUE,
    mode TEXT NOT NULL,
    remember INTEGER NOT NULL,
    policy_version INTEGER NOT NULL,
    open_asks INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX agents_by_owner ON agents (owner_id);

CREATE TABLE approvers (
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    PRIMARY KEY (person_id, agent_id)
) STRICT;
CREATE INDEX approvers_by_agent ON approvers (agent_id);

-- `owner` is an agent's id, or 'all'.
CREATE TABLE rules (
    owner TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    lists TEXT NOT NULL
) STRICT;
INSERT INTO rules (owner, version, lists) VALUES ('all', 0, '{}');

CREATE TABLE standing (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    effect TEXT NOT NULL,
    entry TEXT NOT NULL,
    session TEXT,
    ask_every_time INTEGER NOT NULL,
    trust_read_only INTEGER NOT NULL,
    note TEXT,
    vendor TEXT,
    decided_by TEXT NOT NULL,
    decided_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
CREATE INDEX standing_by_agent ON standing (agent_id);

-- In the next three tables, calls with no session have the session ''.
CREATE TABLE halts (
    agent_id TEXT NOT NULL REFERENCES agents (id),
    session TEXT NOT NULL,
    verdict TEXT NOT NULL,
    halted_at INTEGER NOT NULL,
    PRIMARY KEY (agent_id, session)
) STRICT;

CREATE TABLE negotiations (
    agent_id TEXT NOT NULL REFERENCES agents (id),
    session TEXT NOT NULL,
    streak INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    rounds TEXT NOT NULL,
    PRIMARY KEY (agent_id, session)
) STRICT;

-- A rating in progress, which parallel copies of the call wait for, and then its ruling.
CREATE TABLE ratings (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    fingerprint TEXT NOT NULL,
    session TEXT NOT NULL,
    lease_until INTEGER NOT NULL,
    joinable INTEGER NOT NULL,
    ruling TEXT
) STRICT;
CREATE INDEX ratings_by_call ON ratings (agent_id, fingerprint);

CREATE TABLE asks (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    -- Shared by the asks for one tool, command, server or connection.
    family TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL,
    vendor TEXT,
    state TEXT NOT NULL,
    close_reason TEXT,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    -- When time alone will end it. Set exactly while it is open or its answer waits.
    due_at INTEGER,
    -- When it was picked up or closed.
    ended_at INTEGER,
    -- A UUIDv7 made when it stopped being open, which orders the history.
    settled_id TEXT,
    -- When a person declined or edited it, unless that has been taken back.
    objection_at INTEGER,
    -- The length of `call` and `grounds`, so that a page of asks can be bounded unread.
    size INTEGER NOT NULL,
    answer TEXT,
    grounds TEXT NOT NULL,
    call TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_live_ask_per_call ON asks (agent_id, family, fingerprint)
    WHERE due_at IS NOT NULL;
CREATE INDEX asks_due ON asks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX asks_open ON asks (id) WHERE settled_id IS NULL;
CREATE INDEX asks_open_by_agent ON asks (agent_id, id) WHERE settled_id IS NULL;
CREATE INDEX asks_settled ON asks (settled_id) WHERE settled_id IS NOT NULL;
CREATE INDEX asks_settled_by_agent ON asks (agent_id, settled_id) WHERE settled_id IS NOT NULL;
CREATE INDEX asks_objected ON asks (agent_id, fingerprint, objection_at)
    WHERE objection_at IS NOT NULL;

-- What each Idempotency-Key is bound to, and the final reply that it got.
CREATE TABLE replays (
    agent_id TEXT NOT NULL REFERENCES agents (id),
    key_hash TEXT NOT NULL,
    family TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    vendor TEXT,
    expires_at INTEGER NOT NULL,
    outcome TEXT,
    PRIMARY KEY (agent_id, key_hash)
) STRICT;
CREATE INDEX replays_due ON replays (expires_at);

CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    agent_id TEXT,
    ask_id TEXT,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_agent ON events (agent_id, seq);
