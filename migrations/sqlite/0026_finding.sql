-- History finds a call under the day on which it was asked, even if it ended on a later one.
CREATE INDEX asks_ended_by_time ON asks (created_at, decision_id) WHERE decision_id IS NOT NULL;

-- What release 0.1.0 kept only as events is about to be put on the record, and then needs its search text too.
INSERT INTO meta (name, value) SELECT 'unmasked below', 'ffffffffffffffffffffffffffffffff'
WHERE EXISTS (SELECT 1 FROM meta WHERE name = 'unrecorded through') ON CONFLICT DO NOTHING;
