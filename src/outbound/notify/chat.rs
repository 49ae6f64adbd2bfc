//! A message as a person reads it, in ntfy, a mail or Slack. What an agent wrote stays plain text.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::Content;
use crate::domain::base::text::{readable, shorten, visible};
use crate::domain::call::Kind;
use crate::domain::notify::mail::Mail;
use crate::domain::notify::notice::{Notice, Withheld};

/// In characters. Three lines this long fit ntfy's 4,096 bytes, and one fits Slack's 3,000
/// characters however much of it is escaped.
const MAX_LINE: usize = 280;
const MAX_TITLE: usize = 200;
/// With a title and a link, this many characters fit the 3,993 bytes of a Web Push.
const MAX_PUSH_BODY: usize = 560;

pub struct Words<'a> {
    title: String,
    lines: Vec<String>,
    button: &'static str,
    url: &'a str,
}

impl<'a> Words<'a> {
    pub fn of(content: &'a Content) -> Self {
        match content {
            Content::Ask(notice) => Self {
                title: line(
                    &format!(
                        "{}{} asks to {}",
                        if notice.reminder {
                            "Still waiting: "
                        } else {
                            ""
                        },
                        notice.agent_name,
                        notice.summary
                    ),
                    MAX_TITLE,
                ),
                lines: detail_lines(notice),
                button: "Review and answer",
                url: &notice.url,
            },
            Content::Test { url } => Self {
                title: "A test from askfirst".to_owned(),
                lines: vec!["This channel works. New asks will arrive here.".to_owned()],
                button: "Open Pending actions",
                url,
            },
        }
    }

    fn body(&self) -> String {
        match self.lines.is_empty() {
            true => "Tap to review and answer.".to_owned(),
            false => self.lines.join("\n"),
        }
    }

    /// Safari shows this form by itself, and our service worker does in other browsers.
    pub(crate) fn for_push(&self) -> String {
        let body: String = self.body().chars().take(MAX_PUSH_BODY).collect();
        let tag = self.url.split('?').next();
        let shown = json!({ "title": self.title, "body": body, "navigate": self.url, "tag": tag });
        json!({ "web_push": 8030, "notification": shown }).to_string()
    }

    pub(crate) fn for_ntfy(&self, topic: &str) -> String {
        json!({
            "topic": topic,
            "title": self.title,
            "message": self.body(),
            "priority": 4,
            "click": self.url,
            "actions": [{ "action": "view", "label": self.button, "url": self.url, "clear": true }],
        })
        .to_string()
    }

    pub(crate) fn for_mail(&self) -> Mail {
        let link = format!("{}:\n{}\n", self.button, self.url);
        let words = [&self.title].into_iter().chain(&self.lines);
        let paragraphs = words.map(|it| without_live_links(it)).chain([link]);
        Mail {
            subject: without_live_links(&self.title),
            body: Vec::from_iter(paragraphs).join("\n\n"),
        }
    }

    pub(crate) fn for_slack(&self) -> String {
        let section = |text: Value| json!({ "type": "section", "text": text });
        let plain =
            |text: &String| json!({ "type": "plain_text", "text": escape(text), "emoji": false });
        let link =
            json!({ "type": "mrkdwn", "text": format!("<{}|{}>", escape(self.url), self.button) });
        let texts = std::iter::once(&self.title).chain(&self.lines).map(plain);
        json!({
            "text": format!("{}\n{}", escape(&self.title), escape(self.url)),
            "mrkdwn": false,
            "blocks": texts.chain([link]).map(section).collect::<Vec<_>>(),
            "unfurl_links": false,
            "unfurl_media": false,
        })
        .to_string()
    }
}

fn detail_lines(notice: &Notice) -> Vec<String> {
    let details = &notice.details;
    let args = details.args.as_ref().map(|args| {
        let command = args.root().get("command").and_then(|it| it.as_str());
        match command.filter(|_| notice.kind == Kind::Shell) {
            Some(command) => format!("Command: {}", visible(&command).replace('\n', " ⏎ ")),
            None => format!("Arguments: {}", args.root().readable()),
        }
    });
    let withheld = details.withheld.map(|why| match why {
        Withheld::Secret => "The details are left out, since they seem to hold a secret.",
        Withheld::TooLong => "The details are too long to show here.",
    });
    let labelled = |label, text: &Option<String>| Some(format!("{label}: {}", text.as_ref()?));
    let lines = [
        details
            .session_title
            .as_ref()
            .map(|it| format!("In {}", shorten(it, 80))),
        args,
        labelled("Question", &details.question),
        labelled("The agent's description", &details.description),
        labelled("The agent's reason", &details.justification),
        withheld.map(str::to_owned),
    ];
    lines
        .iter()
        .flatten()
        .map(|it| line(it, MAX_LINE))
        .collect()
}

/// Mail scanners open every link that they find, and an agent's URL may do the very thing that it
/// asks about. `https[:]//shop[.]example/cancel` can be read, and is no link.
fn without_live_links(text: &str) -> String {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:://|\b(?i:www)\.|[\w-]+(?:\.[\w-]+)+(?::\d+)?[/?#])\S+")
            .expect("the pattern is valid")
    });
    let dead = |found: &Captures<'_>| found[0].replace('.', "[.]").replace("://", "[:]//");
    ADDRESS.replace_all(text, dead).into_owned()
}

fn line(text: &str, limit: usize) -> String {
    shorten(&readable(text), limit)
}

/// Keeps Slack from reading a mention or a link into `text`.
pub(in crate::outbound) fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
