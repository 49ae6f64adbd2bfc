//! What a message in chat says about an ask, and whether it has buttons.

use serde::Serialize;

use super::notice::{Notice, Withheld};
use super::press::{Press, Says};
use crate::domain::asks::ask::{Ask, AskState};
use crate::domain::asks::cause::Cause;
use crate::domain::asks::tally::Tally;
use crate::domain::base::json::Json;
use crate::domain::base::keys::{Keyring, digest};
use crate::domain::base::secrets::holds_secret;
use crate::domain::base::text::{readable, shorten, visible};
use crate::domain::call::{Action, Badge};

/// The most that the quotes may hold together, in UTF-16 units. Telegram's messages hold 4,096.
const MAX_UNITS: usize = 2500;
/// A call with more lines could hide its start far above the buttons.
const MAX_LINES: usize = 40;
/// Arguments that would take more lines than this are written on one.
const MAX_INDENTED_LINES: usize = 20;
/// In characters.
const MAX_EXCERPT: usize = 120;
const MAX_TITLE: usize = 200;
const MAX_NOTE: usize = 250;
const MAX_CHOICES: usize = 5;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ChatMessage {
    /// It holds names that an agent chose.
    pub title: String,
    pub quotes: Vec<Quote>,
    /// Our own sentences.
    pub notes: Vec<String>,
    pub link_words: &'static str,
    pub url: String,
    #[serde(skip)]
    pub buttons: Vec<Button>,
}

/// Text that an agent may have written. It is shown apart from ours, exactly as it is.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Quote {
    pub label: &'static str,
    pub text: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Button {
    pub words: String,
    pub says: Says,
    pub value: String,
}

/// An ask as one channel is to see it.
pub(crate) struct Subject {
    pub ask: Ask,
    pub agent_name: String,
    pub url: String,
    pub include_args: bool,
    pub tally: Option<Tally>,
}

/// Why a message does not show the whole call.
#[derive(Clone, Copy)]
enum Gap {
    NotIncluded,
    Secret,
    TooLong,
}

impl ChatMessage {
    /// A message that is about no ask.
    pub fn plain(title: &str, note: &str, url: String) -> Self {
        Self {
            title: title.to_owned(),
            quotes: Vec::new(),
            notes: vec![note.to_owned()],
            link_words: "Open askfirst",
            url,
            buttons: Vec::new(),
        }
    }

    pub fn of(subject: Subject, keys: &Keyring) -> Self {
        let Subject {
            mut ask,
            agent_name,
            url,
            include_args,
            tally,
        } = subject;
        let edited = ask
            .edited_args()
            .and_then(|args| ask.call.with_args(args).ok());
        ask.call = edited.unwrap_or_else(|| ask.proposed_call().into_owned());
        let revision = ask.ballot().map_or(0, |it| it.revision);

        let notice = Notice::new(&ask, agent_name, url, include_args);
        let (quotes, gap) = match include_args && !ask.arguments_were_removed() {
            true => fit(quotes(&ask), notice.details.withheld),
            false => (Vec::new(), Some(Gap::NotIncluded)),
        };
        let is_open = matches!(ask.state, AskState::Open);
        let button = |(words, says)| Button {
            words,
            says,
            value: Press {
                ask: ask.id,
                revision,
                says,
            }
            .value(keys),
        };
        let buttons = match is_open && gap.is_none() {
            true => offered(&ask).into_iter().map(button).collect(),
            false => Vec::new(),
        };
        let is_destructive = ask
            .call
            .tool()
            .is_some_and(|it| it.badge() == Badge::Destructive);
        let edit = ask.ballot().and_then(|it| it.edit.as_ref());
        let editor = edit.filter(|_| is_open).map(|it| &it.by);
        let notes = [
            (is_open && is_destructive)
                .then(|| "This tool can delete or overwrite data.".to_owned()),
            gap.and_then(Gap::in_words).map(str::to_owned),
            editor.map(|it| format!("{it} edited the call. Every vote is for the edited one.")),
            tally.as_ref().filter(|_| is_open).map(votes),
            ending(&ask.state),
        ];
        let verb = if is_open { "asks" } else { "asked" };
        let opening = if is_open && notice.reminder {
            "Still waiting: "
        } else {
            ""
        };
        let title = format!(
            "{opening}{} {verb} to {}",
            notice.agent_name, notice.summary
        );
        Self {
            title: shorten(&visible(&title), MAX_TITLE),
            quotes,
            notes: notes
                .iter()
                .flatten()
                .map(|it| shorten(it, MAX_NOTE))
                .collect(),
            link_words: match is_open && buttons.len() < 2 {
                true => "Review and answer",
                false => "Open in askfirst",
            },
            url: notice.url,
            buttons,
        }
    }

    /// Equal for two messages that read the same and have the same buttons.
    pub fn digest(&self) -> String {
        let values = Vec::from_iter(self.buttons.iter().map(|it| &it.value));
        digest(&serde_json::json!([self, values]).to_string())
    }
}

