//! Turns a harness's permissions into rules.
//!
//! What cannot be said exactly is narrowed if it allows, widened if it denies or asks, or else left
//! out. So no entry allows more than its original did.

mod claude_code;
mod codex;
mod entries;
mod format;
mod gemini;
mod paths;
mod starlark;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::bail;
use jsonc_parser::ast::Object;
use jsonc_parser::common::Ranged;

use super::source::Source;
use crate::client::paths::{follow_links, text_of};
use crate::client::project;
use crate::domain::base::text::shorten;
use crate::domain::policy::rules::{Effect, Entry, EntryType, Matcher, RuleLists, Rules};

/// What one permission comes to, or why it is left out.
type Translation = Result<Vec<Entry>, String>;

#[derive(Debug, Default)]
pub struct Import {
    carried: Vec<Carried>,
    /// Denies and asks that were left out. No allow entry that they might have limited may stay.
    lost: Vec<Lost>,
    remarks: Vec<String>,
}

#[derive(Debug)]
struct Carried {
    effect: Effect,
    entry: Entry,
    /// Its file, line and text.
    origin: String,
}

#[derive(Debug)]
struct Lost {
    place: String,
    /// The tools and programs that it may be about; all, if there are none.
    names: Vec<String>,
}

/// One file on its way in.
struct Reader<'a> {
    source: &'a Source,
    /// The directory whose `.claude`, `.codex` or `.gemini` holds the file, if that is a project.
    project: Option<PathBuf>,
    /// What it allows holds in every project, and not only in its own.
    everywhere: bool,
    import: Import,
}

pub(crate) fn file(path: &Path, everywhere: bool) -> anyhow::Result<Import> {
    let source = Source::read(path)?;
    let mut reader = Reader {
        source: &source,
        project: owner_of(path).as_deref().and_then(project::directory_of),
        everywhere,
        import: Import::default(),
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("rules") => codex::read(&mut reader),
        Some("toml") => gemini::read_policy(&mut reader)?,
        Some("yaml" | "yml") => return Err(format::refusal(path, Some("YAML"))),
        _ => {
            let json = source.json()?;
            let Some(settings) = json.as_object() else {
                bail!(
                    "{}: a settings file must hold a JSON object",
                    source.place(0)
                );
            };
            format::check_settings(path, settings)?;
            claude_code::read(&mut reader, settings);
            gemini::read_settings(&mut reader, settings);
        }
    }
    Ok(reader.finish())
}

/// The directory that holds the harness's directory that `file` is in.
fn owner_of(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    let is_harness = |it: &&Path| {
        [".claude", ".codex", ".gemini"]
            .iter()
            .any(|name| it.ends_with(name))
    };
    Some(follow_links(
        file.ancestors().take(3).find(is_harness)?.parent()?,
    ))
}

