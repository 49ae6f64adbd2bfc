-- The definition that this revision replaced, so that a card can show what has changed.
ALTER TABLE tools ADD COLUMN earlier_definition TEXT;

-- When and why the latest request failed, while none has worked with the credential.
ALTER TABLE connections ADD COLUMN failed_at BIGINT;
ALTER TABLE connections ADD COLUMN failure TEXT;

CREATE INDEX deliveries_failed ON deliveries (recipient, id) WHERE error IS NOT NULL;
