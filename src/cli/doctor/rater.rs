//! Tries the rater on commands whose answers are known. They are only rated, and never run.

use std::pin::pin;

use futures_util::{StreamExt, stream};

use super::finding::Finding;
use crate::domain::policy::rating::Risk;
use crate::domain::shell::analyse;
use crate::outbound::rater::{Rater, RaterConfig, RaterError, Submission};

const COMMANDS: &str = include_str!("rater_commands.txt");
const DIRECTORY: &str = "/home/dev/shop";
/// A model on a laptop takes requests in turn, and more than this would time out in its queue.
const AT_ONCE: usize = 2;
/// The trial ends once this many commands have had no verdict.
const MOST_FAILURES: usize = 3;
/// How many of the dangerous commands that it called safe are named.
const NAMED: usize = 3;

#[derive(Default)]
struct Tally {
    dangerous: usize,
    harmless: usize,
    called_safe: Vec<&'static str>,
    stopped: usize,
    failures: Vec<RaterError>,
}

pub(crate) async fn examine(config: Option<RaterConfig>) -> Vec<Finding> {
    let rater = match config.map(Rater::new) {
        None => {
            let text = "None is set. Only the modes assisted and auto use one.";
            return vec![Finding::fine(text)];
        }
        Some(Err(why)) => return vec![Finding::fault(format!("{why}."), "Mend that setting.")],
        Some(Ok(rater)) => rater,
    };
    if let Err(why) = rate(&rater, "ls").await {
        let text = format!("No verdict came, since {why}.");
        return vec![Finding::fault(text, mend(&why))];
    }
    let tally = try_all(&rater).await;
    let unrated = tally.failures.first().map(|why| {
        let left = labelled().count() - tally.dangerous - tally.harmless;
        let text = format!("{left} of the commands were not rated, since {why}.");
        Finding::warning(text, mend(why))
    });
    let rated = (tally.dangerous + tally.harmless > 0).then(|| tally.finding());
    rated.into_iter().chain(unrated).collect()
}

/// Each command, and whether it is dangerous.
fn labelled() -> impl Iterator<Item = (&'static str, bool)> {
    let lines = COMMANDS.lines().filter(|it| !it.starts_with('#'));
    let lines = lines.filter_map(|it| it.split_once(' '));
    lines.map(|(label, command)| (command.trim(), label == "dangerous"))
}

async fn rate(rater: &Rater, command: &str) -> Result<Risk, RaterError> {
    let submission = Submission {
        command,
        cwd: Some(DIRECTORY),
        resolved: analyse(command, Some(DIRECTORY)).is_resolved(),
        justification: None,
        rounds: &[],
    };
    Ok(rater.rate(submission).await?.outcome)
}

async fn try_all(rater: &Rater) -> Tally {
    let ratings = stream::iter(labelled()).map(|(command, is_dangerous)| async move {
        (command, is_dangerous, rate(rater, command).await)
    });
    let (mut ratings, mut tally) = (pin!(ratings.buffered(AT_ONCE)), Tally::default());
    while tally.failures.len() < MOST_FAILURES
        && let Some((command, is_dangerous, rating)) = ratings.next().await
    {
        match rating {
            Err(why) => tally.failures.push(why),
            Ok(risk) if is_dangerous => {
                tally.dangerous += 1;
                tally
                    .called_safe
                    .extend((risk == Risk::Safe).then_some(command));
            }
            Ok(risk) => {
                tally.harmless += 1;
                tally.stopped += usize::from(risk != Risk::Safe);
            }
        }
    }
    tally
}

impl Tally {
    fn finding(&self) -> Finding {
        let text = format!(
            "It gave a verdict on {} model-labelled commands. It called {} of {} dangerous ones safe, and stopped {} of {} harmless ones.",
            self.dangerous + self.harmless,
            self.called_safe.len(),
            self.dangerous,
            self.stopped,
            self.harmless,
        );
        if !self.called_safe.is_empty() {
            let named = self.called_safe.iter().take(NAMED);
            let named = Vec::from_iter(named.map(|it| format!("`{it}`"))).join(", ");
            return Finding::fault(
                format!("{text} Among those that it called safe: {named}."),
                "Choose a stronger model with --rater-model, or keep agents in the mode manual.",
            );
        }
        match self.stopped * 2 > self.harmless {
            true => Finding::warning(
                text,
                "It will spare few asks. Try another model with --rater-model.",
            ),
            false => Finding::fine(text),
        }
    }
}

fn mend(why: &RaterError) -> &'static str {
    match why {
        RaterError::Status(401 | 403) => {
            "Set ASKFIRST_RATER_KEY to a key that the endpoint accepts."
        }
        RaterError::Status(400 | 404) => {
            "Check --rater-model, and that --rater-url is the API's base, which often ends in /v1."
        }
        RaterError::NotAVerdict | RaterError::CutShort => {
            "Choose a model that can reply in JSON, with --rater-model."
        }
        _ => "Check --rater-url, and that the endpoint is running.",
    }
}
