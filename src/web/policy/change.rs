//! What each of the editor's forms does to the rules.

use serde::Deserialize;

use super::approval_form::ApprovalForm;
use super::editor::handle;
use super::entry_form::{self, EntryForm};
use crate::domain::base::input::{self, Invalid};
use crate::domain::base::json::Json;
use crate::domain::policy::Pack;
use crate::domain::policy::rules::{Effect, Entry, RuleLists};
use crate::service::{Error, Result};
use crate::web::base::Fields;
use crate::web::base::fields::{filled, ticked};
use crate::wire::read_json;

/// Any of the editor's forms. One with none of these fields is the form for one rule.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RulesForm {
    /// All the rules as JSON, and the version that they were typed over.
    rules: Option<String>,
    version: Option<String>,
    /// The handle of an entry to remove, to show in the form, or that the form replaces.
    remove: Option<String>,
    pub edit: Option<String>,
    #[serde(deserialize_with = "filled")]
    replaces: Option<String>,
    /// A suggested entry to allow, as JSON.
    accept: Option<String>,
    #[serde(deserialize_with = "filled")]
    pack: Option<Pack>,
    #[serde(deserialize_with = "ticked")]
    on: bool,
    /// Show what the change would do, and save nothing.
    #[serde(deserialize_with = "ticked")]
    pub preview: bool,
}

fn side(lists: &mut RuleLists, effect: Effect) -> &mut Vec<Entry> {
    match effect {
        Effect::Allow => &mut lists.allow,
        Effect::Deny => &mut lists.deny,
        Effect::Escalate => &mut lists.escalate,
    }
}

/// Gives the list and the place that the entry had.
fn remove(lists: &mut RuleLists, unwanted: &str) -> Option<(Effect, usize)> {
    Effect::ALL.iter().find_map(|&effect| {
        let entries = side(lists, effect);
        let at = entries
            .iter()
            .position(|it| handle(effect, it) == unwanted)?;
        entries.retain(|it| handle(effect, it) != unwanted);
        Some((effect, at))
    })
}

impl RulesForm {
    /// The form's name on the page.
    pub fn name(&self) -> &'static str {
        match (&self.rules, self.pack) {
            (Some(_), _) => "rules",
            (None, Some(pack)) => pack.as_str(),
            (None, None) => entry_form::FORM,
        }
    }

    /// `lists` as the form changes them. `fields` is all that it posted.
    pub fn apply(&self, mut lists: RuleLists, fields: &Fields) -> Result<RuleLists> {
        if let Some(source) = &self.rules {
            return self.replace_all(source, &lists);
        }
        if let Some(unwanted) = &self.remove {
            remove(&mut lists, unwanted);
            return Ok(lists);
        }
        if let Some(pack) = self.pack {
            let packs = lists.packs.get_or_insert_default();
            packs.retain(|it| *it != pack);
            packs.extend(self.on.then_some(pack));
            return Ok(lists);
        }
        let (effect, total, entry) = match &self.accept {
            Some(json) => (Effect::Allow, None, read_json(json.as_bytes())?),
            None => {
                let form = fields.decode::<EntryForm>()?;
                let (effect, entry) = form.read()?;
                let approval = fields.decode::<ApprovalForm>()?.read()?;
                (
                    effect,
                    form.total_beside(&entry)?,
                    Entry { approval, ..entry },
                )
            }
        };
        let replaced = self.replaces.as_deref().map(|it| remove(&mut lists, it));
        let entries = side(&mut lists, effect);
        match replaced {
            _ if entries.contains(&entry) => {}
            Some(None) => {
                let problem = "Someone has changed or removed that rule since you opened it. Check the list, and send this again to add yours beside theirs.";
                return Err(Error::Conflict(problem.to_owned()));
            }
            Some(Some((was, at))) if was == effect => entries.insert(at, entry),
            _ => entries.push(entry),
        }
        let total = total.filter(|it| !entries.contains(it));
        entries.extend(total);
        Ok(lists)
    }

    fn replace_all(&self, source: &str, current: &RuleLists) -> Result<RuleLists> {
        let source = Json::parse(input::trim(source)).map_err(|it| Invalid::new("rules", it))?;
        let mut typed: RuleLists = read_json(source.text().as_bytes())?;
        typed.packs = typed.packs.or(current.packs.clone());
        // A second tap finds the rules changed, but to just what it would save.
        if self
            .version
            .as_ref()
            .is_some_and(|seen| *seen != current.tag())
            && typed != *current
        {
            let problem = "The rules have changed since you opened them, to those listed here. Save again to replace them with yours.";
            return Err(Error::Conflict(problem.to_owned()));
        }
        Ok(typed)
    }
}
