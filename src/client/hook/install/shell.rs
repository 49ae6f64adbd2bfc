//! The shell that a harness runs its hooks in.

use std::process::Command;

use crate::client::argv::to_shell;
use crate::client::hook::Harness;
use crate::domain::base::word::word_enum;

word_enum! {
    pub enum Shell {
        Posix = "posix",
        PowerShell = "powershell",
    }
}

impl Shell {
    /// Claude Code brings a POSIX shell to Windows, and the others do not.
    pub(crate) fn usual_for(harness: Harness) -> Self {
        match cfg!(windows) && harness != Harness::ClaudeCode {
            true => Self::PowerShell,
            false => Self::Posix,
        }
    }

    /// The line that runs exactly `argv`.
    pub(super) fn line(self, argv: &[&str]) -> String {
        match self {
            Self::Posix => to_shell(argv),
            // A quoted path is only a string there, unless `&` calls it.
            Self::PowerShell => {
                let words: Vec<_> = argv.iter().map(|word| for_powershell(word)).collect();
                format!("& {}", words.join(" "))
            }
        }
    }

    pub(super) fn running(self, line: &str) -> Command {
        let (program, flags): (_, &[_]) = match self {
            Self::Posix => ("sh", &["-c"]),
            Self::PowerShell if cfg!(windows) => ("powershell", &["-NoProfile", "-Command"]),
            Self::PowerShell => ("pwsh", &["-NoProfile", "-Command"]),
        };
        let mut command = Command::new(program);
        command.args(flags).arg(line);
        command
    }
}

fn for_powershell(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return word.to_owned();
    }
    // It takes curly quotes for straight ones, and each is escaped by doubling.
    let times = |c| if "'‘’‚‛".contains(c) { 2 } else { 1 };
    let escaped = word.chars().flat_map(|c| std::iter::repeat_n(c, times(c)));
    format!("'{}'", escaped.collect::<String>())
}
