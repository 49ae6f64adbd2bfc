//! Whom a call would send mail to, wherever its tool puts them.

use std::sync::LazyLock;

use lettre::message::Mailbox;
use regex::Regex;

use crate::domain::base::json::{Node, View};
use crate::domain::base::text::shorten;
use crate::domain::base::{hosts, input};

/// Beyond these limits, the rest counts as unreadable.
const MOST_RECIPIENTS: usize = 2000;
const DEEPEST: usize = 16;
const LONGEST_MAILBOX: usize = 1000;
const LONGEST_NAME: usize = 60;

/// Fields whose content fills a template, so that a `to` in them addresses nobody.
const TEMPLATE_DATA: [&str; 9] = [
    "customargs",
    "dynamictemplatedata",
    "globalmergevars",
    "mergevars",
    "recipientvariables",
    "substitutiondata",
    "substitutions",
    "templatedata",
    "templatemodel",
];
/// Fields that send the mail to people whom the arguments do not spell out.
const HIDING: [&str; 5] = ["raw", "rawmessage", "rawemail", "mime", "replyall"];
/// The fields of a recipient's object that hold its address, and those that hold its name.
const ADDRESS: [&str; 5] = ["email", "address", "emailaddress", "mail", "addr"];
const NAME: [&str; 2] = ["name", "displayname"];

pub(super) struct Recipient {
    /// The pointer to the innermost recipient argument that holds it.
    pub place: String,
    /// In lower case, with its domain in ASCII. Absent if it cannot be read.
    pub address: Option<String>,
}

impl Recipient {
    /// The name of its argument.
    pub(crate) fn argument(&self) -> String {
        let name = self.place.rsplit('/').next().unwrap_or_default();
        shorten(name, LONGEST_NAME)
    }
}

/// `to_emails` and `ToEmails` are one name.
fn folded(name: &str) -> String {
    let letters = name.chars().filter(|it| it.is_alphanumeric());
    let letters = letters.take(LONGEST_NAME);
    letters.map(|it| it.to_ascii_lowercase()).collect()
}

fn names_recipients(folded: &str) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = "(?x-u)^
            (h|x|e?mail|send|deliver|forward|envelope|header|resent|extra|additional|other|add|new|required|optional)?
            (to|b?ccs?|rcpt(to)?|(blind)?(carbon)?copy(to|recipients)|(blind)?carboncopy|blindcopy
              |recipients?|destinations?|receivers?|addressees?|attendees?|invitees?)
            (recipients?)?(e?mails?)?(addrs?|address(es)?)?(list)?$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    NAMES.is_match(folded)
}

/// Whether the field holds the mail's sender, its own ids or its content.
fn addresses_nobody(folded: &str) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = "(?x-u)
            from|sender|reply|return|bounce|behalf|sendas|organi[sz]er|account|mailbox|unsubscribe|references
            |subject|title|body|text|html|content|summary|description|signature|attachment|file|image
            |^(source(arn)?|user(id|(google)?email)?|(calendar|message|thread)id|message|metadata|tags?)$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    NAMES.is_match(folded) || TEMPLATE_DATA.contains(&folded)
}

/// The start of `pointer`, up to its last step that is a recipient argument, if it has one.
pub(crate) fn recipient_argument(mut pointer: &str) -> Option<&str> {
    loop {
        let (outer, step) = pointer.rsplit_once('/')?;
        if names_recipients(&folded(step)) {
            return Some(pointer);
        }
        pointer = outer;
    }
}

pub(super) fn recipients_of(args: Node<'_>) -> Vec<Recipient> {
    let mut found = Found::default();
    found.search(args, "", 0);
    // Alone, such an address would let an allow rule pass a call that names no recipient.
    if !found.0.is_empty() {
        found.guess(args, "", 0);
    }
    found.0
}

#[derive(Default)]
struct Found(Vec<Recipient>);

impl Found {
    fn add(&mut self, place: &str, address: Option<String>) {
        if !self.is_full() {
            let address = address.filter(|_| self.0.len() < MOST_RECIPIENTS);
            let place = place.to_owned();
            self.0.push(Recipient { place, address });
        }
    }

    fn is_full(&self) -> bool {
        self.0.len() > MOST_RECIPIENTS
    }

    /// Looks for recipient arguments inside `node`.
    fn search(&mut self, node: Node<'_>, place: &str, depth: usize) {
        if depth > DEEPEST {
            if node.strings().any(|it| it.contains('@')) {
                self.add(place, None);
            }
            return;
        }
        match node.view() {
            View::Array(items) => {
                for (at, item) in items.into_iter().enumerate() {
                    if is_container(item) {
                        self.search(item, &format!("{place}/{at}"), depth + 1);
                    }
                }
            }
            View::Object(fields) => {
                // As in `{"name": "Bcc", "value": "…"}`, one of a list of headers.
                let is_header = fields.iter().any(|(name, value)| {
                    ["name", "key"].contains(&&*folded(name))
                        && (value.as_str()).is_some_and(|it| names_recipients(&folded(&it)))
                });
                for (name, value) in &fields {
                    let word = folded(name);
                    if names_recipients(&word) || (is_header && word == "value") {
                        self.read(*value, &inside(place, name), depth + 1);
                    } else if HIDING.contains(&&*word) && says_something(*value) {
                        self.add(&inside(place, name), None);
                    } else if is_container(*value) && !TEMPLATE_DATA.contains(&&*word) {
                        self.search(*value, &inside(place, name), depth + 1);
                    }
                }
            }
            _ => {}
        }
    }

