//! The paths in Claude Code's permissions, which are patterns as in a `.gitignore`.

use std::path::PathBuf;

use super::Translation;
use super::entries::{starred, tools, with_single_stars};
use crate::client::paths::{follow_links, home, text_of};
use crate::domain::base::json::Json;
use crate::domain::policy::rules::{Condition, Effect, Entry, Op};

const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];

/// What relative patterns start from, where that is known.
pub struct Anchors {
    /// For `/path`: the directory that the settings belong to.
    pub settings: Option<PathBuf>,
    /// For `path` and `./path`: wherever Claude Code is started, which a project's file tells.
    pub project: Option<PathBuf>,
}

pub struct PathPattern<'a> {
    /// What it starts from.
    base: Option<PathBuf>,
    /// It is relative, so a deny may match it at any depth.
    floats: bool,
    /// Its leading steps that hold no wildcard.
    fixed: Vec<&'a str>,
    /// The steps after those, without a last `**`.
    rest: Vec<&'a str>,
}

impl<'a> PathPattern<'a> {
    pub fn read(pattern: &'a str, anchors: &Anchors) -> Result<Self, String> {
        let (base, floats, relative) = if let Some(path) = pattern.strip_prefix("//") {
            (Some("/".into()), false, path)
        } else if let Some(path) = pattern.strip_prefix("~/") {
            (home(), false, path)
        } else if let Some(path) = pattern.strip_prefix('/') {
            // In a user's own settings it starts from `~/.claude`, which is seldom what is meant.
            (
                anchors.project.clone().and(anchors.settings.clone()),
                false,
                path,
            )
        } else {
            (anchors.project.clone(), true, pattern)
        };
        let mut steps: Vec<_> = relative
            .split('/')
            .filter(|it| !matches!(*it, "" | "."))
            .collect();
        if pattern.starts_with('!') {
            return Err("askfirst's rules have no exceptions".into());
        } else if steps.contains(&"..") {
            return Err("it climbs out of its directory".into());
        }
        steps.pop_if(|last| *last == "**");
        let fixed = steps
            .iter()
            .take_while(|it| !it.contains(WILDCARDS))
            .count();
        let rest = steps.split_off(fixed);
        Ok(Self {
            base,
            floats,
            fixed: steps,
            rest,
        })
    }

    pub fn entries(&self, family: &[&str], effect: Effect) -> Translation {
        match effect {
            Effect::Allow => self.allowing(family).map(|entry| vec![entry]),
            Effect::Deny | Effect::Escalate => Ok(self.stopping(family)),
        }
    }

    fn directory(&self) -> Option<PathBuf> {
        Some(self.base.as_ref()?.join(self.fixed.join("/")))
    }

    fn allowing(&self, family: &[&str]) -> Result<Entry, String> {
        let directory = self
            .directory()
            .ok_or("its path is relative, and the file is in no project's .claude directory")?;
        let when = match self.rest[..] {
            [] => Vec::new(),
            ["**", name]
                if name
                    .strip_prefix('*')
                    .is_some_and(|it| !it.contains(WILDCARDS)) =>
            {
                vec![fits("file_path", &starred(name))]
            }
            _ => {
                return Err("askfirst's `*` also matches `/`, so it would cover more files".into());
            }
        };
        Ok(Entry {
            within: Some(text_of(&directory)),
            when,
            ..tools(family)
        })
    }

    fn stopping(&self, family: &[&str]) -> Vec<Entry> {
        let whole = self.directory().filter(|_| self.rest.is_empty());
        let whole = whole.map(|directory| Entry {
            within: Some(text_of(&directory)),
            ..tools(family)
        });
        let is_everything = self.fixed.is_empty() && self.rest.is_empty();
        if whole.is_some() && (!self.floats || is_everything) {
            return whole.into_iter().collect();
        }
        // A test of an argument that a tool lacks would stop every use of it, so searches get none.
        let by_argument = [
            ("file_path", &["Edit", "MultiEdit", "Read", "Write"][..]),
            ("notebook_path", &["NotebookEdit", "NotebookRead"]),
        ];
        let by_name = by_argument.into_iter().filter_map(|(argument, names)| {
            let names: Vec<_> = names
                .iter()
                .copied()
                .filter(|it| family.contains(it))
                .collect();
            (!names.is_empty()).then(|| Entry {
                within: self.base.as_ref().map(|it| text_of(&follow_links(it))),
                when: vec![fits(argument, &self.glob())],
                ..tools(&names)
            })
        });
        whole.into_iter().chain(by_name).collect()
    }

    /// Matches every path that ends in these steps or lies beneath one that does, and more.
    fn glob(&self) -> String {
        let steps = self
            .fixed
            .iter()
            .chain(&self.rest)
            .skip_while(|it| **it == "**");
        let path = steps
            .copied()
            .collect::<Vec<_>>()
            .join("/")
            .replace("**/", "*");
        let special = |c| "{},".contains(c).then_some('\\').into_iter().chain([c]);
        let path = with_single_stars(path.chars().flat_map(special).collect());
        match path.as_str() {
            "" => "*".to_owned(),
            _ => format!("{{{path},{path}/*,*/{path},*/{path}/*}}"),
        }
    }
}

fn fits(argument: &str, glob: &str) -> Condition {
    Condition {
        arg: format!("/{argument}"),
        op: Op::Glob,
        optional: false,
        value: Json::of(&glob).expect("a string is JSON"),
    }
}
