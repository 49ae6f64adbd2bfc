//! What an agent may do once it has acquired a connection: try requests, and publish tools.

use serde_json::{Value, json};

use super::Toolbox;
use super::send::Sending;
use crate::domain::accounts::agent::Agent;
use crate::domain::audit::kept::{HASH_PURPOSE, Recordable};
use crate::domain::base::id::DecisionId;
use crate::domain::base::json::Json;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::call::{Action, Badge, Call, ToolCall};
use crate::domain::connections::connection::{Connection, ConnectionFacts};
use crate::domain::connections::toolbox::{
    Definition, Delivery, RequestTemplate, Tool, ToolName, VendorRequest,
};
use crate::domain::policy::PolicyMatch;
use crate::domain::policy::decided_by::Stage;
use crate::domain::policy::outcome::{Outcome, Status};
use crate::service::base::agent_tx::AgentTx;
use crate::service::base::shares::Shares;
use crate::service::connections::connected;
use crate::service::{Error, Result, access};
use crate::wire::DryRunReply;

/// The most tools of one owner, which bounds what listing them takes.
const MAX_TOOLS: u32 = 500;

impl Toolbox {
    /// Sends a request that only reads and that no rule stops. Any other is only described.
    pub async fn dry_run(
        &self,
        agent: &Agent,
        vendor: &str,
        template: RequestTemplate,
    ) -> Result<DryRunReply> {
        let connection = self.acquired(agent, vendor).await?;
        let request = template.written_for(&connection.spec)?;
        let args = json!({ "method": request.method, "url": request.url });
        let deed = self.deed(&connection, "dry_run", &args, Some(&request))?;
        let only_reads = request.only_reads(&connection.spec);
        let as_a_tool = AnalysedCall::new(as_a_tool(deed.0.call.clone(), only_reads));
        let clearance = self
            .with_acquired(agent, &connection, move |locked| async move {
                locked.clear_dry_run(&deed, &as_a_tool, only_reads).await
            })
            .await?;
        let not_sent = |message: &str, status| DryRunReply {
            sent: false,
            status,
            message: format!("Not sent: {message}"),
            request: request.clone(),
            result: None,
            ask: None,
        };
        let decision = match clearance {
            Clearance::Send(decision) => decision,
            Clearance::Declined(message) => return Ok(not_sent(&message, Some(Status::Declined))),
            Clearance::Describe(why) => {
                let advice = format!(
                    "To send this {}, publish it as a tool and run that.",
                    request.method
                );
                return Ok(not_sent(&format!("{why}. {advice}"), None));
            }
        };
        let sending = Sending {
            agent: agent.clone(),
            connection: connection.id,
            request: request.clone(),
            unattended: false,
            key: None,
            decision,
        };
        let sent = self.send(sending).await?;
        Ok(DryRunReply {
            sent: sent.result.outcome != Delivery::NotSent,
            status: None,
            message: sent.message,
            request,
            result: Some(sent.result),
            ask: sent.credential_ask,
        })
    }

    /// Publishing the same definition again keeps its version.
    pub async fn publish(
        &self,
        agent: &Agent,
        name: &str,
        definition: Definition,
    ) -> Result<(Tool, Connection)> {
        let name = ToolName::parse(name)?;
        let connection = self.acquired(agent, &name.vendor).await?;
        let spec = connection.spec.clone();
        let definition = self
            .shares
            .compute(Some(agent.id), Shares::COSTLY, move || {
                definition.checked(&spec)
            })
            .await??;
        let mut tool = Tool {
            owner: agent.owner,
            name,
            definition,
            revision: 1,
            connection: connection.id,
            published_by: agent.name.clone(),
            published_at: self.clock.now(),
        };
        let args = json!({ "name": tool.name.to_string(), "method": tool.definition.request.method, "path": tool.definition.request.path });
        let deed = self.deed(&connection, "publish_tool", &args, None)?;
        let published = self.with_acquired(agent, &connection, |locked| async move {
            tool.revision = locked.tx.save_tool(&tool).await?;
            if locked.tx.tool_count(tool.owner).await? > MAX_TOOLS {
                return Err(Error::Conflict(format!(
                    "The toolbox is full, at {MAX_TOOLS} tools. Its owner can remove some."
                )));
            }
            locked.record_acquired(&deed).await?;
            Ok(tool)
        });
        let tool = published.await?;
        self.close_outdated(tool.owner, &tool.name).await?;
        Ok((tool, connection))
    }

