//! The search box and the pages of the lists of agents and of people.

use std::borrow::Borrow;

use super::PageContext;
use crate::domain::base::search::Search;

pub(crate) const PAGE: usize = 50;

/// What the page's address asks for.
pub(crate) fn search_of(context: &PageContext) -> Search {
    let query = context.query();
    Search::new(query.get("q"), query.get("cursor"), Some(PAGE as u32))
}

pub(crate) fn typed(context: &PageContext) -> String {
    context.query().get("q").unwrap_or_default().to_owned()
}

/// Whether the list is whole, and so short that a search box would only be in the way.
pub(crate) fn is_short(context: &PageContext, rows: impl Borrow<usize>) -> bool {
    *rows.borrow() <= 10 && typed(context).is_empty() && search_of(context).is_first_page()
}
