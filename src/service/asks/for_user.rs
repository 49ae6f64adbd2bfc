//! The asks that a pass reaches, as its user is shown them.

use std::time::Duration;

use tokio::time::Instant;

use super::Asks;
use crate::domain::accounts::pass::Pass;
use crate::domain::accounts::person::Viewer;
use crate::domain::asks::answer::Scope;
use crate::domain::base::id::AskId;
use crate::service::{AskDetails, AskFilter, Error, Page, Reader, Result, access};
use crate::wire::{AnswerRequest, AskRecord};

/// An ask with nothing left in it that is only for staff.
pub(crate) struct UsersAsk(AskDetails);

impl UsersAsk {
    pub(crate) fn details(&self) -> &AskDetails {
        &self.0
    }

    pub(crate) fn record(&self) -> AskRecord {
        let mut view = self.0.view();
        view.answer = self.0.ask.state.answer().cloned();
        AskRecord::new(view, &self.0.ask)
    }
}

impl Asks {
    pub(crate) async fn show_to_user(&self, pass: &Pass, id: AskId) -> Result<UsersAsk> {
        access::check_pass_reaches(&self.store, pass, id).await?;
        let details = self.show(Viewer::Agent(pass.agent), id).await?;
        Ok(self.as_user_sees(pass, &details))
    }

    /// Shows the ask once it is no longer open, or after `wait`.
    pub(crate) async fn watch_for_user(
        &self,
        pass: &Pass,
        id: AskId,
        wait: Duration,
    ) -> Result<UsersAsk> {
        access::check_pass_reaches(&self.store, pass, id).await?;
        if !wait.is_zero() {
            self.hold(id, Instant::now() + wait).await?;
            access::live_pass(&self.store, &pass.token, self.clock.now()).await?;
        }
        self.show_to_user(pass, id).await
    }

    pub(crate) async fn asks_of_user(
        &self,
        pass: &Pass,
        filter: AskFilter,
    ) -> Result<Page<UsersAsk>> {
        // Either would let a user find out by trial what they are not shown.
        for (field, given) in [("q", &filter.text), ("session", &filter.session)] {
            if given.is_some() {
                return Err(Error::invalid(field, "is not a filter for a pass"));
            }
        }
        let filter = AskFilter {
            pass: Some(pass.clone()),
            ..filter
        };
        let page = self.asks(Reader::of_pass(pass), &filter).await?;
        Ok(Page {
            items: Vec::from_iter(page.items.iter().map(|it| self.as_user_sees(pass, it))),
            next: page.next,
        })
    }

    pub(crate) fn as_user_sees(&self, pass: &Pass, details: &AskDetails) -> UsersAsk {
        let shown = details.shown_to(Reader::of_pass(pass));
        let ask = shown.ask.as_its_user_sees_it();
        UsersAsk(AskDetails {
            url: self.config.public_url.absolute(&pass.path(Some(ask.id))),
            agent_name: shown.agent_name.clone(),
            offers: shown.offers.clone(),
            asks_every_time: false,
            always_first: false,
            has_callback: false,
            agent_is_suspended: false,
            agent_is_deleted: false,
            tally: None,
            waits_for_user: shown.waits_for_user,
            ask,
        })
    }

    /// A user answers once, for the call as it is shown. An answer that comes too late is refused
    /// here, so that it does not wait for the agent's lock.
    pub(super) async fn check_users_answer(
        &self,
        pass: &Pass,
        id: AskId,
        request: &AnswerRequest,
    ) -> Result<()> {
        let state = self.show_to_user(pass, id).await?.0.ask.state;
        let beyond = [
            ("scope", request.scope.is_some_and(|it| it != Scope::Once)),
            ("args", request.args.is_some()),
            ("seconds", request.seconds.is_some()),
            ("credential", request.credential.is_some()),
        ];
        if let Some((field, _)) = beyond.iter().find(|(_, is_given)| *is_given) {
            let problem = "cannot be set with a pass, which answers once and with no edit";
            return Err(Error::invalid(*field, problem));
        }
        state.refusal().map_or(Ok(()), |it| Err(it.into()))
    }
}
