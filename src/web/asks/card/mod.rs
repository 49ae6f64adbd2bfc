//! The card: who asks, the exact call, the deadline, and the answer.

mod buttons;
mod ending;
pub(super) mod for_user;
pub mod form;
mod inputs;
mod limits;
mod lines;
mod votes;

use std::borrow::Cow;

use askama::Template;
use askama::filters::{HtmlSafe, HtmlSafeOutput};

use self::buttons::Buttons;
pub use self::ending::{Aftermath, CardEnding};
use self::form::{Editor, FORM};
use self::inputs::{Inputs, LISTED_CHOICES};
use self::limits::Boundable;
pub use self::votes::Part;
use crate::domain::accounts::person::Person;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::asks::ask::{Ask, AskState};
use crate::domain::asks::cause::Cause;
use crate::domain::asks::retry::{Change, Retry};
use crate::domain::asks::tally::Tally;
use crate::domain::asks::undo::UndoEffect;
use crate::domain::base::hosts::NamedHosts;
use crate::domain::base::time::DAY;
use crate::domain::call::{Action, Badge, Call, Kind};
use crate::domain::connections::connection::Auth;
use crate::domain::connections::toolbox::ToolChange;
use crate::domain::policy::rating::Risk;
use crate::domain::policy::rules::Period;
use crate::service::{AskDetails, Reader, Readiness, Related, Result, Service, UsersAsk};
use crate::web::base::arguments::Arguments;
use crate::web::base::text::{Marked, Prose, Text};
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext};
use crate::web::connections::Entry;

/// A larger call is shown only on its own card, and never among others.
const MAX_LISTED_BYTES: usize = 32 << 10;

#[derive(Template)]
#[template(path = "asks/card/card.html")]
pub struct Card<'a> {
    context: &'a PageContext,
    /// The ask as this reader may see it.
    pub details: Cow<'a, AskDetails>,
    /// The call that a yes is, or was, for.
    proposed: Cow<'a, Call>,
    pub form_state: &'a FormState,
    place: Place,
    related: Option<Related>,
    aftermath: Aftermath,
    /// What the reader's Undo would do.
    undo: UndoEffect,
    retry: Option<Retry>,
    tool_change: Option<ToolChange>,
    /// Who must enter the credential, if the reader may not.
    key_holder: Option<String>,
    /// Present if the reader's yes needs a passkey.
    passkey: Option<Readiness>,
    /// The most bytes that the form may post.
    form_limit: usize,
}

impl HtmlSafe for Card<'_> {}

#[derive(PartialEq, Eq)]
pub enum Place {
    /// On a page of its own. If the tab was opened for it, answering `closes` the tab.
    Alone { closes: bool },
    /// Beside the list, which answering leads `back` to.
    Listed { back: String },
    /// Among the calls that are about to be approved together. It has no form of its own.
    InReview,
    /// On the page of a pass, which has this `address`.
    ForUser { address: String },
}

impl<'a> Card<'a> {
    pub(super) fn for_user(
        context: &'a PageContext,
        ask: &'a UsersAsk,
        form_state: &'a FormState,
        address: String,
    ) -> Self {
        Self {
            details: Cow::Borrowed(ask.details()),
            proposed: Cow::Borrowed(&ask.details().ask.call),
            place: Place::ForUser { address },
            related: None,
            aftermath: Aftermath::default(),
            undo: UndoEffect::Refused,
            retry: None,
            tool_change: None,
            key_holder: None,
            passkey: None,
            form_limit: 0,
            context,
            form_state,
        }
    }

    pub async fn load(
        service: &Service,
        person: &Person,
        context: &'a PageContext,
        details: &'a AskDetails,
        form_state: &'a FormState,
        place: Place,
    ) -> Result<Self> {
        let ask = &details.ask;
        // Beside the list, the card's cost must not grow with the number of asks.
        let related = match (&place, &ask.state) {
            (Place::Alone { .. }, AskState::Open) => Some(service.asks.related(details).await?),
            _ => None,
        };
        let needs_passkey = form_state.is_on(FORM, "needs_passkey", "on", false)
            || (details.tally.as_ref()).is_some_and(|it| it.needs_passkey_of(&person.email));
        let passkey = match needs_passkey {
            true => Some(service.asks.passkey_readiness(person, ask).await?),
            false => None,
        };
        let details = details.shown_to(Reader::of(person));
        Ok(Self {
            proposed: match &details {
                Cow::Borrowed(_) => as_edited(ask),
                Cow::Owned(masked) => Cow::Owned(as_edited(&masked.ask).into_owned()),
            },
            aftermath: Aftermath::of(service, person, ask).await?,
            undo: service.asks.undo_effect(person, &details).await?,
            retry: service.asks.retry_of(ask).await?,
            tool_change: service.toolbox.change_behind(ask).await?,
            key_holder: service.connections.who_must_enter(person, ask).await?,
            form_limit: service.config.limits.body_bytes,
            passkey,
            context,
            details,
            form_state,
            place,
            related,
        })
    }
}

