//! The agent's deny and escalate rules, as the hook knows them.
//!
//! They decide nothing here, and may match more than the rules do. They only say which reads must
//! go to the server, and which other names for a file the server must be told.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;

use super::tool_use::Asked;
use crate::client::paths::{data_directory, follow_links, text_of};
use crate::client::{Client, Error, atomic_file};
use crate::domain::base::id::AgentId;
use crate::domain::call::analysed::AnalysedCall;
use crate::domain::policy::rules::{Entry, EntryType, Matcher, RuleLists, RuleSet, Rules};
use crate::domain::shell::{Part, analyse};
use crate::wire::{AgentRules, AskRequest, Limits};

/// Every read waits this long for a server that hangs.
const PATIENCE: Duration = Duration::from_millis(2500);

#[derive(Debug, Default)]
pub struct Stops {
    deny: Vec<Entry>,
    escalate: Vec<Entry>,
    /// Why the server did not answer, if it seems to be down.
    pub outage: Option<Error>,
}

impl Stops {
    /// Asks the server, and falls back on this machine's copy only if the server gives no answer.
    pub async fn current(client: &Client) -> anyhow::Result<Self> {
        let (file, mut outage) = (copy_for(client), None);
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
            Err(error) if error.refuses_the_key() => return Err(error.into()),
            Err(error) if error.may_pass() => {
                outage = Some(error);
                copy
            }
            Ok(_) | Err(_) => copy,
        };
        let Some(text) = text else {
            return Ok(Self {
                outage,
                ..Self::default()
            });
        };
        let AgentRules { deny, escalate, .. } =
            serde_json::from_str(&text).context("the agent's rules cannot be read")?;
        Ok(Self {
            deny,
            escalate,
            outage,
        })
    }

    /// Whose key the client has, by this machine's copy.
    pub(crate) fn agent_of(client: &Client) -> Option<AgentId> {
        let copy = fs::read_to_string(copy_for(client)?).ok()?;
        Some(serde_json::from_str::<AgentRules>(&copy).ok()?.agent_id)
    }

    /// Whether `call` is a command that only reads, and goes by the copy since the server is down.
    pub(crate) fn let_a_read_by(&self, call: &AskRequest) -> bool {
        let only_reads = |command: &String| {
            let shell = analyse(command, call.cwd.as_deref());
            let is_whole = shell.is_resolved() && !shell.was_cut_short() && shell.floor().is_none();
            is_whole && !shell.parts().is_empty() && shell.parts().iter().all(Part::is_read)
        };
        self.outage.is_some() && call.command.as_ref().is_some_and(only_reads) && !self.cover(call)
    }

    /// Whether an entry may stop a call that needs no yes.
    pub(crate) fn cover(&self, call: &AskRequest) -> bool {
        // The hints of such a call are the hook's own, and one with no files is in no directory.
        let has_a_place = call.files.is_some() || call.cwd.is_some();
        let applies = |entry: &Entry| {
            entry.matcher != Matcher::Hint && (entry.within.is_none() || has_a_place)
        };
        self.matches(call, applies) != (0, 0)
    }

    /// The call, under the names for its files or directory that its entries go by.
    ///
    /// The hook sends real paths, and the server compares text. So an entry `within` a symbolic
    /// link would miss, and so would one that holds a link to a file elsewhere.
    pub(crate) fn spell(&self, asked: Asked) -> AskRequest {
        let (call, as_written) = (*asked.call, asked.as_written);
        let entries = self.deny.iter().chain(&self.escalate);
        let mut directories: Vec<&str> = entries.filter_map(|it| it.within.as_deref()).collect();
        directories.sort_unstable();
        directories.dedup();
        let mut spelled = call.clone();
        for directory in directories {
            // A call may list any number of names for its files, but has only one directory.
            let so_far = if call.cwd.is_some() { &call } else { &spelled };
            if let Some(other) = seen_from(Path::new(directory), so_far, &as_written)
                && self.matches(&other, |_| true) > self.matches(&spelled, |_| true)
            {
                spelled = other;
            }
        }
        spelled
    }

    /// How many deny entries match `call`, and how many escalate entries. What cannot be worked out
    /// here counts as escalated, so that the server decides.
    fn matches(&self, call: &AskRequest, applies: impl Fn(&Entry) -> bool) -> (usize, usize) {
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
            return (0, 0);
        }
        let checked = call.clone().into_call(&Limits::DEFAULT);
        let (Ok(rules), Ok((call, _))) = (Rules::compile(lists), checked) else {
            return (0, 1);
        };
        let call = AnalysedCall::new(call);
        let count = |set: RuleSet| BTreeSet::from_iter(set.stopping(&call)).len();
        (count(rules.deny), count(rules.escalate))
    }
}

fn copy_for(client: &Client) -> Option<PathBuf> {
    data_directory("rules").map(|it| it.join(client.identity() + ".json"))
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
