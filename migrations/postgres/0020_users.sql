-- The call's `user` and `session`, exactly as they were sent.
ALTER TABLE asks ADD COLUMN end_user TEXT COLLATE "C";
ALTER TABLE asks ADD COLUMN session TEXT COLLATE "C";
-- Arguments may hold a NUL or half a surrogate pair, which PostgreSQL refuses to read. A session never does.
UPDATE asks SET session = regexp_replace(call, '\\u(0000|d[89a-f])', '\\u0020', 'gi')::json ->> 'session'
WHERE call LIKE '%"session":"%';
CREATE INDEX asks_by_user ON asks (end_user, agent_id, settled_id) WHERE end_user IS NOT NULL;
CREATE INDEX asks_by_session ON asks (session) WHERE session IS NOT NULL;

ALTER TABLE decisions ADD COLUMN end_user TEXT COLLATE "C";
CREATE INDEX decisions_by_user ON decisions (end_user, id) WHERE end_user IS NOT NULL;

ALTER TABLE replays ADD COLUMN end_user TEXT COLLATE "C";
