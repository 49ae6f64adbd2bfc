//! A tool's arguments, read once however many entries test them. Both may be large.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::recipients::{Recipient, recipients_of};
use crate::domain::base::json::decimal::Decimal;
use crate::domain::base::json::{Json, Node, View};
use crate::domain::call::Call;

/// The longest list whose items are tested.
const MOST_ITEMS: usize = 10_000;

pub(super) struct Arguments<'a> {
    /// Absent for a call that is not a tool's.
    root: Option<Rc<Argument<'a>>>,
    recipients: OnceCell<Vec<Recipient>>,
}

/// One value among them. Each reading of it is made when it is first needed.
pub(super) struct Argument<'a> {
    pub node: Node<'a>,
    view: OnceCell<View<'a>>,
    inside: RefCell<HashMap<String, Option<Rc<Self>>>>,
    fields: OnceCell<HashMap<Cow<'a, str>, Node<'a>>>,
    items: OnceCell<Option<Vec<Rc<Self>>>>,
    number: OnceCell<Option<Decimal>>,
    canonical: OnceCell<String>,
    climbs: OnceCell<bool>,
    loosely: OnceCell<Loosely>,
}

/// A string in lower case, and each item of it if it is a list such as `Kim <kim@example.org>, lee@example.org`.
pub(super) struct Loosely {
    pub whole: String,
    pub items: HashSet<String>,
}

impl<'a> Arguments<'a> {
    pub fn of(args: Option<&'a Json>) -> Self {
        Self {
            root: args.map(|args| Argument::new(args.root())),
            recipients: OnceCell::new(),
        }
    }

    pub(crate) fn of_call(call: &'a Call) -> Self {
        Self::of(call.tool().map(|tool| &tool.args))
    }

    /// Follows a JSON pointer (RFC 6901).
    pub fn at(&self, pointer: &str) -> Option<Rc<Argument<'a>>> {
        let mut steps = pointer.split('/').skip(1);
        steps.try_fold(self.root.clone()?, |outer, step| outer.get(step))
    }

    /// Whether the argument is absent, null or empty. It is not known to be if the way there leads
    /// through a value of another shape, as `/items/price` does when `items` is a list.
    pub fn lacks(&self, pointer: &str) -> bool {
        let Some(mut outer) = self.root.clone() else {
            return true;
        };
        for step in pointer.split('/').skip(1) {
            let is_index = step.parse::<usize>().is_ok();
            let Some(inner) = outer.get(step) else {
                return outer.is_empty()
                    || (outer.is_list() && is_index)
                    || (outer.node.text().starts_with('{') && !is_index);
            };
            outer = inner;
        }
        outer.is_empty()
    }

    pub(crate) fn recipients(&self) -> &[Recipient] {
        let find = || self.root.as_ref().map(|it| recipients_of(it.node));
        self.recipients.get_or_init(|| find().unwrap_or_default())
    }
}

impl<'a> Argument<'a> {
    fn new(node: Node<'a>) -> Rc<Self> {
        Rc::new(Self {
            node,
            view: OnceCell::new(),
            inside: RefCell::default(),
            fields: OnceCell::new(),
            items: OnceCell::new(),
            number: OnceCell::new(),
            canonical: OnceCell::new(),
            climbs: OnceCell::new(),
            loosely: OnceCell::new(),
        })
    }

    fn view(&self) -> &View<'a> {
        self.view.get_or_init(|| self.node.view())
    }

    /// Follows one step of a pointer.
    fn get(&self, step: &str) -> Option<Rc<Self>> {
        let key = step.replace("~1", "/").replace("~0", "~");
        let find = |key: &String| match self.view() {
            View::Object(fields) => {
                let by_name = self
                    .fields
                    .get_or_init(|| fields.iter().rev().cloned().collect());
                by_name.get(key.as_str()).copied()
            }
            View::Array(items) => items.get(key.parse::<usize>().ok()?).copied(),
            _ => None,
        };
        let mut inside = self.inside.borrow_mut();
        inside
            .entry(key)
            .or_insert_with_key(|key| find(key).map(Self::new))
            .clone()
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.node.text(), "null" | "\"\"" | "[]" | "{}")
    }

    pub(crate) fn is_list(&self) -> bool {
        self.node.text().starts_with('[')
    }

    /// Its items, if it is a list and not too long.
    pub fn items(&self) -> Option<&[Rc<Self>]> {
        let read = || match self.view() {
            View::Array(items) if items.len() <= MOST_ITEMS => {
                Some(items.iter().copied().map(Self::new).collect())
            }
            _ => None,
        };
        self.items.get_or_init(read).as_deref()
    }

    pub fn text(&self) -> Option<&str> {
        match self.view() {
            View::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<&Decimal> {
        let parse = || match self.view() {
            View::Number(number) => Decimal::parse(number),
            _ => None,
        };
        self.number.get_or_init(parse).as_ref()
    }

    pub fn canonical(&self) -> &str {
        self.canonical.get_or_init(|| self.node.canonical())
    }

    /// Whether it is a path with a `..` in it.
    pub(crate) fn climbs(&self) -> bool {
        let mut steps = self.text().unwrap_or_default().split(['/', '\\']);
        *self.climbs.get_or_init(|| steps.any(|step| step == ".."))
    }

    pub(crate) fn loosely(&self) -> Option<&Loosely> {
        let text = self.text()?;
        Some(self.loosely.get_or_init(|| {
            let whole = text.trim().to_lowercase();
            let items = whole.split([',', ';', '<', '>', '\n']);
            // A domain means the same with a final dot.
            let items = items
                .map(str::trim)
                .flat_map(|it| [it, it.trim_end_matches('.')]);
            Loosely {
                items: items
                    .filter(|it| !it.is_empty())
                    .map(str::to_owned)
                    .collect(),
                whole,
            }
        }))
    }
}
