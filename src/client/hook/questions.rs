//! Puts Claude Code's questions to a person, one ask each.
//!
//! An answer is picked up once, but the tool needs all of its answers together, and the hook may
//! run out of time between two of them. So each waits on disk until the rest have come.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::Ruling;
use super::asker::Asker;
use super::event::Event;
use crate::client::paths::{data_directory, is_older_than, remove_older_than};
use crate::client::{Client, Error, atomic_file};
use crate::domain::base::json::Json;
use crate::domain::base::keys::{digest, random_word};
use crate::domain::base::time::DAY;
use crate::domain::call::Kind;
use crate::domain::policy::outcome::Status;
use crate::wire::{AskRequest, Reply};

#[derive(Debug)]
pub struct Questions {
    list: Vec<Question>,
    /// The questions, to hand back unchanged.
    as_given: Json,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    question: String,
    #[serde(default)]
    options: Vec<Choice>,
    #[serde(default)]
    multi_select: bool,
}

#[derive(Debug, Deserialize)]
struct Choice {
    label: String,
    description: Option<String>,
}

#[derive(Serialize)]
struct AnsweredInput<'a> {
    questions: &'a Json,
    answers: BTreeMap<&'a str, &'a str>,
}

impl Questions {
    pub fn of(args: &Json) -> anyhow::Result<Self> {
        let given = args.root().get("questions");
        let given = given
            .context("the hook's input has no `tool_input.questions`")?
            .text();
        let list: Vec<Question> =
            serde_json::from_str(given).context("`tool_input.questions` cannot be read")?;
        ensure!(!list.is_empty(), "`tool_input.questions` is empty");
        Ok(Self {
            list,
            as_given: Json::parse(given)?,
        })
    }

    pub fn calls(&self) -> Vec<AskRequest> {
        self.list.iter().map(Question::call).collect()
    }

    pub async fn put(&self, asker: &Asker<'_>) -> anyhow::Result<Ruling> {
        let slots: Vec<Slot> = self
            .list
            .iter()
            .map(|it| Slot::new(asker.client, asker.event, it))
            .collect();
        let results = join_all(self.list.iter().zip(&slots).map(async |(question, slot)| {
            if let Some(kept) = slot.read() {
                return Ok(kept);
            }
            let reply = asker.ask(&random_word(), question.call()).await?;
            if matches!(reply.status, Status::Answered | Status::Declined) {
                slot.keep(&reply);
            }
            Ok(reply)
        }))
        .await;
        let is_over = |result: &Result<Reply, Error>| {
            result
                .as_ref()
                .is_ok_and(|reply| reply.status != Status::AwaitingApproval)
        };
        if results.iter().all(is_over) {
            slots.iter().for_each(Slot::clear);
        }
        self.ruling(&results)
    }

    fn ruling(&self, results: &[Result<Reply, Error>]) -> anyhow::Result<Ruling> {
        let each = || self.list.iter().map(|it| it.question.as_str()).zip(results);
        let answers = each().map(|(question, result)| {
            let reply = result
                .as_ref()
                .ok()
                .filter(|it| it.status == Status::Answered)?;
            Some((question, reply.answer.as_deref()?))
        });
        if let Some(answers) = answers.collect() {
            let questions = &self.as_given;
            return Ok(Ruling::Answered(Json::of(&AnsweredInput {
                questions,
                answers,
            })?));
        }
        // The answers so far are in the report too, in case the model never retries.
        let report = each().map(|(question, result)| match result {
            Ok(reply) => format!("{question}\n{}", reply.message),
            Err(cause) => format!("{question}\naskfirst could not ask this: {cause}"),
        });
        let report = report.collect::<Vec<_>>().join("\n\n");
        Ok(
            match results
                .iter()
                .flatten()
                .any(|it| it.status == Status::Halted)
            {
                true => Ruling::Halt(report),
                false => Ruling::Block(report),
            },
        )
    }
}

impl Question {
    fn labels(&self) -> Vec<String> {
        self.options.iter().map(|it| it.label.clone()).collect()
    }

    fn call(&self) -> AskRequest {
        let explained = self.options.iter().filter_map(|choice| {
            Some(format!(
                "{}: {}",
                choice.label,
                choice.description.as_ref()?
            ))
        });
        let several = "To choose several, type them with commas between.";
        let notes: Vec<String> = explained
            .chain(self.multi_select.then(|| several.into()))
            .collect();
        AskRequest {
            question: Some(self.question.clone()),
            choices: Some(self.labels()),
            justification: Some(notes.join("\n")),
            ..AskRequest::new(Kind::Question)
        }
    }
}

/// Where one question's reply waits. If the disk fails, the block's report still carries it.
struct Slot(Option<PathBuf>);

impl Slot {
    fn new(client: &Client, event: &Event, question: &Question) -> Self {
        let identity = (
            client.url(),
            event.session(),
            &question.question,
            question.labels(),
        );
        let name = digest(&format!("{identity:?}"));
        Self(data_directory("answers").map(|directory| directory.join(name)))
    }

    fn read(&self) -> Option<Reply> {
        let path = self.0.as_deref().filter(|path| !is_older_than(DAY, path))?;
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    fn keep(&self, reply: &Reply) {
        let (Some(path), Ok(text)) = (&self.0, serde_json::to_string(reply)) else {
            return;
        };
        let _ = atomic_file::write(path, &text);
        // These were left by a model that never came back for them.
        if let Some(directory) = path.parent() {
            remove_older_than(DAY, directory);
        }
    }

    fn clear(&self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}
