//! The checks of Slack, Telegram and the mail server. None of them sends a message.

use super::finding::{Finding, Report};
use crate::domain::notify::chat::ChatProvider;
use crate::outbound::chat::Chat;
use crate::outbound::mail::MailConfig;
use crate::service::Config;

pub(crate) async fn examine(config: &Config, report: &mut Report) {
    for it in Chat::all(config.slack.clone(), config.telegram.clone()) {
        report.add(it.provider().name(), [chat(&it).await]);
    }
    if let Some(server) = &config.mail {
        report.add("Mail", [mail(server).await]);
    }
}

async fn chat(chat: &Chat) -> Finding {
    let mend = match chat.provider() {
        ChatProvider::Slack => {
            "Check ASKFIRST_SLACK_BOT_TOKEN and ASKFIRST_SLACK_APP_TOKEN, and that the app has Socket Mode on."
        }
        ChatProvider::Telegram => {
            "Set ASKFIRST_TELEGRAM_TOKEN to the token of a bot that only askfirst uses."
        }
    };
    match chat.check().await {
        Ok(()) => Finding::fine("It accepts askfirst's credentials."),
        Err(why) => Finding::fault(format!("It cannot be used: {}.", why.error), mend),
    }
}

async fn mail(server: &MailConfig) -> Finding {
    match server.check().await {
        Ok(()) => Finding::fine("The mail server lets askfirst in."),
        Err(why) => Finding::fault(
            format!("No mail can be sent: {}.", why.error),
            "Check the host, port, user and password in --smtp-url. To trust a private CA, set SSL_CERT_FILE.",
        ),
    }
}