impl Card<'_> {
    fn ask(&self) -> &Ask {
        &self.details.ask
    }

    fn call(&self) -> &Call {
        &self.proposed
    }

    fn open_tally(&self) -> Option<&Tally> {
        let is_open = self.ask().state.refusal().is_none();
        self.details.tally.as_ref().filter(|_| is_open)
    }

    /// Who edited the call that is shown, if anyone did.
    fn edited_by(&self) -> Option<&str> {
        let ask = self.ask();
        let voter = (ask.ballot().and_then(|it| it.edit.as_ref())).map(|it| it.by.as_str());
        if self.open_tally().is_some() {
            return voter;
        }
        ask.edited_args()?;
        voter.or(ask.state.answer()?.decided_by.person.as_deref())
    }

    fn who_must_enter(&self) -> Option<&str> {
        let is_open = self.ask().state.refusal().is_none();
        self.key_holder.as_deref().filter(|_| is_open)
    }

    fn lacks_passkey(&self) -> bool {
        self.passkey.is_some_and(|it| it.obstacle().is_some())
    }

    fn is_news(&self, change: &ToolChange) -> bool {
        self.ask().created_at.since(change.published_at) < DAY
    }

    fn differences<'c>(&self, change: &'c ToolChange) -> Arguments<'c> {
        Arguments::changed(Change::between(&change.before, &change.now, |_| false))
    }

    /// What the gate would do with the agent's own call, unless no call of its can reach the gate.
    fn next_call(&self) -> Option<String> {
        let is_stopped = self.details.agent_is_suspended || self.context.pause.is_some();
        self.aftermath.next_call(self.ask()).filter(|_| !is_stopped)
    }

    fn part(&self) -> Part {
        Part::of(&self.details, &self.context.email)
    }

    pub(super) fn address(&self) -> String {
        match &self.place {
            Place::ForUser { address } => address.clone(),
            _ => format!("{}/pending/{}", self.context.base, self.ask().id),
        }
    }

    fn is_for_user(&self) -> bool {
        matches!(self.place, Place::ForUser { .. })
    }

    pub(super) fn status_for_user(&self) -> &'static str {
        for_user::status(&self.details)
    }

    pub(super) fn revision(&self) -> u32 {
        self.ask().ballot().map_or(1, |it| it.revision)
    }

    fn closes(&self) -> bool {
        // Signing in at a vendor needs the tab, and so does seeing how the vote stands.
        self.place == Place::Alone { closes: true }
            && !self.ask().call.needs_sign_in()
            && self.details.tally.is_none()
    }

    /// The list to go back to after answering.
    fn back(&self) -> &str {
        match &self.place {
            Place::Listed { back } => back,
            _ => self.form_state.text(FORM, "back", ""),
        }
    }

    /// "*agent* asks to …", with the names in bold.
    fn headline(&self) -> HtmlSafeOutput<String> {
        let call = &self.ask().call;
        let wish = call.headline();
        let name = match &call.action {
            Action::Tool(tool) => tool.tool.as_str(),
            Action::McpServer { server, .. } => server,
            Action::Connect(proposal) => &proposal.name,
            _ => call.connection.as_ref().map_or("", |it| &it.name),
        };
        let (verb, name) = wish
            .strip_suffix(name)
            .map_or((wish.as_str(), ""), |verb| (verb, name));
        let (agent, verb, name) = (Marked(&self.details.agent_name), Marked(verb), Marked(name));
        HtmlSafeOutput(format!(
            r#"<b class="text">{agent}</b> asks to {verb}<b class="text">{name}</b>"#
        ))
    }

    /// The tone and icon of why a person is asked, unless it is the usual reason.
    fn emphasis(&self) -> Option<(&'static str, &'static str)> {
        let cause = &self.ask().grounds.cause;
        match (cause, cause.verdict().map(|it| it.outcome)) {
            (Cause::Uncovered | Cause::Objected | Cause::ForUser, _) => None,
            // The votes name the rule.
            (Cause::EscalateRule(fired), _)
                if fired.entry.approval.is_some()
                    && fired.unjudged.is_none()
                    && self.open_tally().is_some() =>
            {
                None
            }
            (Cause::AskEveryTime(_) | Cause::ServerNeeded(_) | Cause::Removed, _) => {
                Some(("info", "info"))
            }
            (_, Some(Risk::Catastrophic | Risk::Attack)) => Some(("bad", "alert")),
            _ => Some(("warn", "alert")),
        }
    }

    /// The route and label of the button that takes the answer back, and the sentence beside it.
    fn way_back(&self) -> Option<(&'static str, &'static str, &'static str)> {
        let stands = !self.aftermath.standing.is_empty();
        let (ballot, me) = (self.ask().ballot(), &self.context.email);
        let has_vote = ballot.is_some_and(|it| it.votes.iter().any(|it| it.is_of(me)));
        match self.ask().state {
            _ if self.undo == UndoEffect::Refused => None,
            _ if self.undo == UndoEffect::Vote => has_vote.then_some((
                "undo",
                "Take my vote back",
                "Until the agent picks the answer up, you can take your vote back.",
            )),
            _ if undo_revokes(self.ask()) => self.key_holder.is_none().then_some((
                "undo",
                "Undo and revoke",
                "Until the agent picks the answer up, you can take it back. That revokes the connection for all of its owner's agents, and deletes the credential.",
            )),
            _ if can_be_undone(self.ask()) => Some((
                "undo",
                "Undo",
                match self.undo {
                    UndoEffect::Reopen => {
                        "Until the agent picks the answer up, you can take it back and answer again."
                    }
                    _ => {
                        "Until the agent picks the answer up, you can take it back, which closes the ask."
                    }
                },
            )),
            AskState::Closed { .. } if stands => Some((
                "undo",
                "Undo",
                "The ask is closed, but its standing answer holds until you take it back.",
            )),
            AskState::PickedUp { .. } if stands => Some((
                "withdraw",
                "Withdraw",
                "It is too late to undo this call. You can still withdraw the standing answer.",
            )),
            _ => None,
        }
    }

    fn needs_budget_raised_elsewhere(&self) -> bool {
        matches!(self.ask().grounds.cause, Cause::OverBudget(_))
            && self.ask().state.refusal().is_none()
            && !self.details.offers.previews.raise_a_budget()
    }

    fn has_switch(&self) -> bool {
        let may_stand = self.details.offers.approve.offered.contains(&Scope::Always);
        self.ask().call.kind() == Kind::Tool && (may_stand || self.details.asks_every_time)
    }

    fn has_time_limit(&self) -> bool {
        self.ask().call.subject().is_some() || self.ask().call.kind() == Kind::McpServer
    }

    /// Whether the form came back with something in any of these controls, which must then show.
    fn has_typed(&self, controls: &[&str]) -> bool {
        controls
            .iter()
            .any(|it| !self.form_state.text(FORM, it, "").is_empty())
    }

    /// Their controls come after the place where a problem is told.
    fn has_fault_in_limits(&self) -> bool {
        let field = self.form_state.field_at_fault().unwrap_or_default();
        let is_shown = self.has_typed(&["most", "total", "calls"])
            && self.details.offers.previews.grant.is_some();
        is_shown
            && matches!(
                field,
                "when" | "budget.calls" | "budget.sum" | "budget.sum.max"
            )
    }

    fn is_json_edited(&self, json: &str) -> bool {
        inputs::plain_lines(self.form_state.text(FORM, "args", json)) != json
    }

    fn editor(&self) -> Option<Editor<'_>> {
        Editor::of(self.call(), self.form_limit)
    }

    /// The tool's other open asks. Beside the list they have rows of their own.
    fn same_tool(&self) -> &[AskDetails] {
        self.related.as_ref().map_or(&[], |it| &it.same_tool)
    }

    /// What a standing no does to other open asks, if anything.
    fn effect_of_no(&self) -> Option<String> {
        self.details.offers.previews.deny.as_ref()?;
        let others = match self.related.as_ref().map(|it| it.declined_by_no) {
            Some(0) => return None,
            Some(others) => count(others, "other open ask"),
            None if self.context.waiting <= 1 => return None,
            None => "any other open ask that it matches".to_owned(),
        };
        Some(format!("A standing no also declines {others}."))
    }
}

