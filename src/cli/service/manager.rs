//! The user's service manager: the file that it reads, and the commands that drive it.

use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::cli::service_settings::Settings;
use crate::cli::terminal::run;
use crate::client::paths::text_of;
use crate::domain::base::word::word_enum;

const UNIT: &str = "askfirst.service";
const LABEL: &str = "askfirst.server";

word_enum! {
    pub enum Manager {
        Systemd = "systemd",
        Launchd = "launchd",
    }
}

fn systemctl(words: &[&str]) -> anyhow::Result<()> {
    run(&[&["systemctl", "--user"], words].concat()).map(drop)
}

impl Manager {
    /// The one that this system would have.
    pub fn usual() -> Self {
        match cfg!(target_os = "macos") {
            true => Self::Launchd,
            false => Self::Systemd,
        }
    }

    /// Containers and some shells have systemd's programs, but no manager for the user.
    pub fn is_there(self) -> bool {
        self == Self::Launchd || systemctl(&["show-environment"]).is_ok()
    }

    pub fn file(self) -> anyhow::Result<PathBuf> {
        let base = directories::BaseDirs::new().context("this user has no home directory")?;
        Ok(match self {
            Self::Systemd => base.config_dir().join("systemd/user").join(UNIT),
            Self::Launchd => base
                .home_dir()
                .join(format!("Library/LaunchAgents/{LABEL}.plist")),
        })
    }

    pub fn definition(self, program: &Path, settings: &Settings) -> anyhow::Result<String> {
        let (argv, variables) = (
            settings.argv(program),
            text_of(&Settings::variables_file()?),
        );
        Ok(match self {
            Self::Systemd => unit(&argv, &variables),
            Self::Launchd => plist(&argv, &variables, &self.log(settings)),
        })
    }

    /// Where the server's log is, or the command that shows it.
    pub fn log(self, settings: &Settings) -> String {
        match self {
            Self::Systemd => format!("`journalctl --user -u {UNIT}`"),
            Self::Launchd => text_of(&settings.data_dir.join("server.log")),
        }
    }

    pub fn is_running(self) -> bool {
        match self {
            Self::Systemd => systemctl(&["is-active", UNIT]).is_ok(),
            Self::Launchd => {
                run(&["launchctl", "list", LABEL]).is_ok_and(|it| it.contains("\"PID\""))
            }
        }
    }

    /// Starts it from its file, now and at each login. One that is running is started again.
    pub fn start(self) -> anyhow::Result<()> {
        match self {
            Self::Systemd => {
                systemctl(&["daemon-reload"])?;
                systemctl(&["enable", UNIT])?;
                systemctl(&["restart", UNIT])
            }
            Self::Launchd => {
                let file = text_of(&self.file()?);
                // This fails if it is not loaded.
                let _ = run(&["launchctl", "unload", &file]);
                run(&["launchctl", "load", "-w", &file]).map(drop)
            }
        }
    }

    /// Stops it, and removes its file.
    pub fn remove(self) -> anyhow::Result<()> {
        let file = self.file()?;
        let stopped = match self {
            Self::Systemd => systemctl(&["disable", UNIT]).and(systemctl(&["stop", UNIT])),
            Self::Launchd => run(&["launchctl", "unload", &text_of(&file)]).map(drop),
        };
        if self.is_running() {
            stopped?;
        }
        std::fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        if self == Self::Systemd {
            // Without this, systemd only remembers the unit until the next login.
            let _ = systemctl(&["daemon-reload"]);
        }
        Ok(())
    }
}

fn unit(argv: &[String], variables: &str) -> String {
    let quoted = |(at, word): (usize, &String)| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-_.:".contains(c);
        if word.chars().all(is_plain) {
            return word.clone();
        }
        let escaped = word.replace('\\', r"\\").replace('"', "\\\"");
        let escaped = escaped.replace('\n', r"\n").replace('%', "%%");
        // systemd expands variables in every word but the program.
        format!(
            "\"{}\"",
            escaped.replace('$', if at == 0 { "$" } else { "$$" })
        )
    };
    let command = Vec::from_iter(argv.iter().enumerate().map(quoted)).join(" ");
    let variables = variables.replace('%', "%%");
    format!(
        "# `askfirst service install` writes this file again. Put settings in the EnvironmentFile.
[Unit]
Description=askfirst, where AI agents ask before they act

[Service]
ExecStart={command}
EnvironmentFile=-{variables}
Restart=on-failure
RestartSec=2

[Install]
WantedBy=default.target
"
    )
}

fn plist(argv: &[String], variables: &str, log: &str) -> String {
    // launchd reads no file of variables, so a shell does.
    const READ_VARIABLES: &str = r#"set -a; if [ -f "$0" ]; then . "$0"; fi; exec "$@""#;
    let string = |text: &str| {
        let escaped = text.replace('&', "&amp;").replace('<', "&lt;");
        format!("<string>{}</string>", escaped.replace('>', "&gt;"))
    };
    let shell = ["/bin/sh", "-c", READ_VARIABLES, variables].into_iter();
    let words = Vec::from_iter(shell.chain(argv.iter().map(String::as_str)).map(string));
    let (words, log) = (words.join("\n    "), string(log));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
    {words}
  </array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardOutPath</key>{log}
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
    )
}
