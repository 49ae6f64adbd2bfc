//! Pages of a table, newest first, with a search that stops when its time is up.

use std::time::{Duration, Instant};

use super::query::Conditions;
use super::value::{FromValue, Row, ToValue};
use crate::domain::audit::terms::Terms;
use crate::store::{Db, Result};

/// A page ends early once its rows add up to this many bytes.
const PAGE_BYTES: i64 = 4 << 20;
/// How many rows a search looks through before it checks the time.
const WINDOW: usize = 2000;
/// How many rows' texts are read at once, to look for whole words in them.
const TEXTS: usize = 200;
/// A search gives what it has by this time, which leaves enough to reply within a second.
const PATIENCE: Duration = Duration::from_millis(800);

/// A table with the columns `id`, `size` and `search`, in one of its orders.
pub(in crate::store) struct Order {
    pub table: &'static str,
    pub column: &'static str,
    /// That a row comes after the one with the id `?`, and that it does not.
    pub after: &'static str,
    pub through: &'static str,
}

/// Which rows are wanted.
pub(in crate::store) struct Wanted<'a, Id> {
    pub order: &'a Order,
    /// What an index finds in that order. All the rows of one stretch come before those of the next.
    pub stretches: Vec<Conditions>,
    /// Adds the conditions that are tried on each of those rows.
    pub narrow: &'a (dyn Fn(Conditions) -> Conditions + Sync),
    /// Picks among more ids than a statement could name.
    pub keeps: Option<&'a (dyn Fn(&Id) -> bool + Sync)>,
    pub text: Option<&'a str>,
    pub cursor: Option<Id>,
    pub limit: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::store) enum PageSize {
    /// For rows that will be read whole.
    ByBytes,
    ByRows,
}

impl Db {
    /// The ids on one page, and the cursor of the next if there may be one.
    pub(in crate::store) async fn page_of_ids<Id: ToValue + FromValue + Copy>(
        &self,
        wanted: Wanted<'_, Id>,
        page_size: PageSize,
    ) -> Result<(Vec<Id>, Option<Id>)> {
        let terms = Terms::of(wanted.text.unwrap_or_default());
        let (started, limit) = (Instant::now(), wanted.limit as usize);
        let (mut found, mut cursor) = (Vec::<(Id, i64)>::new(), None);
        'stretches: for stretch in &wanted.stretches {
            cursor = wanted.cursor;
            loop {
                let (step, room) = (Instant::now(), limit + 1 - found.len());
                let rest = stretch.clone().and(wanted.order.after, cursor);
                let (rows, end) = self.next_rows(&wanted, &terms, rest, room).await?;
                found.extend(rows);
                cursor = end;
                // The next step is likely to take as long as this one.
                let is_late =
                    wanted.text.is_some() && started.elapsed() + step.elapsed() > PATIENCE;
                if found.len() > limit || (is_late && cursor.is_some()) {
                    break 'stretches;
                }
                if cursor.is_none() {
                    break;
                }
            }
        }
        let mut room = PAGE_BYTES;
        let fitting = found.iter().take(limit).take_while(|(_, size)| {
            let fits = room > 0 || page_size == PageSize::ByRows;
            room -= size;
            fits
        });
        let ids: Vec<Id> = fitting.map(|(id, _)| *id).collect();
        let next = if ids.len() < found.len() {
            ids.last().copied()
        } else {
            cursor
        };
        Ok((ids, next))
    }

    /// The ids and sizes of the first wanted rows of `rest`, and the last row looked at if more follow.
    async fn next_rows<Id: ToValue + FromValue + Copy>(
        &self,
        wanted: &Wanted<'_, Id>,
        terms: &Terms,
        rest: Conditions,
        room: usize,
    ) -> Result<(Vec<(Id, i64)>, Option<Id>)> {
        let Order {
            table,
            column,
            through,
            ..
        } = *wanted.order;
        let end: Option<Id> = match wanted.text {
            None => None,
            Some(_) => {
                let sql = format!(
                    "SELECT id FROM {table} WHERE {} ORDER BY {column} DESC LIMIT 1 OFFSET {WINDOW}",
                    rest.sql
                );
                self.all(sql, rest.args.clone(), Row::take).await?.pop()
            }
        };
        let mut only = (wanted.narrow)(rest.and(through, end));
        for term in terms.all() {
            only = only.and(r"search LIKE ? ESCAPE '\'", Some(containing(term)));
        }
        let (text, most) = match (terms.has_quotes(), wanted.keeps.is_some()) {
            (true, _) => (", search", TEXTS),
            (false, true) => ("", WINDOW),
            (false, false) => ("", room),
        };
        let sql = format!(
            "SELECT id, size{text} FROM {table} WHERE {} ORDER BY {column} DESC LIMIT {most}",
            only.sql
        );
        let read = |row: &mut Row| {
            let (id, size): (Id, i64) = (row.take()?, row.take()?);
            let is_wanted = wanted.keeps.is_none_or(|keeps| keeps(&id))
                && terms.are_whole_in(&row.take_as_text().unwrap_or_default());
            Ok((is_wanted, (id, size)))
        };
        let rows = self.all(sql, only.args, read).await?;
        let end = rows.get(most - 1).map(|(_, (id, _))| *id).or(end);
        let rows = rows.into_iter().filter(|it| it.0).map(|it| it.1);
        Ok((rows.collect(), end))
    }
}

/// The pattern for any text that holds `text`, in which nothing is a wildcard.
pub(in crate::store) fn containing(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('%', r"\%")
        .replace('_', r"\_");
    format!("%{escaped}%")
}