/// Whether its answer, or a vote towards one, can still be taken back.
pub(crate) fn can_be_undone(ask: &Ask) -> bool {
    // A credential that has replaced another cannot.
    let replaces = ask.call.connection.is_some() && ask.call.auth_to_enter().is_some();
    match &ask.state {
        AskState::Open => ask.ballot().is_some_and(|it| !it.votes.is_empty()),
        state => (state.waiting()).is_some_and(|it| it.decision == Choice::Decline || !replaces),
    }
}

/// Whether the answer made a connection, which Undo would revoke.
pub(crate) fn undo_revokes(ask: &Ask) -> bool {
    ask.call.kind() == Kind::Connect && ask.waiting_yes().is_some() && can_be_undone(ask)
}

/// The call with the arguments that a person put in place of the agent's, if one did.
fn as_edited(ask: &Ask) -> Cow<'_, Call> {
    let edited = ask.edited_args().and_then(|it| ask.call.with_args(it).ok());
    edited.map_or_else(|| ask.proposed_call(), Cow::Owned)
}

/// Whether the call can be shown among others with none of it out of view.
pub(crate) fn fits_among_others(ask: &Ask) -> bool {
    let request = ask.call.vendor_request();
    // Only a call's own card names its revision, and asks for a passkey.
    ask.ballot()
        .is_none_or(|it| it.revision == 1 && !it.needs_passkey())
        && ask.call.size().max(request.map_or(0, |it| it.size())) <= MAX_LISTED_BYTES
        && match &ask.call.action {
            Action::Tool(tool) => !Arguments::of(&tool.args).is_folded(),
            Action::Shell(shell) => !Text::new(shell.command.as_str()).is_folded(),
            _ => false,
        }
}

fn has_own_reason(ask: &Ask) -> bool {
    !matches!(ask.grounds.cause, Cause::Uncovered | Cause::AskEveryTime(_))
}
