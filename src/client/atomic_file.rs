//! Replaces a file so that a reader, or a crash, finds either all of the old or all of the new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// A new file is readable by its owner alone. An old one keeps its permissions, and a symbolic
/// link stays a link.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let path = super::paths::follow_links(&std::path::absolute(path)?);
    let directory = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(directory)?;
    let mut draft = tempfile::NamedTempFile::new_in(directory)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