impl Gap {
    fn in_words(self) -> Option<&'static str> {
        match self {
            Self::NotIncluded => None,
            Self::Secret => Some("The details are left out, since they seem to hold a secret."),
            Self::TooLong => Some("The call is too long to show whole here."),
        }
    }
}

/// The buttons for an ask whose quotes are shown whole. Any other needs its card.
fn offered(ask: &Ask) -> Vec<(String, Says)> {
    let mut buttons = match &ask.call.action {
        // Only the card shows the request that askfirst would send to the vendor.
        Action::Tool(_) | Action::Shell(_) if ask.call.vendor_request().is_none() => {
            vec![("Approve once".to_owned(), Says::Yes)]
        }
        Action::Question { choices, .. }
            if ask.call.form.is_none() && (1..=MAX_CHOICES).contains(&choices.len()) =>
        {
            let numbered = |at| (format!("Choice {}", at + 1), Says::Choice(at));
            (0..choices.len()).map(numbered).collect()
        }
        _ => return Vec::new(),
    };
    if ask.ballot().is_some_and(|it| it.needs_passkey()) {
        buttons.clear();
    }
    buttons.push(("Decline".to_owned(), Says::No));
    buttons
}

/// All that is said of the call. Its `context` is never among it.
fn quotes(ask: &Ask) -> Vec<Quote> {
    let (call, mut quotes) = (&ask.call, Vec::new());
    let mut add = |label, text: Option<String>| {
        let text = text.filter(|it| !it.trim().is_empty());
        quotes.extend(text.map(|text| Quote { label, text }));
    };
    let exact = |text: &str| visible(text).into_owned();
    add("For the user", call.user.as_deref().map(exact));
    add("Carried out by", call.audience.as_deref().map(exact));
    match &call.action {
        Action::Tool(tool) => {
            // The title may have had to shorten or leave out the name.
            let is_in_title = tool.tool.len() <= MAX_TITLE / 4 && !holds_secret(&tool.tool);
            add("Tool", (!is_in_title).then(|| exact(&tool.tool)));
            add("Arguments", Some(exact(&laid_out(&tool.args))));
            add("MCP server", tool.server.as_deref().map(exact));
            add("Connection", tool.connection.as_deref().map(exact));
            add("Files", Some(exact(&tool.files.join("\n"))));
            add(
                "The agent's description",
                tool.description.as_deref().map(readable),
            );
        }
        Action::Shell(shell) => {
            add("Command", Some(exact(&shell.command)));
            add("In the directory", shell.cwd.as_deref().map(exact));
        }
        Action::Question { question, choices } => {
            add("Question", Some(readable(question)));
            let line = |(choice, n): (&String, u32)| {
                format!("{n}. {}", readable(choice).replace('\n', " ⏎ "))
            };
            add(
                "Choices",
                Some(Vec::from_iter(choices.iter().zip(1..).map(line)).join("\n")),
            );
        }
        _ => {}
    }
    add(
        "The agent's reason",
        call.justification.as_deref().map(readable),
    );
    if call.subject().is_some() && !matches!(ask.grounds.cause, Cause::Uncovered) {
        add(
            "Why a person is asked",
            Some(exact(&ask.grounds.cause.in_words())),
        );
    }
    quotes
}

fn laid_out(args: &Json) -> String {
    let line = args.root().readable();
    let indented = Json::parse(&line).ok().map(|it| it.pretty());
    let is_short = |it: &String| it.lines().count() <= MAX_INDENTED_LINES;
    indented.filter(is_short).unwrap_or(line)
}

/// What may be shown of `quotes`.
fn fit(mut quotes: Vec<Quote>, withheld: Option<Withheld>) -> (Vec<Quote>, Option<Gap>) {
    let texts = || quotes.iter().map(|it| it.text.as_str());
    match withheld {
        // Details that long were not searched for secrets, so not even their start is shown.
        Some(Withheld::TooLong) => return (Vec::new(), Some(Gap::TooLong)),
        None if !texts().any(holds_secret) => {}
        _ => return (Vec::new(), Some(Gap::Secret)),
    }
    let fits = texts().flat_map(str::encode_utf16).count() <= MAX_UNITS
        && texts().flat_map(str::lines).count() <= MAX_LINES;
    if fits {
        return (quotes, None);
    }
    for quote in &mut quotes {
        quote.text = shorten(&quote.text.replace('\n', " ⏎ "), MAX_EXCERPT);
    }
    (quotes, Some(Gap::TooLong))
}

fn votes(tally: &Tally) -> String {
    let voters = Vec::from_iter(tally.votes.iter().map(|it| it.voter()));
    match voters.is_empty() {
        true => format!("Votes: {}.", tally.in_words()),
        false => format!("Votes: {}, from {}.", tally.in_words(), voters.join(", ")),
    }
}

fn ending(state: &AskState) -> Option<String> {
    match state {
        AskState::Open => None,
        AskState::Answered(answer) | AskState::PickedUp { answer, .. } => {
            Some(format!("Answered: {}.", answer.in_words()))
        }
        AskState::Expired => Some("Expired: nobody answered in time.".to_owned()),
        AskState::Closed { reason, .. } => Some(format!("Closed: {}.", reason.in_words())),
    }
}
