-- 1 once `lapses_at` has passed. The row stays for a while, so that the person is still told of asks.
ALTER TABLE group_members ADD COLUMN has_lapsed BIGINT NOT NULL DEFAULT 0;

-- When the person last added a passkey with no other to vouch for it. NULL once an admin has confirmed it.
ALTER TABLE people ADD COLUMN first_passkey_at BIGINT;
-- Since when these rules have had an entry that asks for a passkey, with no break.
ALTER TABLE rules ADD COLUMN passkey_since BIGINT;
