-- When the person last proved who they are. A sign-in by QR code has that of the one that showed the code.
ALTER TABLE sessions ADD COLUMN proved_at BIGINT NOT NULL DEFAULT 0;
-- What Settings lists. They are NULL for the sign-ins of earlier releases.
ALTER TABLE sessions ADD COLUMN device TEXT;
ALTER TABLE sessions ADD COLUMN network_address TEXT;
ALTER TABLE sessions ADD COLUMN arrived_at BIGINT;

-- A device's pushes end when it is signed out.
ALTER TABLE channels ADD COLUMN session_hash TEXT REFERENCES sessions (token_hash) ON DELETE CASCADE;
CREATE INDEX channels_by_session ON channels (session_hash);

-- QR codes. One that has ended is kept for a day, so that its page can say why.
CREATE TABLE pairings (
    code_hash TEXT PRIMARY KEY,
    session_hash TEXT NOT NULL REFERENCES sessions (token_hash) ON DELETE CASCADE,
    expires_at BIGINT NOT NULL,
    used BIGINT NOT NULL
);
CREATE INDEX pairings_by_session ON pairings (session_hash);

CREATE TABLE passkeys (
    id TEXT COLLATE "C" PRIMARY KEY,
    person_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    -- The host of the public URL when it was added. A browser uses it for no other.
    host TEXT NOT NULL,
    name TEXT NOT NULL,
    credential_id TEXT NOT NULL UNIQUE,
    -- Its public key and counter, as JSON.
    credential TEXT NOT NULL,
    added_at BIGINT NOT NULL,
    used_at BIGINT,
    -- 0 from a change of password until its owner, signed in, has used it again.
    signs_in BIGINT NOT NULL
);
CREATE INDEX passkeys_by_person ON passkeys (person_id);

-- What a browser has been asked to sign. A row is deleted by the first reply to it.
CREATE TABLE passkey_challenges (
    ticket_hash TEXT PRIMARY KEY,
    -- A digest of whose passkey is asked for, and of what it confirms.
    subject TEXT NOT NULL,
    state TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX passkey_challenges_due ON passkey_challenges (expires_at);

-- Runs of `askfirst login`. One that has ended is kept for a day, so that its code can say why.
CREATE TABLE logins (
    device_code_hash TEXT PRIMARY KEY,
    user_code_hash TEXT NOT NULL UNIQUE,
    machine_name TEXT NOT NULL,
    machine_hash TEXT NOT NULL,
    network_address TEXT NOT NULL,
    offers_coding BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    -- Who answered, and the agent that they allowed.
    person_id TEXT COLLATE "C" REFERENCES people (id) ON DELETE CASCADE,
    agent_id TEXT COLLATE "C"
);
CREATE INDEX logins_due ON logins (expires_at);

-- The agent that each of a person's machines logs in as.
CREATE TABLE machines (
    person_id TEXT COLLATE "C" NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    machine_hash TEXT NOT NULL,
    agent_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (person_id, machine_hash)
);

-- A key from a login is stopped while the person who got it is suspended.
ALTER TABLE agent_keys ADD COLUMN from_login BIGINT NOT NULL DEFAULT 0;
ALTER TABLE agent_keys ADD COLUMN stopped BIGINT NOT NULL DEFAULT 0;
