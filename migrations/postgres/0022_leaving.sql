-- Who set it, and so knows its secret. It has no reference, since an admin may keep it when they leave.
ALTER TABLE callbacks ADD COLUMN set_by TEXT COLLATE "C";
UPDATE callbacks SET set_by = (SELECT owner_id FROM agents WHERE agents.id = callbacks.agent_id);

-- Those who were removed and have not been let in again. An allowed domain does not admit them.
CREATE TABLE removed_people (
    email TEXT COLLATE "C" PRIMARY KEY,
    -- Who they were at the provider, where their address can change.
    issuer TEXT COLLATE "C",
    subject TEXT COLLATE "C"
);
