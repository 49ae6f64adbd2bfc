//! Builds a query whose conditions depend on a filter.

use super::value::{ToValue, Value};
use crate::domain::accounts::person::Viewer;
use crate::domain::base::id::PersonId;

/// The agents that the person `?` owns or approves for.
macro_rules! agents_of_member {
    () => {
        "(SELECT id FROM agents WHERE owner_id = ?
          UNION ALL SELECT agent_id FROM approvers WHERE person_id = ?)"
    };
}

/// The asks whose approvals name the person `?`, or a group of theirs.
macro_rules! asks_naming {
    () => {
        "(SELECT ask_id FROM ask_voters WHERE who IN (SELECT email FROM people WHERE id = ?
          UNION ALL SELECT 'group:' || group_name FROM group_members WHERE person_id = ? AND has_lapsed = 0))"
    };
}
pub(in crate::store) use asks_naming;

/// The end of a query that gives at most this many rows, or all of them.
pub(in crate::store) fn at_most(rows: Option<usize>) -> String {
    rows.map(|it| format!("LIMIT {it}")).unwrap_or_default()
}

/// Conditions joined by `AND`, with their parameters. Only our own constants become SQL.
#[derive(Clone)]
pub(in crate::store) struct Conditions {
    pub sql: String,
    pub args: Vec<Value>,
}

impl Conditions {
    pub fn new(first: &'static str) -> Self {
        Self {
            sql: first.to_owned(),
            args: Vec::new(),
        }
    }

    /// Adds `condition`, in which each `?` stands for `value`. With no value it adds nothing.
    pub fn and(self, condition: &'static str, value: Option<impl ToValue>) -> Self {
        self.and_value(condition, value.map(|it| it.to_value()))
    }

    pub(crate) fn and_value(mut self, condition: &'static str, value: Option<Value>) -> Self {
        if let Some(value) = value {
            self.args.push(value);
            self.sql.push_str(" AND ");
            self.sql
                .push_str(&condition.replace('?', &format!("${}", self.args.len())));
        }
        self
    }

    /// Adds that `column` is one of `values`.
    pub(crate) fn and_among(mut self, column: &'static str, values: &[impl ToValue]) -> Self {
        let first = self.args.len() + 1;
        self.args.extend(values.iter().map(ToValue::to_value));
        let places: Vec<_> = (first..=self.args.len()).map(|n| format!("${n}")).collect();
        self.sql
            .push_str(&format!(" AND {column} IN ({})", places.join(", ")));
        self
    }

    /// Keeps the rows whose `agent_id` is that of an agent that `viewer` may see.
    pub(crate) fn seen_by(self, viewer: Viewer) -> Self {
        self.by_viewer(
            viewer,
            "agent_id = ?",
            concat!("agent_id IN ", agents_of_member!()),
        )
    }

    /// Keeps the rows of the agents that `viewer` may see, and those whose `person_id` is the viewer's.
    pub(crate) fn seen_by_or_about(self, viewer: Viewer) -> Self {
        self.by_viewer(
            viewer,
            "agent_id = ?",
            concat!("(person_id = ? OR agent_id IN ", agents_of_member!(), ")"),
        )
    }

    /// Keeps the asks that `viewer` may see, which for one who `is_named` are also those that name them.
    pub(crate) fn asks_seen_by(self, viewer: Viewer, is_named: bool) -> Self {
        match is_named {
            true => self.by_viewer(
                viewer,
                "agent_id = ?",
                concat!(
                    "(agent_id IN ",
                    agents_of_member!(),
                    " OR id IN ",
                    asks_naming!(),
                    ")"
                ),
            ),
            false => self.seen_by(viewer),
        }
    }

    /// Keeps the asks that `person` sees only because they name them.
    pub(crate) fn only_named(self, person: PersonId) -> Self {
        self.and(
            concat!(
                "id IN ",
                asks_naming!(),
                " AND agent_id NOT IN ",
                agents_of_member!()
            ),
            Some(person),
        )
    }

    /// Keeps the decisions that `viewer` may see, with those of the asks that name them. It leaves the
    /// choice of index to the other conditions.
    pub(crate) fn seen_by_or_naming(self, viewer: Viewer) -> Self {
        self.by_viewer(
            viewer,
            "agent_id || '' = ?",
            concat!(
                "(agent_id || '' IN ",
                agents_of_member!(),
                " OR ask_id IN ",
                asks_naming!(),
                ")"
            ),
        )
    }

    /// Keeps the events that `viewer` may see, with those about them and those of the asks that name them.
    pub(crate) fn seen_by_about_or_naming(self, viewer: Viewer) -> Self {
        self.by_viewer(
            viewer,
            "agent_id = ?",
            concat!(
                "(person_id = ? OR agent_id IN ",
                agents_of_member!(),
                " OR ask_id IN ",
                asks_naming!(),
                ")"
            ),
        )
    }

    fn by_viewer(self, viewer: Viewer, for_agent: &'static str, for_member: &'static str) -> Self {
        match viewer {
            Viewer::Admin => self,
            Viewer::Agent(agent) => self.and(for_agent, Some(agent)),
            Viewer::Member(person) => self.and(for_member, Some(person)),
        }
    }
}
