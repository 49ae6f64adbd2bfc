//! What each of the editor's forms does to the rules.

use serde::Deserialize;

use super::approval_form::ApprovalForm;
use super::condition_form::ConditionsForm;
use super::editor::{BUTTONS, find, handle};
use super::entry_form::{self, EntryForm};
use super::samples::Samples;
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
    pub remove: Option<String>,
    pub edit: Option<String>,
    #[serde(deserialize_with = "filled")]
    pub replaces: Option<String>,
    /// The handle of an entry that was removed, to bring back.
    pub put_back: Option<String>,
    /// The number of a version to bring back.
    #[serde(deserialize_with = "filled")]
    pub restore: Option<u32>,
    /// A tool and its server, as JSON, to start a rule for.
    pub start: Option<String>,
    /// An argument of a recent call, to add a condition on.
    pub pick: Option<String>,
    /// A suggested entry to allow, as JSON.
    accept: Option<String>,
    #[serde(deserialize_with = "filled")]
    pack: Option<Pack>,
    #[serde(deserialize_with = "ticked")]
    on: bool,
    /// Show what the change would do, and save nothing.
    #[serde(deserialize_with = "ticked")]
    pub preview: bool,
    /// The browser's reply to a passkey check.
    pub passkey: String,
}

/// What a form may need to know besides the rules.
#[derive(Default)]
pub struct Background {
    pub samples: Samples,
    /// The latest versions, newest first.
    pub versions: Vec<RuleLists>,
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

/// Adds a removed entry again where it was, and leaves whatever else has changed since.
fn put_back(mut lists: RuleLists, wanted: &str, versions: &[RuleLists]) -> Result<RuleLists> {
    let found = versions.iter().find_map(|version| {
        let (effect, entry) = find(version, wanted)?;
        Some((entry, effect, remove(&mut version.clone(), wanted)?.1))
    });
    let Some((entry, effect, at)) = found else {
        let problem =
            "That rule was removed too many changes ago. Restore an earlier version instead.";
        return Err(Error::Conflict(problem.to_owned()));
    };
    let entries = side(&mut lists, effect);
    if !entries.contains(entry) {
        entries.insert(at.min(entries.len()), entry.clone());
    }
    Ok(lists)
}

impl RulesForm {
    /// The form's name on the page.
    pub fn name(&self) -> &'static str {
        match (&self.rules, self.pack) {
            (Some(_), _) => "rules",
            (None, Some(pack)) => pack.as_str(),
            _ if self.remove.is_some() || self.put_back.is_some() || self.restore.is_some() => {
                BUTTONS
            }
            (None, None) => entry_form::FORM,
        }
    }

    /// `lists` as the form changes them. `fields` is all that it posted.
    pub(crate) fn apply(
        &self,
        mut lists: RuleLists,
        fields: &Fields,
        background: &Background,
    ) -> Result<RuleLists> {
        if let Some(source) = &self.rules {
            return self.replace_all(source, &lists);
        }
        if let Some(unwanted) = &self.remove {
            let problem = "That rule had already been changed or removed, so this did nothing. These are the rules now.";
            remove(&mut lists, unwanted).ok_or_else(|| Error::Conflict(problem.to_owned()))?;
            return Ok(lists);
        }
        if let Some(wanted) = &self.put_back {
            return put_back(lists, wanted, &background.versions);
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
                // A second tap on Save finds the entry that it edited only in an earlier version.
                let mut versions = [&lists].into_iter().chain(&background.versions);
                let earlier = (self.replaces.as_deref())
                    .and_then(|wanted| versions.find_map(|it| find(it, wanted)))
                    .map(|(_, entry)| entry);
                let known = form.known_arguments(&background.samples);
                let (effect, entry) = form.read(&background.samples, earlier)?;
                let were = earlier.map_or(&[][..], |it| it.when.as_slice());
                let when = fields.decode::<ConditionsForm>()?.read(&known, were)?;
                let entry = Entry { when, ..entry };
                let approval = fields.decode::<ApprovalForm>()?.read()?;
                (
                    effect,
                    form.total_beside(&entry, &known)?,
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
