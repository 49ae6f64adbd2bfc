//! The job that takes presses and commands from one chat service. Its lease keeps it to one replica.
//!
//! Each is noted in the database before it is acted on. If the process dies in between, the press
//! is lost and its buttons stay, which is safer than answering again after an Undo.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::Notices;
use crate::domain::asks::answer::{Choice, Scope};
use crate::domain::asks::answerer::{Answerer, Via};
use crate::domain::asks::ask::State;
use crate::domain::base::job::{Job, JobKind, NextRun, backoff};
use crate::domain::base::time::{DAY, MINUTE};
use crate::domain::call::Action;
use crate::domain::notify::chat::{ChatProvider, ChatUser};
use crate::domain::notify::press::{Press, Says};
use crate::outbound::chat::{Act, Chat, Incoming, ReplyTo};
use crate::outbound::notify::Undelivered;
use crate::service::{Error, Result, access};
use crate::store::{AT_ONCE, Tx};
use crate::wire::AnswerRequest;

/// The least time from one connection to the next.
const RECONNECT_PACE: Duration = Duration::from_secs(1);
/// Nobody can answer from chat meanwhile, so this is far shorter than other work waits.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Telegram keeps an update for one day, and Slack retries for minutes.
const RECEIPTS_LAST: Duration = DAY.saturating_mul(2);

impl Notices {
    pub(in crate::service) async fn schedule_listening(&self) -> Result<()> {
        for chat in &*self.chats {
            let job = Job::new(JobKind::Listen, chat.provider());
            self.store
                .write(move |tx| async move { tx.schedule(&job, AT_ONCE).await })
                .await?;
        }
        Ok(())
    }

    pub(in crate::service) async fn tidy_chat(&self) -> Result<()> {
        // A replica that has no token yet, as in a rolling restart, drops the job.
        self.schedule_listening().await?;
        let now = self.clock.now();
        let tidy = move |tx: Tx| async move {
            tx.delete_lapsed_chat_codes(now).await?;
            Ok(tx.delete_chat_receipts_before(now - RECEIPTS_LAST).await?)
        };
        self.store.write(tidy).await
    }

    pub(in crate::service) async fn listen_to_chat(&self, provider: &str) -> Result<NextRun> {
        let Some(chat) = provider.parse().ok().and_then(|it| self.chat(it)) else {
            return Ok(NextRun::Never);
        };
        let Err(Undelivered {
            error, retry_after, ..
        }) = self.listen_until_shutdown(chat).await
        else {
            return Ok(NextRun::At(AT_ONCE));
        };
        tracing::warn!(provider, error, "listening to chat failed");
        let (kind, now) = (chat.provider().channel_type(), self.clock.now());
        let note = move |tx: Tx| async move { tx.note_outage(kind, &error, now).await };
        let pause = backoff(self.store.write(note).await?).min(LONGEST_PAUSE);
        Ok(NextRun::NotBefore(
            now + pause.max(retry_after.unwrap_or_default()),
        ))
    }

    async fn listen_until_shutdown(&self, chat: &Chat) -> Result<(), Undelivered> {
        let (provider, shutdown) = (chat.provider(), &self.shutdown);
        while let Some(listener) = shutdown.run_until_cancelled(chat.listen()).await {
            let (mut listener, began) = (listener?, Instant::now());
            let clear =
                move |tx: Tx| async move { Ok(tx.end_outage(provider.channel_type()).await?) };
            self.store
                .write(clear)
                .await
                .unwrap_or_else(|error: Error| error.log());
            while let Some(next) = shutdown.run_until_cancelled(listener.next()).await
                && let Some(incoming) = next?
            {
                self.take_from_chat(provider, incoming).await;
            }
            shutdown
                .run_until_cancelled(sleep_until(began + RECONNECT_PACE))
                .await;
        }
        Ok(())
    }

