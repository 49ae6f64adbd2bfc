//! What else a harness reads beside the hook: switches that turn hooks off, and permissions.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Place;
use crate::client::hook::Harness;
use crate::client::rules::{import, without_comments};

const ALL_OFF: &str = r#""disableAllHooks": true"#;

impl Place {
    /// Each setting that keeps the harness from running `command`, with the file that holds it.
    pub(crate) fn switches_off(&self, command: &str) -> Vec<(PathBuf, &'static str)> {
        let files = match self.harness {
            // Only the organisation's own settings turn its hooks off.
            Harness::ClaudeCode if self.is_managed => {
                let is_off = read(&self.file).is_some_and(|it| it["disableAllHooks"] == true);
                return Vec::from_iter(is_off.then(|| (self.file.clone(), ALL_OFF)));
            }
            Harness::ClaudeCode => {
                let mut files = self.files(&["settings.json", "settings.local.json"]);
                files.push(self.harness.profile().managed_file().to_owned());
                files
            }
            Harness::Codex => self.files(&["config.toml"]),
            Harness::Gemini => self.files(&["settings.json"]),
            Harness::Cursor => Vec::new(),
        };
        let switch = |file: PathBuf| Some((switch_in(&read(&file)?, command)?, file));
        let found = files.into_iter().filter_map(switch);
        found.map(|(switch, file)| (file, switch)).collect()
    }

    /// The harness's permission files that hold something to import, and how many entries each gives.
    pub(crate) fn permission_files(&self) -> Vec<(PathBuf, usize)> {
        let mut files = self.files(&["settings.json", "settings.local.json"]);
        for directory in self.directories() {
            let folders = ["rules", "policies"].map(|folder| fs::read_dir(directory.join(folder)));
            let entries = folders.into_iter().flatten().flatten().flatten();
            files.extend(entries.map(|entry| entry.path()));
        }
        files.sort();
        let count = |file: PathBuf| {
            let entries = import::file(&file, false).ok()?.len();
            (entries > 0).then_some((file, entries))
        };
        files.into_iter().filter_map(count).collect()
    }

    /// This file, and those of these names that the harness would read with it.
    fn files(&self, names: &[&str]) -> Vec<PathBuf> {
        let inside = |directory: PathBuf| names.iter().map(move |name| directory.join(name));
        let files = self.directories().into_iter().flat_map(inside);
        let others = files.filter(|file| *file != self.file);
        others.chain([self.file.clone()]).collect()
    }

    /// The harness's directories for this user and for the project here.
    fn directories(&self) -> Vec<PathBuf> {
        let places = [Self::of_user(self.harness), Self::of_project(self.harness)];
        let parent = |place: Self| place.file.parent().map(Path::to_owned);
        let mut directories: Vec<_> = places.into_iter().flatten().filter_map(parent).collect();
        directories.dedup();
        directories
    }
}

fn read(file: &Path) -> Option<Value> {
    let text = fs::read_to_string(file).ok()?;
    match file.extension().is_some_and(|it| it == "toml") {
        true => toml::from_str(&text).ok(),
        false => serde_json::from_str(&without_comments(&text).ok()?).ok(),
    }
}

fn switch_in(settings: &Value, command: &str) -> Option<&'static str> {
    let mut disabled = settings["hooksConfig"]["disabled"]
        .as_array()
        .into_iter()
        .flatten();
    if settings["disableAllHooks"] == true {
        Some(ALL_OFF)
    } else if settings["allowManagedHooksOnly"] == true {
        Some(r#""allowManagedHooksOnly": true"#)
    } else if settings["hooksConfig"]["enabled"] == false {
        Some(r#""enabled": false under "hooksConfig""#)
    } else if disabled.any(|it| it == command) {
        Some(r#"this hook in the "disabled" list of "hooksConfig""#)
    } else if settings["features"]["hooks"] == false {
        Some("hooks = false under [features]")
    } else if settings["features"]["codex_hooks"] == false {
        Some("codex_hooks = false under [features]")
    } else {
        None
    }
}