    /// Takes an address in an argument of any other name, such as `guests`, for a recipient too.
    fn guess(&mut self, node: Node<'_>, place: &str, depth: usize) {
        if depth > DEEPEST || self.is_full() {
            return;
        }
        match node.view() {
            View::String(text) => {
                let parts = mailboxes(&text).filter(|it| it.contains('@'));
                for address in parts.take(MOST_RECIPIENTS + 1).filter_map(address_of) {
                    self.add(place, Some(address));
                }
            }
            View::Array(items) => {
                for item in items {
                    self.guess(item, place, depth + 1);
                }
            }
            View::Object(fields) => {
                let header = fields.iter().find_map(|(name, value)| {
                    let is_name = ["name", "key"].contains(&&*folded(name));
                    value.as_str().filter(|_| is_name).map(|it| folded(&it))
                });
                for (name, value) in &fields {
                    let word = match (folded(name), &header) {
                        (word, Some(header)) if word == "value" => header.clone(),
                        (word, _) => word,
                    };
                    // Some tools wrap the whole mail in a `message`, which for others is its text.
                    let is_wrapper = ["message", "body"].contains(&&*word) && is_container(*value);
                    if !names_recipients(&word) && (is_wrapper || !addresses_nobody(&word)) {
                        self.guess(*value, &inside(place, name), depth + 1);
                    }
                }
            }
            _ => {}
        }
    }

    /// Reads `node`, all of which stands for recipients.
    fn read(&mut self, node: Node<'_>, place: &str, depth: usize) {
        if !says_something(node) || self.is_full() {
            return;
        }
        match node.view() {
            View::String(text) => self.read_text(&text, place),
            View::Array(items) if depth <= DEEPEST => {
                for item in items {
                    self.read(item, place, depth + 1);
                }
            }
            View::Object(fields) if depth <= DEEPEST => {
                let before = self.0.len();
                for (name, value) in &fields {
                    self.read_field(name, *value, place, depth + 1);
                }
                if self.0.len() == before && fields.iter().any(|it| says_something(it.1)) {
                    self.add(place, None);
                }
            }
            _ => self.add(place, None),
        }
    }

    fn read_field(&mut self, name: &str, value: Node<'_>, place: &str, depth: usize) {
        let word = folded(name);
        // As in `{"kim@example.org": "Kim"}`, and unlike `@odata.type`.
        if name.contains('@') && !name.starts_with('@') {
            self.read_text(name, place);
        } else if names_recipients(&word) {
            self.read(value, &inside(place, name), depth);
        } else if ADDRESS.contains(&&*word)
            || (!NAME.contains(&&*word)
                && !TEMPLATE_DATA.contains(&&*word)
                && value.strings().any(|it| it.contains('@')))
        {
            self.read(value, place, depth);
        }
    }

    fn read_text(&mut self, text: &str, place: &str) {
        for mailbox in mailboxes(text).take(MOST_RECIPIENTS + 1) {
            self.add(place, address_of(mailbox));
        }
    }
}

fn is_container(node: Node<'_>) -> bool {
    node.text().starts_with(['{', '['])
}

fn says_something(node: Node<'_>) -> bool {
    !matches!(node.text(), "null" | "false" | "\"\"" | "[]" | "{}")
}

fn inside(place: &str, name: &str) -> String {
    let name = &name[..name.floor_char_boundary(LONGEST_MAILBOX)];
    format!("{place}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// The parts of `text` between the commas and semicolons that are outside quotes.
pub(super) fn mailboxes(text: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_gap = move |c: char| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        !is_quoted && matches!(c, ',' | ';')
    };
    let parts = text.split(is_gap).map(input::trim);
    parts.filter(|it| !it.is_empty())
}

/// The one spelling of a mailbox's address, unless mail programs could disagree about where it goes.
pub(super) fn address_of(mailbox: &str) -> Option<String> {
    if mailbox.len() > LONGEST_MAILBOX || mailbox.contains(char::is_control) {
        return None;
    }
    let Mailbox { name, email } = mailbox.parse().ok()?;
    // A tool that splits at every comma would find a second address in such a name.
    let hides_another = name.is_some_and(|it| it.contains('@') && it.contains([',', ';', '<']));
    // A relay may read `kim%rival.example@acme.example` as a route to the first domain.
    let is_route = email.user().contains(['%', '!', '"', '@']) || email.user().contains("=?");
    let domain = hosts::normal(email.domain()).filter(|_| !hides_another && !is_route)?;
    Some(format!("{}@{domain}", email.user().to_lowercase()))
}

/// `glob` as it must be written to fit the addresses that [`address_of`] gives.
pub(super) fn glob_of_addresses(glob: &str) -> String {
    let lower = input::trim(glob).to_lowercase();
    let in_ascii = |part: &str| {
        let (user, domain) = part.rsplit_once('@').filter(|it| !it.1.is_ascii())?;
        let bare = domain.trim_end_matches([',', '}']);
        let end = &domain[bare.len()..];
        Some(format!("{user}@{}{end}", hosts::normal_pattern(bare)?))
    };
    let choices = lower.split_inclusive(',');
    choices
        .map(|it| in_ascii(it).unwrap_or_else(|| it.to_owned()))
        .collect()
}
