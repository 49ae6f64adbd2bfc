//! The query of the lists of agents and of people.

use serde::Deserialize;
use utoipa::IntoParams;

use crate::domain::base::input::Invalid;
use crate::domain::base::search::Search;
use crate::http::decisions::{page_size, search_text};

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct SearchQuery {
    /// Words in an agent's name or its owner's address, or in a person's address, role or groups.
    pub q: Option<String>,
    /// From 1 to 200. Without it, the list is not paged.
    pub limit: Option<u32>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

impl SearchQuery {
    pub fn search(&self) -> Result<Search, Invalid> {
        let limit = self.limit.map(|it| page_size(Some(it))).transpose()?;
        let text = search_text(self.q.as_deref())?;
        Ok(Search::new(text.as_deref(), self.cursor.as_deref(), limit))
    }
}
