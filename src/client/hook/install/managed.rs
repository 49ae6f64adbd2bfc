//! The settings that an organisation puts on its people's machines.

use std::path::{Path, PathBuf};

use crate::client::paths::home;

/// Where a program is usually put for all of a machine's users.
const SHARED_PROGRAM: &str = match cfg!(windows) {
    true => r"C:\Program Files\askfirst\askfirst.exe",
    false => "/usr/local/bin/askfirst",
};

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
