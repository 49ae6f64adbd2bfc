//! Searching and paging a list that is small enough to be read whole, such as the agents or the people.

use super::input::trim;

#[derive(Debug, Clone, Default)]
pub(crate) struct Search {
    /// In lower case. An item must have them all.
    words: Vec<String>,
    /// The key of the last item on the page before.
    cursor: Option<String>,
    /// With none, there is one page.
    limit: Option<usize>,
}

impl Search {
    pub fn new(text: Option<&str>, cursor: Option<&str>, limit: Option<u32>) -> Self {
        let words = trim(text.unwrap_or_default()).split_whitespace();
        Self {
            words: words.map(str::to_lowercase).collect(),
            cursor: cursor
                .map(trim)
                .filter(|it| !it.is_empty())
                .map(str::to_lowercase),
            limit: limit.map(|it| it as usize),
        }
    }

    pub fn finds(&self, texts: &[&str]) -> bool {
        let text = texts.join(" ").to_lowercase();
        self.words.iter().all(|it| text.contains(it))
    }

    pub fn is_first_page(&self) -> bool {
        self.cursor.is_none()
    }

    /// Cuts `items` down to the page, in the order of their keys, and gives the cursor of the next.
    pub fn keep_page<T>(&self, items: &mut Vec<T>, key: impl Fn(&T) -> String) -> Option<String> {
        items.retain(|it| self.cursor.as_ref().is_none_or(|cursor| key(it) > *cursor));
        items.sort_by_cached_key(&key);
        let limit = self.limit.filter(|it| *it < items.len())?;
        items.truncate(limit);
        items.last().map(key)
    }
}
