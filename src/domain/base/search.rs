//! Searching and paging the lists of agents, people and groups.
//!
//! Words are matched here, since SQLite cannot compare letters beyond ASCII without regard to case.

use super::input::{Invalid, trim};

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

    pub fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    pub fn finds(&self, texts: &[&str]) -> bool {
        !self.has_words() || {
            let text = texts.join(" ").to_lowercase();
            self.words.iter().all(|it| text.contains(it))
        }
    }

    /// Some of the words that SQL can look for too, so that few items need be read.
    pub fn plain_words(&self) -> Vec<&str> {
        let words = self.words.iter().map(String::as_str);
        let plain = words.filter(|it| it.bytes().all(|it| it.is_ascii_graphic()));
        plain.take(4).collect()
    }

    pub fn is_first_page(&self) -> bool {
        self.cursor.is_none()
    }

    /// The key that the page starts after, as `read` understands it.
    pub fn after<T>(&self, read: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>, Invalid> {
        let unknown = || Invalid::new("cursor", "must be the `next` of an earlier page");
        let key = |cursor: &str| read(cursor).filter(|_| !cursor.contains(char::is_control));
        let cursor = self.cursor.as_deref();
        cursor.map(|it| key(it).ok_or_else(unknown)).transpose()
    }

    /// How many items to read, to fill the page and learn whether there is another. `None` is all.
    pub fn items_needed(&self) -> Option<usize> {
        self.limit.filter(|_| !self.has_words()).map(|it| it + 1)
    }

    /// Cuts `items`, which are in the order of their keys, down to the page. Gives the cursor of the next.
    pub fn keep_page<T>(&self, items: &mut Vec<T>, key: impl Fn(&T) -> String) -> Option<String> {
        let limit = self.limit.filter(|it| *it < items.len())?;
        items.truncate(limit);
        items.last().map(key)
    }

    /// [`Self::keep_page`] for a whole list in any order, whose keys are in lower case.
    pub fn sort_and_keep_page<T>(
        &self,
        items: &mut Vec<T>,
        key: impl Fn(&T) -> String,
    ) -> Option<String> {
        items.retain(|it| self.cursor.as_ref().is_none_or(|cursor| key(it) > *cursor));
        items.sort_by_cached_key(&key);
        self.keep_page(items, key)
    }
}
