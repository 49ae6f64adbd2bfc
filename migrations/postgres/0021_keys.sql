-- Keys move out of the agent's row. With no `agents.key_hash`, a replica of release 0.2.0 that is still
-- running can take no call. The row keeps what a call must check under its lock: `keys_version` rises
-- whenever one of its keys is ended, and `paused` is 1 in every row while the server is paused.
ALTER TABLE agents
    ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN suspended_by_admin BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN paused BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN keys_version BIGINT NOT NULL DEFAULT 0;

-- Only a key's digest is kept, and a key that is ended is deleted. `made_by` is a person's id. It is
-- no foreign key, since an admin may keep the keys of someone who is removed.
CREATE TABLE agent_keys (
    id TEXT COLLATE "C" PRIMARY KEY,
    agent_id TEXT COLLATE "C" NOT NULL REFERENCES agents (id),
    key_hash TEXT COLLATE "C" NOT NULL UNIQUE,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    made_by TEXT COLLATE "C" NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT
);
CREATE INDEX agent_keys_by_agent ON agent_keys (agent_id);
CREATE INDEX agent_keys_by_maker ON agent_keys (made_by);

INSERT INTO agent_keys (id, agent_id, key_hash, name, role, made_by, created_at)
SELECT id, id, key_hash, 'First key', 'ask', owner_id, created_at FROM agents WHERE key_hash IS NOT NULL;
UPDATE agents SET deleted = 1 WHERE key_hash IS NULL;
ALTER TABLE agents DROP COLUMN key_hash;

-- A suspension counts as an admin's, unless the log shows that the owner, who is no admin, made it.
UPDATE agents SET suspended_by_admin = 1 WHERE suspended = 1 AND NOT EXISTS (
    SELECT 1 FROM people WHERE people.id = agents.owner_id AND admin = 0 AND (
        SELECT detail FROM events
        WHERE agent_id = agents.id AND type = 'setting.changed' AND detail LIKE '%"summary":"suspended the agent"%'
        ORDER BY seq DESC LIMIT 1
    ) LIKE '%"person":"' || email || '"%');
