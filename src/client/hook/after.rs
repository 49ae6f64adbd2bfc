//! After a tool: puts on the record how it ended, and who answered its prompt.

use super::Harness;
use super::event::Event;
use super::running::Running;
use crate::client::{Client, Error};
use crate::domain::asks::answer::Choice;

const TWIN: &str = "An equal call had not ended either, and the harness does not tell them apart.";

pub async fn report(harness: Harness, event: &Event, client: &Client) -> Result<(), Error> {
    let Some(call) = Running::of(client, event).end(event) else {
        return Ok(());
    };
    // It ran, and askfirst gave its prompt no yes.
    let at_the_desk = client.answered_at_the_desk(call.prompts, Choice::Approve);
    // If that is refused, the outcome still goes on the record from before the tool.
    let decision = at_the_desk.await.ok().flatten().or(call.decision);
    let Some((decision, mut report)) = decision.zip(harness.dialect().outcome(event)) else {
        return Ok(());
    };
    if call.has_twin {
        report.note = Some(
            report
                .note
                .map_or(TWIN.into(), |why| format!("{why} {TWIN}")),
        );
    }
    client.report(decision, &report).await
}

/// Every call of the batch is over, so a prompt whose tool never ran was declined at the desk.
pub(crate) async fn close_batch(event: &Event, client: &Client) -> Result<(), Error> {
    let running = Running::of(client, event);
    for member in event.batch() {
        if let Some(call) = running.end(&member).filter(|call| !call.settled) {
            let declined = client.answered_at_the_desk(call.prompts, Choice::Decline);
            declined.await?;
        }
    }
    Ok(())
}
