//! Finds many requests' keys and snapshots, with one statement for each sort.

use std::collections::HashMap;

use super::gather::Work;
use super::link::Link;
use crate::store::engine::statement::Lookup;
use crate::store::engine::value::{Row, Value};
use crate::store::{Result, StoreError};

pub(in crate::store) struct Lookups;

impl Work for Lookups {
    type Member = (Lookup, Vec<Value>);
    type Reply = Option<Row>;
    /// So many that all who wait hear at once if the database is down.
    const MOST_MEMBERS: usize = 1024;

    async fn serve(&self, link: &mut Link, members: Vec<Self::Member>) -> Result<Vec<Option<Row>>> {
        let mut found: Vec<_> = members.iter().map(|_| None).collect();
        let mut sorts = HashMap::new();
        for (member, (lookup, args)) in members.into_iter().enumerate() {
            let (_, arrays, members) = sorts
                .entry(lookup.one.name)
                .or_insert_with(|| (lookup.many, vec![Vec::new(); args.len()], Vec::new()));
            members.push(member);
            for (array, value) in arrays.iter_mut().zip(args) {
                array.push(value.into_text());
            }
        }
        for (sql, arrays, members) in sorts.into_values() {
            for mut row in link.run_on_arrays(sql, arrays).await?.rows {
                let place: u32 = row.take()?;
                let member = members.get(place as usize - 1);
                let member = member.ok_or_else(|| StoreError::unexpected("a row is nobody's"))?;
                found[*member] = Some(row);
            }
        }
        Ok(found)
    }
}
