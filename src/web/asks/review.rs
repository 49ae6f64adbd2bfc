//! The page that shows each ticked call whole, before they are approved together.

use askama::Template;

use super::card::{Card, Part, Place, fits_among_others};
use crate::domain::accounts::person::Person;
use crate::domain::base::id::AskId;
use crate::service::{AskDetails, Service};
use crate::web::base::text::Marked;
use crate::web::base::words::count;
use crate::web::base::{FormState, PageContext, Reply, render};

#[derive(Template)]
#[template(path = "asks/review.html")]
struct ReviewPage<'a> {
    context: &'a PageContext,
    cards: Vec<Card<'a>>,
    /// Those that are too long for this page, or that take more than a yes, each with its words.
    left_out: Vec<(AskId, String)>,
    ended: usize,
}

pub async fn show(
    service: &Service,
    person: &Person,
    context: &PageContext,
    ids: &[AskId],
) -> Reply {
    let (mut shown, mut left_out, mut ended) = (Vec::<AskDetails>::new(), Vec::new(), 0);
    for &id in ids {
        let details = service.asks.show(person.viewer(), id).await?;
        if details.ask.state.refusal().is_some() {
            ended += 1;
        } else if fits_among_others(&details.ask)
            && Part::of(&details, &person.email) == Part::MayVote
        {
            shown.push(details);
        } else {
            let (agent, wish) = (details.agent_name, details.ask.call.headline());
            left_out.push((id, format!("{agent} asks to {wish}")));
        }
    }
    let (untouched, mut cards) = (FormState::default(), Vec::new());
    for details in &shown {
        let place = Place::InReview;
        cards.push(Card::load(service, person, context, details, &untouched, place).await?);
    }
    render(&ReviewPage {
        context,
        cards,
        left_out,
        ended,
    })
}