impl Reader<'_> {
    /// Takes in the permission whose text is `original`. False if it is left out.
    fn add(&mut self, offset: usize, original: &str, effect: Effect, entries: Translation) -> bool {
        let entries = entries.and_then(|entries| {
            let bound = entries.into_iter().map(|entry| self.bound(effect, entry));
            bound
                .map(|entry| checked(effect, entry))
                .collect::<Translation>()
        });
        let Ok(entries) = entries.inspect_err(|why| self.leave_out(offset, original, why)) else {
            return false;
        };
        let origin = self.origin(offset, original);
        let carry = |entry| Carried {
            effect,
            entry,
            origin: origin.clone(),
        };
        self.import.carried.extend(entries.into_iter().map(carry));
        true
    }

    fn leave_out(&mut self, offset: usize, original: &str, why: &str) {
        self.remark(offset, original, &format!("left out, because {why}"));
    }

    fn remark(&mut self, offset: usize, original: &str, remark: &str) {
        let origin = self.origin(offset, original);
        self.import.remarks.push(format!("{origin}: {remark}."));
    }

    /// Notes that a deny or ask about `names` has been left out.
    fn lose(&mut self, offset: usize, names: Vec<String>) {
        let place = self.source.place(offset);
        self.import.lost.push(Lost { place, names });
    }

    /// Lists the setting at `path`, such as `tools.core`, if the file has it. Gives where it is.
    fn leave_out_setting(&mut self, settings: &Object<'_>, path: &str) -> Option<usize> {
        let setting = match path.split_once('.') {
            Some((outer, name)) => settings.get_object(outer)?.get(name)?,
            None => settings.get(path)?,
        };
        self.leave_out(
            setting.start(),
            path,
            "askfirst has nothing like that setting",
        );
        Some(setting.start())
    }

    fn origin(&self, offset: usize, original: &str) -> String {
        let line = original.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{}: {}", self.source.place(offset), shorten(&line, 100))
    }

    /// The directory that an allow entry is held to, unless it names its own.
    fn limit(&self) -> Option<String> {
        let project = self.project.as_deref();
        project.filter(|_| !self.everywhere).map(text_of)
    }

    fn bound(&self, effect: Effect, mut entry: Entry) -> Entry {
        if effect == Effect::Allow && entry.within.is_none() && entries::has_a_place(&entry) {
            entry.within = self.limit();
        }
        entry
    }

    fn finish(mut self) -> Import {
        let file = self.source.path.display();
        let allows = || {
            self.import
                .carried
                .iter()
                .filter(|it| it.effect == Effect::Allow)
        };
        if let Some(project) = self.limit().filter(|_| allows().next().is_some()) {
            let others = match allows().all(|it| entries::has_a_place(&it.entry)) {
                true => "",
                false => {
                    " Other tools work in no directory, so they are allowed wherever the agent is."
                }
            };
            self.import.remarks.push(format!(
                "{file} is a project's, so the commands and edits that it allows are allowed only \
                 within {project}. --everywhere lifts that.{others}"
            ));
        }
        if self.import.carried.is_empty() && self.import.remarks.is_empty() {
            self.import
                .remarks
                .push(format!("{file} holds no permissions."));
        }
        self.import
    }
}

impl Import {
    pub(crate) fn merge(&mut self, other: Self) {
        self.carried.extend(other.carried);
        self.lost.extend(other.lost);
        self.remarks.extend(other.remarks);
    }

    /// The rules, and what a person should know of how they came about.
    pub fn finish(mut self) -> (RuleLists, Vec<String>) {
        let (mut lists, mut seen) = (RuleLists::default(), HashSet::new());
        for Carried {
            effect,
            entry,
            origin,
        } in self.carried
        {
            let lost = self.lost.iter().find(|lost| lost.may_limit(&entry));
            if let Some(Lost { place, .. }) = lost.filter(|_| effect == Effect::Allow) {
                self.remarks.push(format!(
                    "{origin}: left out, because what was left out at {place} may limit it."
                ));
            } else if seen.insert((effect, serde_json::to_string(&entry).ok())) {
                list(&mut lists, effect).push(entry);
            }
        }
        self.remarks.dedup();
        (lists, self.remarks)
    }

    /// How many entries it comes to.
    pub fn len(self) -> usize {
        let (lists, _) = self.finish();
        lists.allow.len() + lists.deny.len() + lists.escalate.len()
    }
}

impl Lost {
    fn may_limit(&self, entry: &Entry) -> bool {
        let program = entry.pattern.split(' ').next().unwrap_or_default();
        let is_about = |name: &String| match entry.kind {
            EntryType::Shell => name == entries::SHELL || name == program,
            EntryType::McpTool | EntryType::McpServer => name.starts_with("mcp"),
            EntryType::Tool | EntryType::Acquire => entry.pattern.contains(name.as_str()),
        };
        let is_open_ended = matches!(entry.matcher, Matcher::Glob | Matcher::Regexp)
            && !program.chars().all(char::is_alphanumeric);
        self.names.is_empty() || is_open_ended || self.names.iter().any(is_about)
    }
}

fn list(lists: &mut RuleLists, effect: Effect) -> &mut Vec<Entry> {
    match effect {
        Effect::Allow => &mut lists.allow,
        Effect::Deny => &mut lists.deny,
        Effect::Escalate => &mut lists.escalate,
    }
}

/// `entry` if the server would take it, so that one bad entry does not spoil the rest.
fn checked(effect: Effect, entry: Entry) -> Result<Entry, String> {
    let mut lists = RuleLists::default();
    list(&mut lists, effect).push(entry.clone());
    Rules::compile(lists).map(|_| entry).map_err(|fault| {
        let field = fault.field.rsplit('.').next().unwrap_or_default();
        format!("its {field} {}", fault.problem)
    })
}
