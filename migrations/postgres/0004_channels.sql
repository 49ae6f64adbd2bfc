CREATE TABLE channels (
    id TEXT COLLATE "C" PRIMARY KEY,
    person_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    type TEXT NOT NULL,
    -- What may be shown of its URL.
    address TEXT NOT NULL,
    -- Its URL and secret, encrypted.
    endpoint TEXT NOT NULL,
    include_args BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    -- It hears of the events numbered above this. NULL while it is disabled.
    after_seq BIGINT,
    delivered_at BIGINT,
    -- Set while its latest attempt is one that failed.
    failed_at BIGINT,
    error TEXT,
    -- Nothing is sent before `busy_until`, except by the holder of `lease`.
    lease TEXT,
    busy_until BIGINT NOT NULL
);
CREATE INDEX channels_by_person ON channels (person_id);

-- The notifications that are still to be sent.
CREATE TABLE outbox (
    channel_id TEXT COLLATE "C" NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    ask_id TEXT COLLATE "C" NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (channel_id, ask_id)
);
CREATE INDEX outbox_in_turn ON outbox (channel_id, attempts, ask_id);
