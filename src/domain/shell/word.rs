//! What one word stands for, once its quotes are removed.
//!
//! The parser says where a word starts and ends. Reading it again here is also a check on the
//! parser: a word that holds a bare `;`, or ends inside a quote, is not what bash would see.

use std::ops::Range;

use crate::domain::base::secrets;

/// Variables that hold nothing private.
const FAMILIAR_VARIABLES: &[&str] = &[
    "?",
    "$",
    "CI",
    "EDITOR",
    "HOME",
    "HOSTNAME",
    "JAVA_HOME",
    "LANG",
    "NODE_ENV",
    "OLDPWD",
    "OSTYPE",
    "PATH",
    "PWD",
    "PYTHONPATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "UID",
    "USER",
    "VIRTUAL_ENV",
];

/// Stands in a word's value for text that only running the command would give.
pub(crate) const UNKNOWN: &str = "${_}";

/// The most words that one pair of braces is expanded into.
const MOST_ALTERNATIVES: usize = 32;

/// A word, as the program would get it.
#[derive(Debug, Clone, Default)]
pub struct Word {
    /// The text without its quoting. A variable stays as it was written.
    pub value: String,
    pub expansion: Expansion,
    /// Whether it holds a wildcard that the shell would match against files.
    pub is_glob: bool,
    /// Whether it starts with `~`, `$HOME` or `$PWD`, which do not count as expansions.
    anchored: bool,
}

/// How much of a word is left to the moment it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expansion {
    #[default]
    None,
    /// Only variables that hold nothing private, and arithmetic on plain numbers.
    Familiar,
    Unknown,
}

impl Word {
    pub fn literal(value: &str) -> Self {
        Self {
            value: value.to_owned(),
            ..Self::default()
        }
    }

    /// A wildcard for files, in which a leading `~` is a home.
    pub(crate) fn glob(path: &str) -> Self {
        Self {
            is_glob: true,
            anchored: path.starts_with('~'),
            ..Self::literal(path)
        }
    }

    pub(crate) fn in_home(path: &str) -> Self {
        Self {
            anchored: true,
            ..Self::literal(&format!("~/{path}"))
        }
    }

    /// The word as a path in which a leading `~` is a home, unless a variable leaves it open.
    pub fn path(&self) -> Option<String> {
        if self.expansion != Expansion::None {
            return None;
        }
        let value = &self.value;
        Some(match (self.anchored, value.strip_prefix("${HOME}")) {
            (true, Some(rest)) => format!("~{rest}"),
            (true, None) => value.replacen("${PWD}", ".", 1),
            (false, _) if value.starts_with('~') => format!("./{value}"),
            (false, _) => value.clone(),
        })
    }

    /// The name of the program that this word would run.
    pub(crate) fn program(&self) -> String {
        program_name(&self.value)
    }

    /// Whether it has the form `NAME=value`.
    pub(crate) fn is_assignment(&self) -> bool {
        let name = self.value.split_once('=').map(|(name, _)| name);
        name.is_some_and(|name| is_name(name.trim_end_matches('+')))
    }
}

/// The last component in lower case, without Windows' `.exe` or a launcher's `@latest`.
pub(crate) fn program_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut name = name.to_ascii_lowercase();
    let version = name.find('@').filter(|at| *at > 0 && !name.contains('$'));
    let extension = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|it| name.strip_suffix(it));
    let length = version.or(extension.map(str::len)).unwrap_or(name.len());
    name.truncate(length);
    name
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_character)
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Where a piece of text stands, which decides what is special in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// A word of a command.
    Word,
    /// An array, a pattern or arithmetic, where spaces and brackets end nothing.
    Expression,
    /// The body of a here-document whose delimiter is not quoted.
    HereDocument,
}

/// A word, and what came to light while reading it.
#[derive(Debug, Default)]
pub struct Reading {
    pub word: Word,
    /// The scripts of the substitutions that the parser did not give.
    pub scripts: Vec<String>,
    /// It runs a command, or evaluates text that could.
    pub unresolved: bool,
    /// Bash would not end the word where the parser did.
    pub misread: bool,
    pub expands_secret: bool,
    /// The word in each round, if values that the script spells out were filled in.
    pub filled: Vec<Word>,
    pub has_braces: bool,
}

impl Reading {
    /// The words that `a{b,c}` becomes. Anything harder than one list is left unknown.
    pub(crate) fn into_words(self, typed: &str) -> Vec<Word> {
        let mut word = self.word;
        let braced = word
            .value
            .split_once('{')
            .and_then(|(_, rest)| rest.rsplit_once('}'));
        let expands =
            braced.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."));
        if !self.has_braces || !expands {
            return vec![word];
        }
        if !typed.contains(['\'', '"', '\\', '$'])
            && let Some((before, rest)) = word.value.split_once('{')
            && let Some((list, after)) = rest.split_once('}')
            && !rest.contains('{')
            && !after.contains('}')
            && (2..=MOST_ALTERNATIVES).contains(&list.split(',').count())
        {
            let values = list.split(',').map(|item| format!("{before}{item}{after}"));
            return values
                .filter(|value| !value.is_empty())
                .map(|value| Word {
                    anchored: value.starts_with('~'),
                    value,
                    ..word
                })
                .collect();
        }
        word.expansion = Expansion::Unknown;
        vec![word]
    }
}

