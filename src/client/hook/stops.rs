//! The agent's deny and escalate rules, as the hook knows them.
//!
//! They decide nothing here. They only say which reads must go to the server, and which other
//! names for a file the server must be told.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;

use super::tool_use::Asked;
use crate::client::paths::{data_directory, follow_links, text_of};
use crate::client::{Client, Error, atomic_file};
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::rules::{Effect, Entry, EntryType, Matcher, RuleLists, Rules};
use crate::wire::{AgentRules, AskRequest, Limits};

/// Every read waits this long for a server that hangs.
const PATIENCE: Duration = Duration::from_millis(2500);

#[derive(Debug, Default)]
pub struct Stops {
    deny: Vec<Entry>,
    escalate: Vec<Entry>,
}

impl Stops {
    /// Asks the server, and falls back on this machine's copy only if the server gives no answer.
    pub async fn current(client: &Client) -> anyhow::Result<Self> {
        let file = data_directory("rules").map(|it| it.join(client.identity() + ".json"));
        let copy = file.as_ref().and_then(|file| fs::read_to_string(file).ok());
        let text = match client.own_rules(copy.as_deref(), PATIENCE).await {
            // Whatever else answers at that address must not replace the copy.
            Ok(Some(fresh)) if fresh.root().get("agent_id").is_some() => {
                // An older copy that could not be replaced must not stand in for this one.
                if let Some(file) = &file
                    && atomic_file::write(file, fresh.text()).is_err()
                {
                    let _ = fs::remove_file(file);
                }
                Some(fresh.text().to_owned())
            }
            Err(Error::Refused(problem)) if matches!(problem.status, 401 | 403) => {
                return Err(Error::Refused(problem).into());
            }
            Ok(_) | Err(_) => copy,
        };
        let Some(text) = text else {
            return Ok(Self::default());
        };
        let AgentRules { deny, escalate, .. } =
            serde_json::from_str(&text).context("the agent's rules cannot be read")?;
        Ok(Self { deny, escalate })
    }

    /// Whether an entry may stop a call that needs no yes.
    pub fn cover(&self, call: &AskRequest) -> bool {
        // The hints of such a call are the hook's own, and one with no files is in no directory.
        let applies = |entry: &Entry| {
            entry.matcher != Matcher::Hint && (entry.within.is_none() || call.files.is_some())
        };
        self.strictest(call, applies).is_some()
    }

    /// The call, under the names for its files or directory that the strictest entry goes by.
    ///
    /// The hook sends real paths, and the server compares text. So an entry `within` a symbolic
    /// link would miss, and so would one that holds a link to a file elsewhere.
    pub fn spell(&self, asked: Asked) -> AskRequest {
        let (call, as_written) = (*asked.call, asked.as_written);
        let entries = self.deny.iter().chain(&self.escalate);
        let mut directories: Vec<&str> = entries.filter_map(|it| it.within.as_deref()).collect();
        directories.sort_unstable();
        directories.dedup();
        let others = directories
            .into_iter()
            .filter_map(|directory| seen_from(Path::new(directory), &call, &as_written));
        let others: Vec<AskRequest> = others.collect();
        if others.is_empty() {
            return call;
        }
        // Of equals this takes the last, which is the call as it was.
        let spellings = others.into_iter().chain([call.clone()]);
        let strictest = spellings.max_by_key(|call| match self.strictest(call, |_| true) {
            Some(Effect::Deny) => 2,
            Some(Effect::Escalate) => 1,
            Some(Effect::Allow) | None => 0,
        });
        strictest.unwrap_or(call)
    }

    /// What cannot be worked out here counts as escalated, so that the server decides.
    fn strictest(&self, call: &AskRequest, applies: impl Fn(&Entry) -> bool) -> Option<Effect> {
        // The packs have many entries for commands, and compiling them would slow every read.
        let has_command = call.command.is_some();
        let counts = |it: &&Entry| applies(it) && (has_command || it.kind != EntryType::Shell);
        let applying = |list: &[Entry]| list.iter().filter(counts).cloned().collect();
        let lists = RuleLists {
            deny: applying(&self.deny),
            escalate: applying(&self.escalate),
            ..RuleLists::default()
        };
        if lists.deny.is_empty() && lists.escalate.is_empty() {
            return None;
        }
        let checked = call.clone().into_call(&Limits::DEFAULT);
        let (Ok(rules), Ok((call, _))) = (Rules::compile(lists), checked) else {
            return Some(Effect::Escalate);
        };
        let call = AnalysedCall::new(call);
        [
            (Effect::Deny, rules.deny),
            (Effect::Escalate, rules.escalate),
        ]
        .into_iter()
        .find_map(|(effect, set)| (!set.stopping(&call).is_empty()).then_some(effect))
    }
}

/// `call` with the names that its places have under `directory`, if links give them any new ones.
fn seen_from(directory: &Path, call: &AskRequest, as_written: &[PathBuf]) -> Option<AskRequest> {
    let real = follow_links(directory);
    let places = || call.files.iter().flatten().chain(&call.cwd);
    let mut names = places()
        .map(Path::new)
        .chain(as_written.iter().map(PathBuf::as_path))
        .filter_map(|place| {
            let rest = place.strip_prefix(directory).or(place.strip_prefix(&real));
            Some(text_of(
                &directory.iter().chain(rest.ok()?).collect::<PathBuf>(),
            ))
        })
        .filter(|name| places().all(|known| known != name))
        .peekable();
    names.peek()?;
    let mut other = call.clone();
    match &mut other.cwd {
        Some(cwd) => *cwd = names.next()?,
        None => {
            let files = other.files.get_or_insert_default();
            files.extend(names);
            files.sort_unstable();
            files.dedup();
        }
    }
    Some(other)
}
