//! Reads a shell command without running it.

/// What is known about a command.
#[derive(Debug, Clone, Default)]
pub struct Analysis {
    floor: Option<Floor>,
    resolved: bool,
    parts: Vec<Part>,
    spellings: Vec<String>,
    hides_a_program: bool,
    holds_secret: bool,
    names_network_host: bool,
    expands_secret_variable: bool,
}

/// One simple command that would run.
#[derive(Debug, Clone)]
pub struct Part {
    text: String,
    plain: bool,
    read: bool,
}

/// Why a command is refused whatever any rule or person says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Floor {
    #[strum(to_string = "it would erase a system directory")]
    ErasesSystem,
}

/// Reads `command`. Until the parser is wired in, every command is unresolved.
pub fn analyse(command: &str, _cwd: Option<&str>) -> Analysis {
    Analysis {
        spellings: vec![command.to_owned()],
        hides_a_program: true,
        ..Analysis::default()
    }
}

impl Analysis {
    pub fn floor(&self) -> Option<Floor> {
        self.floor
    }
    pub fn is_resolved(&self) -> bool {
        self.resolved
    }
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }
    pub fn hides_a_program(&self) -> bool {
        self.hides_a_program
    }
    pub fn holds_secret(&self) -> bool {
        self.holds_secret
    }
    pub fn names_network_host(&self) -> bool {
        self.names_network_host
    }
    pub fn expands_secret_variable(&self) -> bool {
        self.expands_secret_variable
    }
}

impl Part {
    pub fn text(&self) -> &str {
        &self.text
    }
    pub fn is_plain(&self) -> bool {
        self.plain
    }
    pub fn is_read(&self) -> bool {
        self.read
    }
}