/// Values that the script spells out.
#[derive(Debug, Clone, Copy, Default)]
pub struct Known<'a> {
    pub names: &'a [String],
    /// One for each name.
    pub values: &'a [Word],
    /// One for each substitution.
    pub outputs: &'a [Option<Word>],
}

/// Reads `text`, in which the parser found `$(…)` or `<(…)` at each of `substitutions`.
pub fn read(text: &str, substitutions: &[Range<usize>], setting: Setting, known: Known) -> Reading {
    let mut reader = Reader {
        text,
        at: 0,
        substitutions,
        known,
        setting,
        quoted: setting == Setting::HereDocument,
        found: Reading::default(),
    };
    reader.read();
    reader.found
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    /// Those that lie ahead.
    substitutions: &'a [Range<usize>],
    known: Known<'a>,
    setting: Setting,
    /// Inside double quotes, or a here-document.
    quoted: bool,
    found: Reading,
}

impl<'a> Reader<'a> {
    fn read(&mut self) {
        let in_document = self.setting == Setting::HereDocument;
        let mut in_brackets = false;
        loop {
            if let Some((next, later)) = self.substitutions.split_first()
                && next.start == self.at
            {
                let outputs = self.known.outputs.iter().rev();
                let output = outputs
                    .filter(|_| self.rest().starts_with('$'))
                    .nth(later.len());
                (self.at, self.substitutions) = (next.end, later);
                if !output
                    .and_then(Option::as_ref)
                    .is_some_and(|it| self.fill_in(it))
                {
                    self.push_unresolved();
                }
                continue;
            }
            let Some(c) = self.next() else { break };
            match c {
                '\\' => self.escape(),
                '$' => self.dollar(),
                '`' => self.backquotes(),
                '"' if !in_document => self.quoted = !self.quoted,
                _ if self.quoted => self.found.word.value.push(c),
                '\'' => self.single_quotes(),
                _ => {
                    match c {
                        '~' if self.at == 1 => self.found.word.anchored = true,
                        '*' | '?' => self.found.word.is_glob = true,
                        '[' => in_brackets = true,
                        ']' => self.found.word.is_glob |= in_brackets,
                        '{' => self.found.has_braces = true,
                        ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' => {
                            self.found.misread |= self.setting == Setting::Word;
                        }
                        _ => {}
                    }
                    self.found.word.value.push(c);
                }
            }
        }
        self.found.misread |= self.quoted != in_document || !self.substitutions.is_empty();
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.at += c.len_utf8();
        Some(c)
    }

    /// Takes up to `most` characters, while they are `wanted`.
    fn take(&mut self, most: usize, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = rest.chars().take(most).take_while(|&c| wanted(c));
        let length = taken.map(char::len_utf8).sum();
        self.at += length;
        &rest[..length]
    }

    fn push_expansion(&mut self, text: &str, expansion: Expansion) {
        let word = &mut self.found.word;
        word.value.push_str(text);
        word.expansion = word.expansion.max(expansion);
    }

    /// Adds a known value, unless the shell would split it or match it against files.
    fn fill_in(&mut self, known: &Word) -> bool {
        let word = &mut self.found.word;
        let is_special = |c: char| c.is_whitespace() || (!known.is_glob && "*?[".contains(c));
        let stays_whole =
            self.quoted || !(known.value.is_empty() || known.value.contains(is_special));
        if !stays_whole || (known.anchored && !word.value.is_empty()) {
            return false;
        }
        word.value.push_str(&known.value);
        word.anchored |= known.anchored;
        word.is_glob |= known.is_glob;
        true
    }

    fn push_unresolved(&mut self) {
        self.found.unresolved = true;
        self.push_expansion(UNKNOWN, Expansion::Unknown);
    }

    fn escape(&mut self) {
        match self.next() {
            Some('\n') => {}
            Some(c) if self.quoted && !"$`\"\\".contains(c) => {
                self.found.word.value.extend(['\\', c])
            }
            Some(c) => self.found.word.value.push(c),
            None => self.found.misread = true,
        }
    }

    fn single_quotes(&mut self) {
        let inside = self.take(usize::MAX, |c| c != '\'');
        self.found.word.value.push_str(inside);
        self.found.misread |= self.next().is_none();
    }

    /// `$'…'`, which has the escapes of C.
    fn c_quotes(&mut self) {
        self.at += 1;
        while let Some(c) = self.next() {
            match c {
                '\'' => return,
                '\\' => match self.c_escape() {
                    Some(c) if c != '\0' => self.found.word.value.push(c),
                    _ => self.push_expansion(UNKNOWN, Expansion::Unknown),
                },
                _ => self.found.word.value.push(c),
            }
        }
        self.found.misread = true;
    }

    fn c_escape(&mut self) -> Option<char> {
        let (most, radix) = if self.rest().starts_with(|c: char| c.is_digit(8)) {
            (3, 8)
        } else {
            match self.next()? {
                'x' => (2, 16),
                'u' => (4, 16),
                'U' => (8, 16),
                'n' => return Some('\n'),
                'r' => return Some('\r'),
                't' => return Some('\t'),
                c @ ('\\' | '\'' | '"') => return Some(c),
                _ => return None,
            }
        };
        let code = u32::from_str_radix(self.take(most, |c| c.is_digit(radix)), radix).ok()?;
        // Bash keeps only the low byte of an octal escape.
        char::from_u32(if radix == 8 { code & 0xff } else { code })
    }

    fn backquotes(&mut self) {
        let mut script = String::new();
        loop {
            match self.next() {
                Some('`') => break,
                Some('\\') if self.rest().starts_with(['`', '$', '\\']) => {
                    script.extend(self.next())
                }
                Some(c) => script.push(c),
                None => {
                    self.found.misread = true;
                    break;
                }
            }
        }
        self.found.scripts.push(script);
        self.push_unresolved();
    }

    fn dollar(&mut self) {
        match self.rest().chars().next() {
            Some('\'') if !self.quoted => self.c_quotes(),
            Some('"') if !self.quoted => {}
            Some('(') => self.parentheses(),
            Some('{') => self.braced_variable(),
            Some('[') => self.evaluation(),
            Some('\\') if self.rest().starts_with("\\\n") => self.found.misread = true,
            Some('0'..='9' | '*' | '@' | '#' | '?' | '-' | '$' | '!') => {
                let name = self.take(1, |_| true);
                self.variable(name);
            }
            Some(c) if is_name_character(c) => {
                let name = self.take(usize::MAX, is_name_character);
                self.variable(name);
            }
            // In zsh these are expansions.
            Some('=' | '~' | '^') if !self.quoted => self.evaluation(),
            _ => self.found.word.value.push('$'),
        }
    }

    fn variable(&mut self, name: &str) {
        self.found.expands_secret |= secrets::is_secret_name(name);
        let Known { names, values, .. } = self.known;
        let at = names.iter().position(|known| known == name);
        // In zsh, `$name[1]` and `$name:h` are parts of the value.
        if !self.rest().starts_with(['[', ':']) && at.is_some_and(|at| self.fill_in(&values[at])) {
            return;
        }
        let expansion = if self.found.word.value.is_empty() && matches!(name, "HOME" | "PWD") {
            self.found.word.anchored = true;
            Expansion::None
        } else if FAMILIAR_VARIABLES.contains(&name) {
            Expansion::Familiar
        } else {
            Expansion::Unknown
        };
        self.push_expansion(&format!("${{{name}}}"), expansion);
    }

    /// `${NAME}`, perhaps with a plain default or pattern. Other forms can assign, or evaluate.
    fn braced_variable(&mut self) {
        self.at += 1;
        let is_length = !self.take(1, |c| c == '#').is_empty();
        let name = self.take(usize::MAX, is_name_character);
        let tail = self.take(usize::MAX, |c| {
            is_name_character(c) || ":-+?#%/.*, ".contains(c)
        });
        let is_offset = tail.starts_with(':') && !tail[1..].starts_with(['-', '+', '?']);
        if name.is_empty() || is_offset || !self.rest().starts_with('}') {
            // An indirect expansion can name any variable.
            self.found.expands_secret |=
                secrets::is_secret_name(name) || self.rest().starts_with('!');
            return self.evaluation();
        }
        self.at += 1;
        self.variable(name);
        if is_length || (!tail.is_empty() && !tail.starts_with(":?")) {
            self.push_expansion("", Expansion::Unknown);
        }
    }

    /// Text that the shell evaluates. Reading goes on through it, to find any substitution.
    fn evaluation(&mut self) {
        self.push_unresolved();
        if self.setting == Setting::Word {
            self.setting = Setting::Expression;
        }
    }

    /// Arithmetic, or a substitution that the parser missed.
    fn parentheses(&mut self) {
        let is_arithmetic = self.rest().starts_with("((");
        let in_sum = |c: char| c.is_ascii_digit() || " +-*/%()".contains(c);
        let start = self.at;
        let mut depth = 0;
        while let Some(c) = self.next() {
            depth += i32::from(c == '(') - i32::from(c == ')');
            if depth == 0 {
                break;
            }
            if is_arithmetic && !in_sum(c) {
                self.at = start;
                return self.evaluation();
            }
        }
        let inside = &self.text[start..self.at];
        if is_arithmetic && inside.ends_with("))") {
            self.push_expansion(UNKNOWN, Expansion::Familiar);
        } else {
            self.found.scripts.push(inside.to_owned());
            self.found.misread = true;
            self.push_unresolved();
        }
    }
}

/// The name of a program of the system, however it is reached.
pub(crate) fn installed(program: &str) -> &str {
    const DIRECTORIES: &[&str] = &[
        "/usr/bin/",
        "/bin/",
        "/usr/local/bin/",
        "/usr/local/go/bin/",
        "/opt/homebrew/bin/",
    ];
    let name = DIRECTORIES.iter().find_map(|it| program.strip_prefix(it));
    name.filter(|it| !it.contains('/')).unwrap_or(program)
}
