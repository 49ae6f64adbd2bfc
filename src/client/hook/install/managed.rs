//! The settings that an organisation puts on its people's machines.

use std::path::{Path, PathBuf};

use crate::client::hook::Harness;
use crate::client::paths::home;

/// Where a program is usually put for all of a machine's users.
const SHARED_PROGRAM: &str = match cfg!(windows) {
    true => r"C:\Program Files\askfirst\askfirst.exe",
    false => "/usr/local/bin/askfirst",
};

pub(super) fn file_of(harness: Harness) -> &'static Path {
    let [linux, mac, windows] = match harness {
        Harness::ClaudeCode => [
            "/etc/claude-code/managed-settings.json",
            "/Library/Application Support/ClaudeCode/managed-settings.json",
            r"C:\Program Files\ClaudeCode\managed-settings.json",
        ],
        Harness::Codex => [
            "/etc/codex/hooks.json",
            "/etc/codex/hooks.json",
            r"C:\ProgramData\OpenAI\Codex\hooks.json",
        ],
        Harness::Gemini => [
            "/etc/gemini-cli/settings.json",
            "/Library/Application Support/GeminiCli/settings.json",
            r"C:\ProgramData\gemini-cli\settings.json",
        ],
        Harness::Cursor => [
            "/etc/cursor/hooks.json",
            "/Library/Application Support/Cursor/hooks.json",
            r"C:\ProgramData\Cursor\hooks.json",
        ],
    };
    Path::new(match std::env::consts::OS {
        "macos" => mac,
        "windows" => windows,
        _ => linux,
    })
}

/// This program, unless it is in somebody's home, where nobody else has it.
pub(super) fn shared_program() -> PathBuf {
    let homes = ["/home", "/Users", "/root"].map(PathBuf::from);
    let is_shared = |program: &PathBuf| {
        let mut homes = homes.into_iter().chain(home());
        !homes.any(|home| program.starts_with(home))
    };
    let running = std::env::current_exe().ok().filter(is_shared);
    running.unwrap_or_else(|| SHARED_PROGRAM.into())
}

/// A harness skips settings that its user cannot read.
pub(super) fn let_everyone_read(file: &Path) -> std::io::Result<()> {
    let mut permissions = std::fs::metadata(file)?.permissions();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() | 0o444);
    }
    std::fs::set_permissions(file, permissions)
}
