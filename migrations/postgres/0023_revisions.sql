-- On PostgreSQL this rises with every write to anything of the agent's. So changes that were decided
-- without its lock are applied only if it is still the same.
ALTER TABLE agents ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
