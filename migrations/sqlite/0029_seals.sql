-- The chain that seals the record. Its signed head, and the key that signs it, are in `meta`.
CREATE TABLE seals (
    number INTEGER PRIMARY KEY,
    -- All that had been committed by then is in this seal or an earlier one.
    up_to INTEGER NOT NULL,
    -- The time of the newest decision whose digest uses `salt`.
    newest INTEGER NOT NULL,
    salt BLOB,
    digest BLOB NOT NULL,
    links BLOB NOT NULL
) STRICT;
CREATE INDEX seals_with_salt ON seals (newest) WHERE salt IS NOT NULL;

-- What is still to be sealed, and has no event to say so: outcomes, and all that is older than the chain.
CREATE TABLE unsealed (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;

INSERT INTO meta (name, value) SELECT 'sealed by events after', CAST(COALESCE(MAX(seq), 0) AS TEXT) FROM events;
INSERT INTO unsealed (kind, id) SELECT 'decision', id FROM decisions;
INSERT INTO unsealed (kind, id) SELECT 'outcome', id FROM decisions WHERE outcome_status IS NOT NULL;
INSERT INTO unsealed (kind, id) SELECT 'setting', CAST(seq AS TEXT) FROM events WHERE type = 'setting.changed';
