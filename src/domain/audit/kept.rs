//! What the record keeps of a call.

use serde::{Deserialize, Serialize};

use super::mask::{mask_in_place, mask_json, mask_text};
use crate::domain::asks::answer::Answer;
use crate::domain::base::json::{Json, cut_text};
use crate::domain::base::keys::{Key, hmac};
use crate::domain::call::{Action, Call};

/// The most that is kept of the arguments of a call that nobody was asked about.
pub(crate) const KEPT_BYTES: usize = 16 << 10;
/// How much is kept of each of a call's other texts.
const PROSE_BYTES: usize = 2 << 10;
/// How much of a call's text a search looks in.
pub(crate) const SEARCHED_BYTES: usize = 64 << 10;
/// Names the key that arguments are hashed with, so that a hash cannot confirm a guessed secret.
pub(crate) const HASH_PURPOSE: &str = "arguments";

/// A call with its secrets masked. It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct KeptCall {
    pub call: Call,
    /// The size and keyed hash of the whole arguments.
    pub bytes: Option<usize>,
    pub hash: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    /// The arguments are gone because of their age, or were never stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
}

/// All that the record may need of a call, worked out before any lock is taken.
#[derive(Debug, Clone)]
pub(crate) struct Recordable {
    /// For when nobody is asked.
    pub kept: KeptCall,
    /// The text that a search finds it by, which reaches further into a long call than `kept` does.
    pub search: String,
}

impl Recordable {
    pub fn of(call: &Call, key: &Key) -> Self {
        let whole = KeptCall::whole(call, key);
        Self {
            search: whole.search_text(),
            kept: whole.shortened(),
        }
    }
}

impl KeptCall {
    /// `call` whole, but for its secrets. The work grows with the call, so do it under no lock.
    pub fn whole(call: &Call, key: &Key) -> Self {
        let args = call.args();
        let hash = |args: &Json| hex::encode(&hmac(key, args.canonical().as_bytes())[..16]);
        let mut kept = Self {
            call: call.clone(),
            bytes: args.as_ref().map(|it| it.text().len()),
            hash: args.as_ref().map(hash),
            cut: false,
            masked: false,
            removed: false,
        };
        // It repeats the arguments.
        if let Some(facts) = &mut kept.call.connection {
            facts.request = None;
        }
        kept.masked = mask_call(&mut kept.call);
        kept
    }

    /// This, within the limits for a call that nobody was asked about.
    pub(crate) fn shortened(mut self) -> Self {
        if let Action::Tool(tool) = &mut self.call.action {
            let mut room = KEPT_BYTES;
            let fitting = tool.files.iter().take_while(|file| {
                room = room.saturating_sub(file.len() + 3);
                room > 0
            });
            let count = fitting.count();
            self.cut |= count < tool.files.len();
            tool.files.truncate(count);
        }
        // Nobody was shown them.
        (self.call.form, self.call.args_schema) = (None, None);
        if let Action::Question { choices, .. } = &mut self.call.action {
            choices.clear();
        }
        let Parts {
            json,
            decisive,
            prose,
        } = Parts::of(&mut self.call);
        for json in json.into_iter().filter(|it| it.text().len() > KEPT_BYTES) {
            (*json, self.cut) = (json.cut_to(KEPT_BYTES), true);
        }
        for text in decisive.into_iter().filter(|it| it.len() > KEPT_BYTES) {
            (*text, self.cut) = (cut_text(text, KEPT_BYTES), true);
        }
        for text in prose.into_iter().filter(|it| it.len() > PROSE_BYTES) {
            *text = cut_text(text, PROSE_BYTES);
        }
        self
    }

    /// The text that a search for this call looks in.
    pub(crate) fn search_text(&self) -> String {
        let mut call = self.call.clone();
        let mut search = SearchText::default();
        let tool = call.tool().map(|it| (it.tool.clone(), it.server.clone()));
        match tool {
            Some((tool, server)) => [Some(tool), server]
                .iter()
                .flatten()
                .for_each(|it| search.add(it)),
            None if matches!(call.action, Action::Shell(_)) => {}
            None => search.add(&call.headline()),
        }
        for name in [&call.user, &call.session].into_iter().flatten() {
            search.add(name);
        }
        call.metadata.iter().for_each(|it| search.add_json(it));
        let Parts {
            json,
            decisive,
            prose,
        } = Parts::of(&mut call);
        // Each has a share, so that a long one cannot push the others out of reach.
        prose
            .iter()
            .for_each(|it| search.add(&cut_text(it, SEARCHED_BYTES / 8)));
        json.iter().for_each(|it| search.add_json(it));
        decisive.iter().for_each(|it| search.add(it));
        search.0
    }
}

