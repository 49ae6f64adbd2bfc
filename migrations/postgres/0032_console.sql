-- Every page of the console checks whether an agent has asked for a connection.
CREATE INDEX asks_to_connect ON asks (agent_id) WHERE kind = 'connect';

CREATE INDEX standing_by_giver ON standing (decided_by);

-- What a version changed, in words, so that listing versions reads none of their rules.
CREATE TABLE rule_changes (
    owner TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    words TEXT NOT NULL,
    PRIMARY KEY (owner, number),
    FOREIGN KEY (owner, number) REFERENCES rule_versions (owner, number) ON DELETE CASCADE
);
