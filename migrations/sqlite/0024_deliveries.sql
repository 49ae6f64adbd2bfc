-- Everything that is to be sent: notices of asks, updates of chat messages, mailed links and callbacks.
CREATE TABLE deliveries (
    -- A channel's id, an agent's id, or '' for the mail server. It is the key of the job that sends it.
    recipient TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    ask_id TEXT,
    -- What else its kind needs, as JSON. A message is written when it is sent, so it obeys its ask's retention.
    content TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    -- When it is next sent. NULL while it is kept with nothing to send.
    due_at INTEGER,
    -- If NULL, it is tried for as long as there is something to say.
    give_up_at INTEGER,
    attempts INTEGER NOT NULL,
    attempted_at INTEGER,
    -- Set while its latest attempt is one that failed.
    error TEXT,
    -- Rises whenever its ask changes, so that a change during an attempt is sent too.
    changes INTEGER NOT NULL,
    PRIMARY KEY (recipient, id)
) STRICT;
CREATE INDEX deliveries_due ON deliveries (recipient, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_by_age ON deliveries (give_up_at) WHERE give_up_at IS NOT NULL;
CREATE INDEX deliveries_in_chat ON deliveries (ask_id) WHERE kind = 'chat_update';

INSERT INTO deliveries (recipient, id, kind, ask_id, content, created_at, due_at, attempts, changes)
SELECT channel_id, ask_id, 'notice', ask_id, 'null', COALESCE((SELECT created_at FROM asks WHERE asks.id = ask_id), 0),
       due_at, attempts, 0
FROM outbox;

-- A message is followed for 14 days.
INSERT INTO deliveries (recipient, id, kind, ask_id, content, created_at, due_at, give_up_at, attempts, error, changes)
SELECT channel_id, 'message ' || conversation || ' ' || message_id, 'chat_update', ask_id,
       CAST(json_object('place', json_object('conversation', conversation, 'id', message_id), 'shown', shown) AS TEXT),
       posted_at, due_at, posted_at + 1209600000, attempts, CASE WHEN attempts > 0 THEN 'the update failed' END, changes
FROM chat_messages;

INSERT INTO deliveries (recipient, id, kind, content, created_at, due_at, attempts, changes)
SELECT '', token_hash, 'link_mail', CAST(json_object('link', link) AS TEXT), due_at, due_at, attempts, 0
FROM letters;
-- From now on it is sending the last mail that ends an outage.
DELETE FROM outages WHERE channel_type = 'email' AND NOT EXISTS (SELECT 1 FROM letters);

INSERT INTO deliveries (recipient, id, kind, ask_id, content, created_at, due_at, give_up_at, attempts, attempted_at, error, changes)
SELECT agent_id, id, 'callback', ask_id, CAST(json_object('type', type, 'summary', summary) AS TEXT),
       created_at, due_at, give_up_at, attempts, attempted_at, error, 0
FROM callback_deliveries;

DROP TABLE outbox;
DROP TABLE chat_messages;
DROP TABLE letters;
DROP TABLE callback_deliveries;
