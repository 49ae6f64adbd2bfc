//! The search box and the pages of a list.

use std::borrow::Borrow;

use super::fields::Fields;
use super::page_context::PageContext;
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

/// The parts of the page's query that say where in its list the reader is.
pub(crate) fn place(context: &PageContext) -> Fields {
    let (query, mut place) = (context.query(), Fields::default());
    for name in ["group", "q", "page", "cursor"] {
        place.set(name, query.get(name));
    }
    place
}

/// `path` with that place, so that a form in the list leads back to it.
pub(crate) fn in_place(context: &PageContext, path: &str) -> String {
    match place(context).encoded().as_str() {
        "" => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

/// One page of a list that is in memory.
pub(crate) struct Paged<T> {
    pub rows: Vec<T>,
    /// From 1.
    pub page: usize,
    pub pages: usize,
    /// How many rows the search finds, on all pages.
    pub found: usize,
}

impl<T> Paged<T> {
    /// The page that the address names, or the nearest that there is. A search looks in each row's `words`.
    pub(crate) fn of(context: &PageContext, mut all: Vec<T>, words: impl Fn(&T) -> String) -> Self {
        let search = search_of(context);
        if search.has_words() {
            all.retain(|it| search.finds(&[&words(it)]));
        }
        let (found, pages) = (all.len(), all.len().div_ceil(PAGE).max(1));
        let wanted = context.query().get("page").and_then(|it| it.parse().ok());
        let page = wanted.unwrap_or(1_usize).clamp(1, pages);
        Self {
            rows: all.into_iter().skip((page - 1) * PAGE).take(PAGE).collect(),
            page,
            pages,
            found,
        }
    }
}
