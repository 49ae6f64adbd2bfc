//! Recognises secrets, and the files and variables that hold them.

/// Whether the file at `path` is one that usually holds secrets.
pub fn is_secret_file(path: &str) -> bool {
    [".env", ".ssh/", ".aws/"]
        .iter()
        .any(|mark| path.contains(mark))
}

/// Whether `text` holds something that looks like a key.
pub fn holds_secret(text: &str) -> bool {
    text.contains("PRIVATE KEY-----")
}
