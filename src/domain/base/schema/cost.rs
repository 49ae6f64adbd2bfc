//! Counts the most work that checking a value could take, before any of it is done.
//!
//! A step is about one keyword tried on one value. Every form of a choice and both branches of a
//! condition are counted, so the true work is never more.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::keywords::Role;

/// A check may take this many steps, and some more for each byte of the value.
const STEPS: u64 = 2_000_000;
const STEPS_PER_BYTE: u64 = 4;

/// Work on text is counted in these parts of a step, for each byte.
const PARTS: u64 = 64;
const PARTS_TO_READ: u64 = 1;
const PARTS_TO_PARSE: u64 = 16;
const PARTS_PER_STATE: u64 = 16;

/// A division that floating point cannot do exactly is done with long integers.
const STEPS_TO_DIVIDE: u64 = 16;

/// How often a subschema is gone through for one value. `unevaluatedProperties` and
/// `unevaluatedItems` go through their neighbours again to see what those evaluate, and check
/// each of them again to see whether it counts.
#[derive(Clone, Copy)]
pub(super) struct Passes {
    checking: u64,
    looking: u64,
}

impl Passes {
    pub(crate) const ONE: Self = Self {
        checking: 1,
        looking: 0,
    };

    pub fn total(self) -> u64 {
        self.checking + self.looking
    }

    /// With the passes that `schema`'s own keywords add.
    pub(crate) fn entering(mut self, schema: &Value) -> Self {
        let looks = ["unevaluatedProperties", "unevaluatedItems"].map(|it| schema.get(it));
        self.looking += self.checking * looks.iter().flatten().count() as u64;
        self
    }

    pub(crate) fn of_part(self, keyword: &str, role: Role) -> Self {
        let Self { checking, looking } = self;
        let (checking, looking) = match (role, keyword) {
            (Role::Same, _) => (checking + looking, looking),
            // A choice may stand inside an `if` inside an `allOf`, and each checks it again.
            (Role::Choice, _) => (checking + 3 * looking, looking),
            (_, "contains" | "unevaluatedProperties" | "unevaluatedItems") => (self.total(), 0),
            _ => (checking, 0),
        };
        Self { checking, looking }
    }
}

/// What one subschema costs, and the subschemas in it by what they are tried on.
#[derive(Default)]
pub(super) struct Cost {
    passes: u64,
    /// For any value.
    steps: u64,
    steps_per_number: u64,
    parts_per_byte: u64,
    parts_per_byte_of_name: u64,
    name_patterns: u64,
    /// Whether it goes through every property or item, even with no schema for them.
    lists_members: bool,
    compares_items: bool,
    same: Vec<Cost>,
    by_name: HashMap<String, Cost>,
    additional: Vec<Cost>,
    each_property: Vec<Cost>,
    each_name: Vec<Cost>,
    by_position: Vec<Vec<Cost>>,
    each_item: Vec<Cost>,
}

impl Cost {
    /// The cost of a schema's own keywords.
    pub fn new(keywords: &Map<String, Value>, passes: Passes) -> Self {
        let mut cost = Self {
            passes: passes.total(),
            steps: 1,
            parts_per_byte: PARTS_TO_READ,
            parts_per_byte_of_name: PARTS_TO_READ,
            lists_members: passes.looking > 0,
            ..Self::default()
        };
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                // These are looked up in a hash table.
                ("enum", Value::Array(all)) if all.iter().all(Value::is_string) => {}
                ("enum" | "const" | "required" | "dependentRequired" | "dependencies", _) => {
                    cost.steps += size(value);
                }
                ("format" | "contentEncoding" | "contentMediaType", _) => {
                    cost.parts_per_byte += PARTS_TO_PARSE;
                }
                ("multipleOf", _) => cost.steps_per_number = STEPS_TO_DIVIDE,
                ("uniqueItems", Value::Bool(true)) => cost.compares_items = true,
                _ => {}
            }
        }
        cost
    }

    /// Adds a pattern for strings, which can be in `width` states at once.
    pub(crate) fn match_text(&mut self, width: u64) {
        self.parts_per_byte += width * PARTS_PER_STATE;
    }

    /// Counts matching a pattern against the names of properties.
    pub(crate) fn match_names(&mut self, width: u64) {
        self.parts_per_byte_of_name += width * PARTS_PER_STATE;
        self.name_patterns += 1;
    }

    pub fn add(&mut self, role: Role, name: Option<String>, part: Self) {
        self.lists_members |= !matches!(role, Role::Same | Role::Choice | Role::Unused);
        let name = name.unwrap_or_default();
        match role {
            Role::Same | Role::Choice => {
                self.steps += name.len() as u64 / PARTS;
                self.same.push(part);
            }
            Role::Property => drop(self.by_name.insert(name, part)),
            Role::Matching => self.each_property.push(part),
            Role::Additional => self.additional.push(part),
            Role::Name => self.each_name.push(part),
            Role::Position => {
                let at: usize = name.parse().unwrap_or_default();
                let length = self.by_position.len().max(at + 1);
                self.by_position.resize_with(length, Vec::new);
                self.by_position[at].push(part);
            }
            Role::Item => self.each_item.push(part),
            Role::Unused => {}
        }
    }
}

