-- Keys move out of the agent's row. With no `agents.key_hash`, a replica of release 0.2.0 that is still
-- running can take no call. The row keeps what a call must check under its lock: `keys_version` rises
-- whenever one of its keys is ended, and `paused` is 1 in every row while the server is paused.
--
-- SQLite cannot drop a UNIQUE column, so the table is made anew. The rows that refer to it are
-- checked at the commit, by when every agent is back.
PRAGMA defer_foreign_keys = ON;
CREATE TABLE old_agents AS SELECT * FROM agents;
DROP TABLE agents;
CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    owner_id TEXT NOT NULL,
    mode TEXT NOT NULL,
    remember INTEGER NOT NULL,
    policy_version INTEGER NOT NULL,
    open_asks INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    always_first INTEGER NOT NULL DEFAULT 0,
    has_callback INTEGER NOT NULL DEFAULT 0,
    suspended INTEGER NOT NULL DEFAULT 0,
    deleted INTEGER NOT NULL DEFAULT 0,
    suspended_by_admin INTEGER NOT NULL DEFAULT 0,
    paused INTEGER NOT NULL DEFAULT 0,
    keys_version INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX agents_by_owner ON agents (owner_id);
INSERT INTO agents (id, name, owner_id, mode, remember, policy_version, open_asks, created_at,
                    always_first, has_callback, suspended, deleted)
SELECT id, name, owner_id, mode, remember, policy_version, open_asks, created_at,
       always_first, has_callback, suspended, key_hash IS NULL
FROM old_agents;

-- Only a key's digest is kept, and a key that is ended is deleted. `made_by` is a person's id. It is
-- no foreign key, since an admin may keep the keys of someone who is removed.
CREATE TABLE agent_keys (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents (id),
    key_hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    made_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    last_used_at INTEGER
) STRICT;
CREATE INDEX agent_keys_by_agent ON agent_keys (agent_id);
CREATE INDEX agent_keys_by_maker ON agent_keys (made_by);

INSERT INTO agent_keys (id, agent_id, key_hash, name, role, made_by, created_at)
SELECT id, id, key_hash, 'First key', 'ask', owner_id, created_at FROM old_agents WHERE key_hash IS NOT NULL;
DROP TABLE old_agents;

-- A suspension counts as an admin's, unless the log shows that the owner, who is no admin, made it.
UPDATE agents SET suspended_by_admin = 1 WHERE suspended = 1 AND NOT EXISTS (
    SELECT 1 FROM people WHERE people.id = agents.owner_id AND admin = 0 AND (
        SELECT detail FROM events
        WHERE agent_id = agents.id AND type = 'setting.changed' AND detail LIKE '%"summary":"suspended the agent"%'
        ORDER BY seq DESC LIMIT 1
    ) LIKE '%"person":"' || email || '"%');
