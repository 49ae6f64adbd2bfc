//! Tells a channel of an ask, if it is still open and the channel's owner may answer it at this moment.

use super::{Outcome, channel_and_ask};
use crate::domain::asks::ask::State;
use crate::domain::notify::delivery::Delivery;
use crate::domain::notify::notice::Notice;
use crate::outbound::notify::{Content, Message};
use crate::service::notify::Notices;
use crate::service::{Error, Result, access};

pub(super) async fn send(notices: &Notices, delivery: &Delivery) -> Result<Outcome> {
    let (channel, ask) = channel_and_ask(delivery)?;
    let Some(channel) = notices.store.channel(channel).await? else {
        return Ok(Outcome::default());
    };
    let owner = notices.store.person(channel.person).await?;
    let Some(owner) = owner.filter(|it| access::may_act(it) && !channel.disabled) else {
        return Ok(Outcome::default());
    };
    let (notice, round) = match notices.asks.show(owner.viewer(), ask).await {
        Ok(it) if it.ask.state.name() == State::Open => (
            Notice::new(&it.ask, it.agent_name, it.url, channel.include_args)
                .for_channel(channel.kind, &it.ask.call),
            it.ask.ballot().map_or(1, |it| it.announcements),
        ),
        Ok(_) | Err(Error::NotFound(_)) => return Ok(Outcome::default()),
        Err(error) => return Err(error),
    };
    // A reminder is a new message, so receivers must not take it for a repeat.
    let round = match notice.reminder {
        true => format!("_{round}"),
        false => String::new(),
    };
    let message = Message {
        id: format!("msg_{ask}_{}{round}", channel.id),
        content: Content::Ask(Box::new(notice)),
    };
    Ok(notices.send_to(&channel, &message).await?.into())
}
