//! The one renderer that puts an entry into words.

use super::{
    Approval, Budget, Condition, Effect, Entry, EntryType, Matcher, OWN_USER, Op, USUAL_PEOPLE,
};
use crate::domain::accounts::group;
use crate::domain::base::time::exactly;

/// What `entry` does, as a sentence without its full stop.
pub fn summary(effect: Effect, entry: &Entry) -> String {
    let verb = match effect {
        Effect::Allow => "Approve",
        Effect::Deny => "Decline",
        Effect::Escalate => "Ask about",
    };
    let Some(approval) = &entry.approval else {
        return match effect {
            Effect::Allow => format!("{verb} {entry:#}"),
            Effect::Deny | Effect::Escalate => format!("{verb} {entry}"),
        };
    };
    let mut words = format!("{verb} {entry}. It needs {approval}");
    if let Some(seconds) = approval.remind_seconds {
        words += &format!(". They are reminded every {}", exactly(seconds));
    }
    if let Some(after) = &approval.after {
        let (span, added) = (exactly(after.seconds), names_in_words(&after.add));
        words += &format!(". After {span}, {added} may answer too");
    }
    words
}

/// Such as "finance or dan@example.org".
pub(crate) fn names_in_words(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let words = names.into_iter().map(|name| match name.as_ref() {
        OWN_USER => "the call's own user".to_owned(),
        USUAL_PEOPLE => "those who answer the agent".to_owned(),
        name => name.strip_prefix(group::PREFIX).unwrap_or(name).to_owned(),
    });
    Vec::from_iter(words).join(" or ")
}

/// Whose yes it takes, as a noun phrase.
impl std::fmt::Display for Approval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = names_in_words(self.names(0));
        match self.needed() {
            1 => write!(f, "a yes from {names}"),
            needed => write!(f, "{needed} people from {names}"),
        }?;
        if self.needs_passkey() {
            f.write_str(", with a passkey")?;
        }
        match self.bars_owner() {
            true => f.write_str(", and never the agent's owner"),
            false => Ok(()),
        }
    }
}

/// What the entry covers, as a noun phrase. `{:#}` words its conditions as an allow entry has them.
impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let noun = match self.kind {
            EntryType::Shell => "shell command",
            EntryType::Tool => "tool",
            EntryType::McpTool => "MCP tool",
            EntryType::McpServer => "MCP server",
            EntryType::Acquire => "acquiring of tools against",
        };
        let pattern = &self.pattern;
        match self.matcher {
            Matcher::Exact => write!(f, "the {noun} “{pattern}”"),
            Matcher::Glob => write!(f, "any {noun} that fits “{pattern}”"),
            Matcher::Regexp => write!(
                f,
                "any {noun} that matches the regular expression “{pattern}”"
            ),
            Matcher::Hint => write!(f, "any {noun} marked {pattern}"),
            Matcher::Prefix => write!(f, "any {noun} that starts with “{pattern}”"),
        }?;
        if !self.flags.is_empty() {
            write!(f, " and has {}", self.flags.join(" or "))?;
        }
        match (&self.server, self.kind) {
            (Some(server), _) => write!(f, " of the server “{server}”")?,
            (None, EntryType::McpTool) => f.write_str(" of any server")?,
            (None, _) => {}
        }
        match (&self.version, self.kind) {
            (Some(_), EntryType::McpServer) => f.write_str(", as it is configured now")?,
            (Some(version), _) => write!(f, ", version {version}")?,
            (None, _) => {}
        }
        if let Some(host) = &self.host {
            match host.strip_prefix("*.") {
                Some(domain) => write!(f, ", for {domain} and every host beneath it")?,
                None => write!(f, ", for the host {host}")?,
            }
        }
        match (&self.within, self.kind) {
            (Some(directory), EntryType::Shell) => write!(f, ", in {directory}")?,
            (None, EntryType::Shell) if self.in_project => f.write_str(", in any project")?,
            (None, EntryType::Shell) => f.write_str(", in any directory")?,
            (Some(directory), _) => write!(f, ", for files in {directory}")?,
            (None, _) => {}
        }
        if self.in_project {
            f.write_str(", if it names no file outside the project")?;
        }
        match (self.only_user(), &self.user) {
            (Some(user), _) => write!(f, ", for the user “{user}”")?,
            (None, Some(glob)) => write!(f, ", for any user that fits “{glob}”")?,
            (None, None) => {}
        }
        let allows = f.alternate();
        let tested = self.when.iter().filter_map(Condition::tested_recipients);
        let names_arguments = allows && tested.count() > 1;
        let in_words = |it: &Condition| it.in_words(allows, names_arguments);
        let conditions: Vec<String> = self.when.iter().map(in_words).collect();
        match self.kind {
            EntryType::Tool | EntryType::McpTool if conditions.is_empty() => {
                f.write_str(", with any arguments")
            }
            EntryType::Tool | EntryType::McpTool => {
                write!(f, ", when {}", conditions.join(" and "))
            }
            EntryType::Shell | EntryType::McpServer | EntryType::Acquire => Ok(()),
        }?;
        match &self.budget {
            Some(budget) => write!(f, ", {budget}"),
            None => Ok(()),
        }
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let calls = self.calls.map(|calls| match calls {
            1 => "1 call".to_owned(),
            _ => format!("{calls} calls"),
        });
        let sum =
            (self.sum.as_ref()).map(|sum| format!("a total {} of {}", sum.arg, sum.max.text()));
        let limits: Vec<String> = calls.into_iter().chain(sum).collect();
        write!(f, "up to {} in any one {}", limits.join(" and "), self.per)?;
        match self.each {
            Some(each) => write!(f, " for each {each}"),
            None => Ok(()),
        }
    }
}

impl Condition {
    /// With `names_argument`, a test of addresses says which argument it was written for.
    fn in_words(&self, allows: bool, names_argument: bool) -> String {
        let (arg, value) = (&self.arg, self.value.text());
        let is_about_recipients = self.is_about_recipients();
        let words = match (is_about_recipients, allows, names_argument) {
            (false, ..) => format!("{arg} {} {value}", self.op.in_words()),
            (true, false, _) => format!("mail goes to {value}"),
            (true, true, false) => return format!("mail goes only to {value}"),
            (true, true, true) => format!("mail in {arg} goes only to {value}"),
        };
        match (self.optional, allows) {
            (false, _) => words,
            (true, true) => format!("{words} (or is left out)"),
            (true, false) => format!("{words} (optional)"),
        }
    }
}

impl Op {
    /// It stands between an argument and a value.
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Op::Eq => "is",
            Op::In => "is one of",
            Op::Lte => "is at most",
            Op::Gte => "is at least",
            Op::Glob => "fits",
        }
    }
}
