//! A form that is shown again: what was typed into it, and why it was refused.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;

use super::fields::Fields;
use super::reply::{Reply, render, status_of, with_status};
use crate::domain::base::input::Invalid;
use crate::service::Error;

/// The controls whose content is never written back into a page.
pub(crate) const SECRETS: [&str; 4] = ["password", "current_password", "secret", "token"];

/// The form that a page is shown again for, so that nothing typed is lost. By default, none.
#[derive(Default)]
pub struct FormState {
    /// Which of the page's forms it is.
    form: String,
    fields: Fields,
    problem: Option<String>,
    /// The field at fault, and what is wrong with it, in words that read on from its label.
    fault: Option<(String, String)>,
    /// The page has that control, and has told the fault beside it.
    is_told: AtomicBool,
    status: StatusCode,
    retry_after: Option<Duration>,
}

impl FormState {
    /// A form that was accepted, and is shown again with its result.
    pub(crate) fn kept(form: &str, mut fields: Fields) -> Self {
        fields.remove(&SECRETS);
        Self {
            form: form.to_owned(),
            fields,
            ..Self::default()
        }
    }

    /// A form that `error` refused. An error that no typing could mend is given back.
    pub fn refused(form: &str, fields: Fields, error: Error) -> Result<Self, Error> {
        let (problem, fault) = match &error {
            Error::NotFound(_) | Error::Forbidden(_) | Error::Unauthorized => return Err(error),
            Error::Invalid(Invalid { field, problem }) => {
                let problem = problem.trim_end_matches('.');
                (
                    format!("{} {problem}.", place_in_words(field)),
                    Some((field.clone(), problem.to_owned())),
                )
            }
            other => (other.to_string(), None),
        };
        error.log();
        Ok(Self {
            fault,
            retry_after: error.retry_after(),
            ..Self::wrong(form, fields, status_of(&error), problem)
        })
    }

    pub(crate) fn wrong(form: &str, fields: Fields, status: StatusCode, problem: String) -> Self {
        Self {
            problem: Some(problem),
            status,
            ..Self::kept(form, fields)
        }
    }

    /// Renders `page`, with the status of the refusal if there was one.
    pub(crate) fn render(&self, page: &impl Template) -> Reply {
        Ok(self.with_status(render(page)?))
    }

    pub(crate) fn with_status(&self, page: Response) -> Response {
        with_status(page, self.status, self.retry_after)
    }

    pub fn is(&self, form: &str) -> bool {
        self.form == form
    }

    /// What is wrong with the control `name`, whose label on the screen is `label`.
    pub fn fault(&self, form: &str, name: &str, label: &str) -> Option<String> {
        self.tell(form, label, |field| {
            let last = field.rsplit('.').next().unwrap_or(field);
            last.split('[').next() == Some(name)
        })
    }

    /// The fault of the control that holds all that is at `path`, such as `args.amount`.
    pub(crate) fn fault_at(&self, form: &str, path: &str, label: &str) -> Option<String> {
        self.tell(form, label, |field| {
            let rest = field.strip_prefix(path);
            rest.is_some_and(|it| it.is_empty() || it.starts_with('.'))
        })
    }

    pub(crate) fn field_at_fault(&self) -> Option<&str> {
        self.fault.as_ref().map(|(field, _)| field.as_str())
    }

    /// Only the first control that claims the fault tells it.
    fn tell(&self, form: &str, label: &str, claims: impl Fn(&str) -> bool) -> Option<String> {
        let (_, problem) = self
            .fault
            .as_ref()
            .filter(|it| self.is(form) && claims(&it.0))?;
        let was_told = self.is_told.swap(true, Ordering::Relaxed);
        (!was_told).then(|| format!("“{label}” {problem}."))
    }

    /// Why the form was refused, unless a control has told it. So it comes after the controls.
    pub(crate) fn problem(&self, form: &str) -> Option<&str> {
        self.problem
            .as_deref()
            .filter(|_| self.is(form) && !self.is_told.load(Ordering::Relaxed))
    }

    /// What was typed into `name`, or what it holds in a fresh form.
    pub fn text<'a>(&'a self, form: &str, name: &str, fresh: &'a str) -> &'a str {
        self.fields
            .get(name)
            .filter(|_| self.is(form))
            .unwrap_or(fresh)
    }

    /// What was typed into each of the controls called `name`.
    pub fn all<'a>(&'a self, form: &str, name: &'a str) -> Vec<&'a str> {
        match self.is(form) {
            true => self.fields.all(name).collect(),
            false => Vec::new(),
        }
    }

    /// Whether the box or radio button with this name and value is on.
    pub(crate) fn is_on(&self, form: &str, name: &str, value: &str, fresh: bool) -> bool {
        match self.is(form) {
            true => self.fields.has(name, value),
            false => fresh,
        }
    }
}

/// A place in JSON that a person typed: `deny[2].pattern` is “pattern” in entry 3 of “deny”.
fn place_in_words(path: &str) -> String {
    let step = |step: &str| {
        let indexed = step.strip_suffix(']').and_then(|it| it.split_once('['));
        match indexed.and_then(|(list, at)| Some((list, at.parse::<u32>().ok()?))) {
            Some((list, at)) => format!("entry {} of “{list}”", u64::from(at) + 1),
            None => format!("“{step}”"),
        }
    };
    let words = Vec::from_iter(path.rsplit('.').map(step)).join(" in ");
    match words.strip_prefix("entry") {
        Some(rest) => format!("Entry{rest}"),
        None => words,
    }
}