    /// Describes something that an acquire approval lets an agent do as a call of the tool `name`.
    fn deed(
        &self,
        connection: &Connection,
        name: &str,
        args: &Value,
        request: Option<&VendorRequest>,
    ) -> Result<Deed> {
        let args = Json::of(args).map_err(|it| Error::Internal(it.into()))?;
        let tool = ToolCall {
            connection: Some(connection.spec.vendor.clone()),
            ..ToolCall::new(name.to_owned(), args)
        };
        let facts = ConnectionFacts {
            request: request.cloned(),
            ..connection.facts()
        };
        let call = Call {
            connection: Some(facts),
            ..Call::new(Action::Tool(tool))
        };
        let recordable = Recordable::of(&call, &self.config.keys.current(HASH_PURPOSE));
        Ok((AnalysedCall::new(call), recordable))
    }

    /// The connection, if `agent` has acquired it.
    pub(super) async fn acquired(&self, agent: &Agent, vendor: &str) -> Result<Connection> {
        let connection = connected(&self.store, agent.owner, vendor).await?;
        let policy = self.compiled.of(&self.store, agent).await?;
        access::check_acquired(&policy, &connection.spec.vendor, self.clock.now())?;
        Ok(connection)
    }

    /// Checks the same again under the agent's lock, which a revoke takes too, and runs `work`.
    async fn with_acquired<T, F>(
        &self,
        agent: &Agent,
        connection: &Connection,
        work: impl FnOnce(AgentTx) -> F + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let id = connection.id;
        self.locks
            .as_agent(agent, move |locked| async move {
                let connection = locked.tx.connection(id).await?.ok_or(Error::NotConnected)?;
                access::check_acquired(&locked.policy, &connection.spec.vendor, locked.now)?;
                work(locked).await
            })
            .await
    }
}

type Deed = (AnalysedCall, Recordable);

/// What becomes of a dry run.
enum Clearance {
    Send(Option<DecisionId>),
    Declined(String),
    Describe(&'static str),
}

/// A dry run as rules see it: a call of the vendor's tool `dry_run`.
fn as_a_tool(mut call: Call, only_reads: bool) -> Call {
    if let Action::Tool(tool) = &mut call.action {
        let vendor = tool.connection.as_deref().unwrap_or_default();
        tool.tool = format!("{vendor}__{}", tool.tool);
        tool.annotations = Some(match only_reads {
            true => Badge::Read.annotations(),
            false => Badge::Write.annotations(),
        });
    }
    call
}

impl AgentTx {
    async fn clear_dry_run(
        &self,
        deed: &Deed,
        as_a_tool: &AnalysedCall,
        only_reads: bool,
    ) -> Result<Clearance> {
        if let Some(denial) = self.policy.denial(as_a_tool, self.now) {
            let outcome = self
                .record_unasked(&deed.0, &deed.1, Outcome::denied(denial))
                .await?;
            return Ok(Clearance::Declined(outcome.message));
        }
        Ok(if !only_reads {
            Clearance::Describe("a dry run sends only a GET or a HEAD that changes nothing")
        } else if self.policy.escalation(as_a_tool, self.now).is_some() {
            Clearance::Describe("a rule says to ask a person first")
        } else {
            Clearance::Send(self.record_acquired(deed).await?)
        })
    }

    /// Records something that the agent did on the strength of its acquire approval.
    async fn record_acquired(&self, (analysed, recordable): &Deed) -> Result<Option<DecisionId>> {
        let approval = self
            .policy
            .acquisition(analysed.call.vendor().unwrap_or_default(), self.now);
        let by = approval.map_or(Stage::Standing.into(), |it| {
            PolicyMatch::Standing(it).decided_by()
        });
        Ok(self
            .record_unasked(analysed, recordable, Outcome::approved(by))
            .await?
            .decision)
    }
}
