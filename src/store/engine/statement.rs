//! What both databases take and give for one statement.

use std::borrow::Cow;

use tokio_util::task::AbortOnDropHandle;

use super::value::{Row, Value};
use crate::store::{Result, StoreError};

pub(in crate::store) type Sql = Cow<'static, str>;

/// A statement that [`statements!`] has declared, and that a test therefore prepares.
#[derive(Clone, Copy)]
pub struct Named {
    pub file: &'static str,
    pub name: &'static str,
    pub sql: &'static str,
}

inventory::collect!(Named);

/// Declares a constant for each `NAME = "text";`.
macro_rules! statements {
    ($($(#[$doc:meta])* $visible:vis $name:ident = $sql:expr;)+) => {$(
        $(#[$doc])*
        $visible const $name: $crate::store::Named = $crate::store::Named {
            file: file!(),
            name: stringify!($name),
            sql: $sql,
        };
        inventory::submit!($name);
    )+};
}
pub(in crate::store) use statements;

/// A read of one row that nearly every request makes, so that PostgreSQL is asked for many at once.
#[derive(Clone, Copy)]
pub(in crate::store) struct Lookup {
    pub one: Named,
    /// It takes an array for each parameter, and starts each row with its place in them.
    pub many: &'static str,
}

/// Declares a [`Lookup`]. Its text reads each parameter by its name, as `given.NAME`.
macro_rules! lookup {
    ($name:ident($given:literal) of $places:literal = SELECT $($what:expr),+; FROM $from:expr) => {
        const $name: $crate::store::engine::statement::Lookup = {
            $crate::store::engine::statement::statements! {
                $name = concat!("WITH given (", $given, ") AS (VALUES (", $places, ")) SELECT ",
                    $($what,)+ " FROM given CROSS JOIN ", $from);
            }
            $crate::store::engine::statement::Lookup {
                one: $name,
                many: concat!("SELECT given.place, found.* FROM unnest(", $places, ") WITH ORDINALITY AS given (",
                    $given, ", place), LATERAL (SELECT ", $($what,)+ " FROM ", $from, " LIMIT 1) AS found"),
            }
        };
    };
}
pub(in crate::store) use lookup;

/// What may be run: a named statement, or one that is put together from a list's filters. A bare
/// literal may not, since no test would prepare it.
pub(in crate::store) trait Runnable {
    fn sql(self) -> Sql;
}

impl Runnable for Named {
    fn sql(self) -> Sql {
        self.sql.into()
    }
}

impl Runnable for String {
    fn sql(self) -> Sql {
        self.into()
    }
}

impl Runnable for Sql {
    fn sql(self) -> Sql {
        self
    }
}

pub(in crate::store) struct Statement {
    pub sql: Sql,
    pub args: Vec<Value>,
}

impl Statement {
    pub(crate) fn checked(sql: Sql, args: Vec<Value>) -> Result<Self> {
        check_text(&args).map(|()| Self { sql, args })
    }

    /// One with no parameters.
    pub fn plain(text: &'static str) -> Self {
        Self {
            sql: text.into(),
            args: Vec::new(),
        }
    }
}

pub(in crate::store) fn check_text(args: &[Value]) -> Result<()> {
    let has_nul = |arg: &Value| matches!(arg, Value::Text(Some(text)) if text.contains('\0'));
    match args.iter().any(has_nul) {
        true => Err(StoreError::Nul),
        false => Ok(()),
    }
}

/// What a statement gave: its rows, and how many rows it changed.
#[derive(Default)]
pub(in crate::store) struct Output {
    pub rows: Vec<Row>,
    pub changed: u64,
}

/// How much work a read is. SQLite does a lookup on the spot, and moves a scan off the runtime.
#[derive(Clone, Copy)]
pub(in crate::store) enum Cost {
    Lookup,
    Scan,
}

/// Runs `work` in a task of its own, which ends if the caller goes away.
///
/// A caller may stop polling for as long as its client stops reading. Work that holds a turn or a
/// connection, or even a place in the queue for one, must go on without it.
pub(in crate::store) async fn on_its_own<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let task = AbortOnDropHandle::new(tokio::spawn(work));
    task.await.map_err(StoreError::unavailable)?
}