    async fn take_from_chat(&self, provider: ChatProvider, incoming: Incoming) {
        let Incoming {
            id,
            user,
            act,
            reply_to,
        } = incoming;
        let now = self.clock.now();
        let claim =
            move |tx: Tx| async move { Ok(tx.insert_chat_receipt(provider, &id, now).await?) };
        let said = match (self.store.write(claim).await, act) {
            (Ok(false), _) => return,
            (Ok(true), Act::Press(value)) => self.press(provider, &user, &value).await,
            (Ok(true), Act::Command(command)) => self.obey(provider, user, command).await,
            (Err(error), _) => Err(error),
        };
        let text = said.unwrap_or_else(|error| {
            error.log();
            match error {
                Error::NotFound(_) => {
                    "Nothing was changed: you may not answer this ask.".to_owned()
                }
                Error::Unavailable(_) | Error::Internal(_) | Error::ShuttingDown => {
                    "askfirst could not take that just now. Try again shortly.".to_owned()
                }
                refusal => format!("Nothing was changed. {refusal}"),
            }
        });
        // A slow reply must not hold up the next person's press.
        let notices = self.clone();
        let tell = async move { notices.tell(provider, &reply_to, &text).await };
        self.tasks
            .spawn(self.shutdown.clone().run_until_cancelled_owned(tell));
    }

    /// Answers as the person whom `user` is linked to, and gives what to tell them.
    async fn press(&self, provider: ChatProvider, user: &ChatUser, value: &str) -> Result<String> {
        access::check_not_restored(&self.store).await?;
        let Some(person) = self.person_in_chat(provider, user).await? else {
            return Ok(format!(
                "Nothing was changed: this {} account is not linked. Sign in to askfirst, and link it under Settings, then Channels.",
                provider.name()
            ));
        };
        let Some(press) = Press::read(value, &self.config.keys) else {
            return Ok(
                "Nothing was changed: this button no longer works. Open the link to answer."
                    .to_owned(),
            );
        };
        let (decision, answer) = match press.says {
            Says::Yes => (Choice::Approve, None),
            Says::No => (Choice::Decline, None),
            Says::Choice(at) => {
                match self
                    .asks
                    .show(person.viewer(), press.ask)
                    .await?
                    .ask
                    .call
                    .action
                {
                    Action::Question { choices, .. } => {
                        (Choice::Approve, choices.into_iter().nth(at))
                    }
                    _ => return Err(Error::NotFound("ask")),
                }
            }
        };
        let request = AnswerRequest {
            scope: Some(Scope::Once),
            revision: Some(press.revision).filter(|it| *it > 0),
            answer,
            ..AnswerRequest::new(decision)
        };
        let via = match provider {
            ChatProvider::Slack => Via::Slack,
            ChatProvider::Telegram => Via::Telegram,
        };
        let by = Answerer::person(&person, via, None);
        let shown = self.asks.answer(&by, press.ask, request).await?.shown;
        if let Some(tally) = shown
            .tally
            .filter(|_| shown.ask.state.name() == State::Open)
        {
            return Ok(tally.word_to_voter());
        }
        Ok(match press.says {
            Says::Yes => "You approved this call, once.".to_owned(),
            Says::No => "You declined it.".to_owned(),
            Says::Choice(at) => format!("You answered with choice {}.", at + 1),
        })
    }

    /// A reply is of use only while the person is looking, so it waits out one short rate limit at most.
    async fn tell(&self, provider: ChatProvider, to: &ReplyTo, text: &str) {
        let Some(chat) = self.chat(provider) else {
            return;
        };
        let mut told = chat.reply(to, text).await;
        let wait = told.as_ref().err().and_then(|it| it.retry_after);
        if let Some(wait) = wait.filter(|it| *it <= MINUTE) {
            sleep(wait).await;
            told = chat.reply(to, text).await;
        }
        if let Err(undelivered) = told {
            tracing::warn!(%provider, error = undelivered.error, "a reply in chat failed");
        }
    }
}
