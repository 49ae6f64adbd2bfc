-- Times are milliseconds since the Unix epoch; flags are 0 or 1; ids are UUIDv7s in hex.

CREATE TABLE meta (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE people (
    id TEXT COLLATE "C" PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    admin BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE personal_tokens (
    id TEXT COLLATE "C" PRIMARY KEY,
    person_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    token_hash TEXT COLLATE "C" NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

-- An agent's row is the lock on everything that belongs to it. A deleted agent keeps its row,
-- with no key, so that its history still has a name.
CREATE TABLE agents (
    id TEXT COLLATE "C" PRIMARY KEY,
    name TEXT NOT NULL,
    owner_id TEXT COLLATE "C" NOT NULL,
    key_hash TEXT COLLATE "C" UNIQUE,
    mode TEXT NOT NULL,
    remember BIGINT NOT NULL,
    policy_version BIGINT NOT NULL,
    open_asks BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX agents_by_owner ON agents (owner_id);

CREATE TABLE approvers (
    person_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    PRIMARY KEY (person_id, agent_id)
);
CREATE INDEX approvers_by_agent ON approvers (agent_id);

-- `owner` is an agent's id, or 'all'.
CREATE TABLE rules (
    owner TEXT COLLATE "C" PRIMARY KEY,
    version BIGINT NOT NULL,
    lists TEXT NOT NULL
);
INSERT INTO rules (owner, version, lists) VALUES ('all', 0, '{}');

CREATE TABLE standing (
    id TEXT COLLATE "C" PRIMARY KEY,
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    effect TEXT NOT NULL,
    entry TEXT NOT NULL,
    session TEXT,
    ask_every_time BIGINT NOT NULL,
    trust_read_only BIGINT NOT NULL,
    note TEXT,
    vendor TEXT,
    decided_by TEXT NOT NULL,
    decided_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX standing_by_agent ON standing (agent_id);

-- In the next three tables, calls with no session have the session ''.
CREATE TABLE halts (
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    session TEXT NOT NULL,
    verdict TEXT NOT NULL,
    halted_at BIGINT NOT NULL,
    PRIMARY KEY (agent_id, session)
);

CREATE TABLE negotiations (
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    session TEXT NOT NULL,
    streak BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    rounds TEXT NOT NULL,
    PRIMARY KEY (agent_id, session)
);

-- A rating in progress, which parallel copies of the call wait for, and then its ruling.
CREATE TABLE ratings (
    id TEXT COLLATE "C" PRIMARY KEY,
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    fingerprint TEXT COLLATE "C" NOT NULL,
    session TEXT NOT NULL,
    lease_until BIGINT NOT NULL,
    joinable BIGINT NOT NULL,
    ruling TEXT
);
CREATE INDEX ratings_by_call ON ratings (agent_id, fingerprint);

CREATE TABLE asks (
    id TEXT COLLATE "C" PRIMARY KEY,
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    -- Shared by the asks for one tool, command, server or connection.
    family TEXT COLLATE "C" NOT NULL,
    fingerprint TEXT COLLATE "C" NOT NULL,
    kind TEXT NOT NULL,
    vendor TEXT,
    state TEXT NOT NULL,
    close_reason TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- When time alone will end it. Set exactly while it is open or its answer waits.
    due_at BIGINT,
    -- When it was picked up or closed.
    ended_at BIGINT,
    -- A UUIDv7 made when it stopped being open, which orders the history.
    settled_id TEXT COLLATE "C",
    -- When a person declined or edited it, unless that has been taken back.
    objection_at BIGINT,
    -- The length of `call` and `grounds`, so that a page of asks can be bounded unread.
    size BIGINT NOT NULL,
    answer TEXT,
    grounds TEXT NOT NULL,
    call TEXT NOT NULL
);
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
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    key_hash TEXT COLLATE "C" NOT NULL,
    family TEXT COLLATE "C" NOT NULL,
    fingerprint TEXT COLLATE "C" NOT NULL,
    vendor TEXT,
    expires_at BIGINT NOT NULL,
    outcome TEXT,
    PRIMARY KEY (agent_id, key_hash)
);
CREATE INDEX replays_due ON replays (expires_at);

CREATE TABLE events (
    seq BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    type TEXT NOT NULL,
    at BIGINT NOT NULL,
    agent_id TEXT COLLATE "C",
    ask_id TEXT COLLATE "C",
    detail TEXT NOT NULL
);
CREATE INDEX events_by_agent ON events (agent_id, seq);
