-- 1 once `lapses_at` has passed. The row stays for a while, so that the person is still told of asks.
ALTER TABLE group_members ADD COLUMN has_lapsed INTEGER NOT NULL DEFAULT 0;