/// Masks the secrets in `call`, and says whether any was in a part that the gate decides by.
pub(super) fn mask_call(call: &mut Call) -> bool {
    let Parts {
        json,
        decisive,
        prose,
    } = Parts::of(call);
    let mut masked = false;
    for json in json {
        let (copy, held_one) = mask_json(json);
        (*json, masked) = (copy, masked || held_one);
    }
    for text in decisive {
        let copy = mask_text(text).into_owned();
        masked |= copy != *text;
        *text = copy;
    }
    prose.into_iter().for_each(mask_in_place);
    call.metadata = call.metadata.as_ref().map(|it| mask_json(it).0);
    masked
}

/// The text that a search for an answer looks in.
pub(crate) fn answer_search_text(answer: &Answer) -> String {
    let mut search = SearchText::default();
    for text in [&answer.note, &answer.text].into_iter().flatten() {
        search.add(&mask_text(text));
    }
    for json in [&answer.args, &answer.values].into_iter().flatten() {
        search.add_json(&mask_json(json).0);
    }
    search.0
}

/// The text that a search for a voter's edit looks in.
pub(crate) fn edit_search_text(args: &Json) -> String {
    let mut search = SearchText::default();
    search.add_json(&mask_json(args).0);
    search.0
}

/// A name or a note, ready to be added to the end of a search text.
pub(crate) fn search_word(text: &str) -> String {
    format!(" {} ", searchable(text))
}

/// `text` as a search compares it: in lower case, with one space between words.
pub(crate) fn searchable(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
    let words: Vec<_> = words.filter(|it| !it.is_empty()).collect();
    // A final sigma is the same letter.
    words.join(" ").to_lowercase().replace('ς', "σ")
}

#[derive(Default)]
struct SearchText(String);

impl SearchText {
    fn add(&mut self, text: &str) {
        let room = SEARCHED_BYTES.saturating_sub(self.0.len());
        if room > 0 {
            self.0
                .push_str(&searchable(&text[..text.floor_char_boundary(room)]));
            self.0.push(' ');
        }
    }

    /// Each value follows its field's name, so that "order 1042" finds `{"order": 1042}`.
    fn add_json(&mut self, json: &Json) {
        let mut named = String::new();
        let json = if json.text().len() > SEARCHED_BYTES {
            &json.cut_to(SEARCHED_BYTES)
        } else {
            json
        };
        json.rewritten(|value| {
            if let Some(name) = value.fields.last().filter(|it| **it != named) {
                named = name.to_string();
                self.add(name);
            }
            self.add(value.text);
            None
        });
    }
}

/// Everything in a call that an agent wrote freely.
#[derive(Default)]
struct Parts<'a> {
    json: Vec<&'a mut Json>,
    /// Text that the gate may decide by.
    decisive: Vec<&'a mut String>,
    prose: Vec<&'a mut String>,
}

impl<'a> Parts<'a> {
    fn of(call: &'a mut Call) -> Self {
        let mut parts = Self::default();
        let Self {
            json,
            decisive,
            prose,
        } = &mut parts;
        // With no `..`, a new field does not compile until someone has chosen whether it is masked.
        let Call {
            action,
            reference,
            justification,
            call_id,
            title,
            session_title,
            worktrees,
            context,
            shell_project,
            // `mask_call` masks this by itself, since it is never cut.
            metadata: _,
            form: _,
            args_schema: _,
            user: _,
            session: _,
            any_session: _,
            editable: _,
            remember: _,
            harness: _,
            relay: _,
            nonce: _,
            connection: _,
            audience: _,
            answered_by: _,
        } = call;
        let texts = [reference, justification, call_id, title, session_title];
        prose.extend(texts.into_iter().flatten());
        decisive.extend(worktrees.iter_mut().flatten());
        for fact in context {
            prose.push(&mut fact.value);
            prose.extend(&mut fact.url);
        }
        match action {
            Action::Tool(tool) => {
                json.push(&mut tool.args);
                json.extend(&mut tool.annotations);
                decisive.extend(tool.files.iter_mut().chain(&mut tool.project));
                prose.extend(&mut tool.description);
            }
            Action::Shell(shell) => {
                decisive.push(&mut shell.command);
                decisive.extend(shell.cwd.iter_mut().chain(shell_project));
            }
            Action::Question { question, choices } => {
                decisive.push(question);
                prose.extend(choices);
            }
            Action::McpServer { config, .. } => json.extend(config),
            Action::Acquire { goal, .. } => prose.extend(goal),
            Action::Credential { reason, .. } => prose.push(reason),
            Action::Connect(_) => {}
        }
        parts
    }
}
