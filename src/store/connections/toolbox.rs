//! Published tools, and what came of their runs.

use crate::domain::base::id::{AgentId, PersonId};
use crate::domain::base::keys::digest;
use crate::domain::connections::toolbox::{Definition, Tool, ToolName, VendorResult};
use crate::store::engine::query::Conditions;
use crate::store::engine::statement::statements;
use crate::store::engine::value::{Row, args, json};
use crate::store::{Db, Result, StoreError, Tx};

macro_rules! select {
    () => {
        "SELECT owner_id, name, revision, connection_id, published_by, published_at, definition
         FROM tools WHERE "
    };
}

statements! {
    TOOL = concat!(select!(), "owner_id = $1 AND name = $2");
    EARLIER_DEFINITION = "SELECT earlier_definition FROM tools WHERE owner_id = $1 AND name = $2";
    AGENTS_ASKING = "SELECT id FROM agents WHERE owner_id = $1 AND EXISTS (SELECT 1 FROM asks
        WHERE agent_id = agents.id AND family = $2 AND due_at IS NOT NULL)";
    TOOL_COUNT = "SELECT COUNT(*) FROM tools WHERE owner_id = $1";
    RUN_RESULT = "SELECT result FROM replays WHERE agent_id = $1 AND key_hash = $2";
    SAVE_TOOL = "INSERT INTO tools (owner_id, name, revision, digest, connection_id, published_by,
                           published_at, definition)
        VALUES ($1, $2, 1, $3, $4, $5, $6, $7) ON CONFLICT (owner_id, name) DO UPDATE
        SET revision = tools.revision + CASE tools.digest WHEN $3 THEN 0 ELSE 1 END,
            earlier_definition = CASE tools.digest WHEN $3 THEN tools.earlier_definition
                                 ELSE tools.definition END,
            digest = $3, connection_id = $4, published_by = $5, published_at = $6,
            definition = $7
        RETURNING revision";
    MOVE_TOOL = "UPDATE tools SET owner_id = $3 WHERE owner_id = $1 AND name = $2";
    DELETE_TOOL = "DELETE FROM tools WHERE owner_id = $1 AND name = $2";
    SAVE_RUN_RESULT = "UPDATE replays SET result = $3 WHERE agent_id = $1 AND key_hash = $2";
}

fn read_tool(row: &mut Row) -> Result<Tool> {
    Ok(Tool {
        owner: row.take()?,
        name: ToolName::parse(&row.take::<String>()?).map_err(StoreError::unexpected)?,
        revision: row.take()?,
        connection: row.take()?,
        published_by: row.take()?,
        published_at: row.take()?,
        definition: row.take_json()?,
    })
}

impl Db {
    pub async fn tool(&self, owner: PersonId, name: &ToolName) -> Result<Option<Tool>> {
        self.one(TOOL, args![owner, name.to_string()], read_tool)
            .await
    }

    /// One owner's, or everyone's, by name.
    pub async fn tools(&self, owner: Option<PersonId>) -> Result<Vec<Tool>> {
        let only = Conditions::new("TRUE").and("owner_id = ?", owner);
        let sql = format!("{}{} ORDER BY name, owner_id", select!(), only.sql);
        self.all(sql, only.args, read_tool).await
    }

    /// The owner, their email address and the name of each of one owner's tools, or of everyone's.
    pub(crate) async fn tool_names(
        &self,
        owner: Option<PersonId>,
    ) -> Result<Vec<(PersonId, String, String)>> {
        let only = Conditions::new("people.id = owner_id").and("owner_id = ?", owner);
        let sql = format!(
            "SELECT owner_id, people.email, tools.name FROM tools, people WHERE {}",
            only.sql
        );
        self.all(sql, only.args, |row| {
            Ok((row.take()?, row.take()?, row.take()?))
        })
        .await
    }

    /// The definition that the tool's present one replaced.
    pub(crate) async fn earlier_definition(
        &self,
        owner: PersonId,
        name: &ToolName,
    ) -> Result<Option<Definition>> {
        let args = args![owner, name.to_string()];
        Ok(self
            .one(EARLIER_DEFINITION, args, Row::take_json)
            .await?
            .flatten())
    }

    /// The agents of `owner` that have an open or uncollected ask of this family.
    pub(crate) async fn agents_asking(
        &self,
        owner: PersonId,
        family: &str,
    ) -> Result<Vec<AgentId>> {
        self.all(AGENTS_ASKING, args![owner, family], Row::take)
            .await
    }

    pub(crate) async fn tool_count(&self, owner: PersonId) -> Result<u32> {
        Ok(self.cell(TOOL_COUNT, args![owner]).await?.unwrap_or(0))
    }

    /// What came of the run with this `Idempotency-Key`, once that is known.
    pub(crate) async fn run_result(
        &self,
        agent: AgentId,
        key: &str,
    ) -> Result<Option<VendorResult>> {
        Ok(self
            .one(RUN_RESULT, args![agent, digest(key)], Row::take_json)
            .await?
            .flatten())
    }
}

impl Tx {
    /// Saves `tool`, and gives its revision: the next one, if it replaces another definition.
    pub(crate) async fn save_tool(&self, tool: &Tool) -> Result<i64> {
        let args = args![
            tool.owner,
            tool.name.to_string(),
            digest(&tool.definition.canonical()),
            tool.connection,
            tool.published_by,
            tool.published_at,
            json(&tool.definition)?,
        ];
        let revision = self.cell(SAVE_TOOL, args).await?;
        revision.ok_or_else(|| StoreError::unexpected("a saved tool has no revision"))
    }

    /// It takes the place of a tool of that name which `owner` has.
    pub(crate) async fn move_tool(&self, tool: &Tool, owner: PersonId) -> Result<()> {
        self.delete_tool(owner, &tool.name).await?;
        self.execute(MOVE_TOOL, args![tool.owner, tool.name.to_string(), owner])
            .await
    }

    pub(crate) async fn delete_tool(&self, owner: PersonId, name: &ToolName) -> Result<bool> {
        Ok(self
            .count_changed(DELETE_TOOL, args![owner, name.to_string()])
            .await?
            == 1)
    }

    pub(crate) async fn save_run_result(
        &self,
        agent: AgentId,
        key: &str,
        result: &VendorResult,
    ) -> Result<()> {
        self.execute(SAVE_RUN_RESULT, args![agent, digest(key), json(result)?])
            .await
    }
}
