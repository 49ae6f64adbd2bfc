//! The page that says what a form will end, before it is sent.

use askama::Template;

use super::page_context::PageContext;
use super::reply::{Reply, render};
use super::text::Marked;
use crate::service::Error;

/// It is shown by opening a form's address, and its button posts to that same address.
#[derive(Default)]
pub struct Confirmation {
    pub question: String,
    /// What a yes does, a sentence each.
    pub consequences: Vec<String>,
    pub button: &'static str,
    /// What the button posts.
    pub fields: Vec<(&'static str, String)>,
    /// The path that Cancel leads to.
    pub back: String,
}

#[derive(Template)]
#[template(path = "base/confirm.html")]
struct ConfirmPage<'a> {
    context: &'a PageContext,
    confirmation: &'a Confirmation,
}

impl Confirmation {
    /// Refuses an auditor, as its button would.
    pub fn show(&self, context: &PageContext) -> Reply {
        let why = "An auditor can read everything, and can change and answer nothing.";
        match context.read_only {
            true => Err(Error::Forbidden(why).into()),
            false => self.show_even_to_auditor(context),
        }
    }

    /// For a change to how the person themselves signs in.
    pub(crate) fn show_even_to_auditor(&self, context: &PageContext) -> Reply {
        render(&ConfirmPage {
            context,
            confirmation: self,
        })
    }
}