/// The steps that are left.
pub(super) struct Steps(u64);

impl Steps {
    pub(crate) fn allowed_for(bytes: usize) -> Self {
        Self(STEPS + STEPS_PER_BYTE * bytes as u64)
    }

    /// Whether they are enough to check `value`. Finding out takes no more than they allow.
    pub(crate) fn cover(mut self, cost: &Cost, value: &Value) -> bool {
        self.visit(cost, value).is_some()
    }

    fn spend(&mut self, cost: &Cost, steps: u64) -> Option<()> {
        self.0 = self.0.checked_sub(steps.checked_mul(cost.passes)?)?;
        Some(())
    }

    fn visit(&mut self, cost: &Cost, value: &Value) -> Option<()> {
        self.spend(cost, cost.steps)?;
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(_) => self.spend(cost, cost.steps_per_number)?,
            Value::String(text) => self.spend(cost, on_text(text, cost.parts_per_byte))?,
            Value::Array(items) => {
                if cost.compares_items {
                    self.spend(cost, 4 * size(value))?;
                }
                if cost.lists_members {
                    self.visit_items(cost, items)?;
                }
            }
            Value::Object(fields) if cost.lists_members => self.visit_fields(cost, fields)?,
            Value::Object(_) => {}
        }
        self.visit_all(&cost.same, value)
    }

    fn visit_all(&mut self, costs: &[Cost], value: &Value) -> Option<()> {
        costs.iter().try_for_each(|cost| self.visit(cost, value))
    }

    fn visit_items(&mut self, cost: &Cost, items: &[Value]) -> Option<()> {
        self.spend(cost, items.len() as u64)?;
        for (costs, item) in cost.by_position.iter().zip(items) {
            self.visit_all(costs, item)?;
        }
        for each in &cost.each_item {
            items.iter().try_for_each(|item| self.visit(each, item))?;
        }
        Some(())
    }

    fn visit_fields(&mut self, cost: &Cost, fields: &Map<String, Value>) -> Option<()> {
        for (name, field) in fields {
            let matching = cost.name_patterns + on_text(name, cost.parts_per_byte_of_name);
            self.spend(cost, 1 + matching)?;
            match cost.by_name.get(name) {
                Some(named) => self.visit(named, field)?,
                None => self.visit_all(&cost.additional, field)?,
            }
            self.visit_all(&cost.each_property, field)?;
            if !cost.each_name.is_empty() {
                self.visit_all(&cost.each_name, &name.as_str().into())?;
            }
        }
        Some(())
    }
}

fn on_text(text: &str, parts_per_byte: u64) -> u64 {
    (text.len() as u64).saturating_mul(parts_per_byte) / PARTS
}

/// The steps that it takes to read all of `value`.
fn size(value: &Value) -> u64 {
    1 + match value {
        Value::String(text) => on_text(text, PARTS_TO_READ),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, field)| on_text(name, PARTS_TO_READ) + size(field))
            .sum(),
        _ => 0,
    }
}
