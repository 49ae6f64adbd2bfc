//! The settings of `askfirst serve` for Slack, Telegram and mail.

use anyhow::bail;

use crate::domain::base::input::prose;
use crate::outbound::chat::{SlackConfig, TelegramConfig};
use crate::outbound::mail::MailConfig;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Chat and mail")]
pub struct MessagingArgs {
    /// Slack's API; the app's tokens go in ASKFIRST_SLACK_BOT_TOKEN and ASKFIRST_SLACK_APP_TOKEN
    #[arg(long, env = "ASKFIRST_SLACK_API_URL", default_value = SlackConfig::DEFAULT_URL, value_name = "URL")]
    slack_api_url: String,
    /// Telegram's Bot API; the bot's token goes in ASKFIRST_TELEGRAM_TOKEN
    #[arg(long, env = "ASKFIRST_TELEGRAM_API_URL", default_value = TelegramConfig::DEFAULT_URL, value_name = "URL")]
    telegram_api_url: String,
    /// The mail server: smtp://user:password@host:587 for STARTTLS, or smtps://… for TLS
    #[arg(
        long,
        env = "ASKFIRST_SMTP_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    smtp_url: Option<String>,
    /// The address that mail comes from
    #[arg(long, env = "ASKFIRST_MAIL_FROM", value_name = "ADDRESS")]
    mail_from: Option<String>,
}

fn variable(name: &str) -> Option<String> {
    prose(std::env::var(name).ok())
}

impl MessagingArgs {
    pub(crate) fn slack(&self) -> anyhow::Result<Option<SlackConfig>> {
        Ok(
            match ["ASKFIRST_SLACK_BOT_TOKEN", "ASKFIRST_SLACK_APP_TOKEN"].map(variable) {
                [None, None] => None,
                [bot, app] => {
                    let (bot, app) = (bot.unwrap_or_default(), app.unwrap_or_default());
                    Some(SlackConfig::new(&self.slack_api_url, &bot, &app)?)
                }
            },
        )
    }

    pub fn telegram(&self) -> anyhow::Result<Option<TelegramConfig>> {
        let config = |token: String| TelegramConfig::new(&self.telegram_api_url, &token);
        Ok(variable("ASKFIRST_TELEGRAM_TOKEN")
            .map(config)
            .transpose()?)
    }

    pub(crate) fn mail(&self) -> anyhow::Result<Option<MailConfig>> {
        match (&self.smtp_url, &self.mail_from) {
            (Some(url), Some(from)) => Ok(Some(MailConfig::new(url, from)?)),
            (None, None) => Ok(None),
            _ => bail!("mail needs both --smtp-url and --mail-from"),
        }
    }
}
