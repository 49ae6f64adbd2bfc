-- The call's `user` and `session`, exactly as they were sent.
ALTER TABLE asks ADD COLUMN end_user TEXT;
ALTER TABLE asks ADD COLUMN session TEXT;
UPDATE asks SET session = call ->> '$.session' WHERE call ->> '$.session' IS NOT NULL;
CREATE INDEX asks_by_user ON asks (end_user, agent_id, settled_id) WHERE end_user IS NOT NULL;
CREATE INDEX asks_by_session ON asks (session) WHERE session IS NOT NULL;

ALTER TABLE decisions ADD COLUMN end_user TEXT;
CREATE INDEX decisions_by_user ON decisions (end_user, id) WHERE end_user IS NOT NULL;

ALTER TABLE replays ADD COLUMN end_user TEXT;
