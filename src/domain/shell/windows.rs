//! PowerShell and `cmd`, put into bash's words so that the floor and deny rules can read them.
//!
//! This is a rough reading that errs towards finding a command. Only [`plain_script`] is exact
//! enough to allow anything by.

use base64::Engine;

use super::inner::{Inner, join};
use super::options::Names;
use super::tools::Tool;
use super::word::{Expansion, Word, program_name};

const REMOVERS: Names = Names("remove-item ri del erase rd rmdir rm");

/// Variables that name a home or a system directory, in lower case.
const PLACES: &[(&str, &str)] = &[
    ("userprofile", "~"),
    ("homepath", "~"),
    ("homedrive", "C:"),
    ("systemdrive", "C:"),
    ("systemroot", "C:/Windows"),
    ("windir", "C:/Windows"),
    ("programfiles", "C:/Program Files"),
    ("programdata", "C:/ProgramData"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    PowerShell,
    Cmd,
}

/// `path` with forward slashes, if it starts with one of [`PLACES`] in any shell's spelling.
pub(crate) fn known_place(path: &str) -> Option<String> {
    if !path.starts_with(['$', '%']) {
        return None;
    }
    let (variable, rest) = path.split_at(path.find(['/', '\\']).unwrap_or(path.len()));
    let mut name = variable.to_ascii_lowercase();
    name.retain(|c| c.is_ascii_alphanumeric());
    let name = name
        .trim_start_matches("env")
        .replace("homedrivehomepath", "homepath");
    let (_, place) = PLACES.iter().find(|(known, _)| *known == name)?;
    Some(format!("{place}{}", rest.replace('\\', "/")))
}

/// What `program` would run, if it is one of Windows' shells or a command of theirs that Unix has
/// under another name.
pub(crate) fn inner<'a>(program: &str, arguments: &'a [Word]) -> Vec<Inner<'a>> {
    let (words, dialect) = match program {
        "powershell" | "pwsh" => match given_script(arguments) {
            Some(Given::Words(words)) => (words, Dialect::PowerShell),
            Some(Given::Encoded(text)) => return vec![script(&text, Dialect::PowerShell)],
            None => return Vec::new(),
        },
        "cmd" => {
            let switch = |word: &Word| {
                let name = word.value.strip_prefix('/')?.trim_start_matches('/');
                name.strip_prefix(['c', 'C', 'k', 'K']).map(str::to_owned)
            };
            let mut switches = arguments.iter().enumerate();
            match switches.find_map(|(at, word)| Some((&arguments[at + 1..], switch(word)?))) {
                Some((words, joined)) if joined.is_empty() => (words, Dialect::Cmd),
                Some((words, joined)) => {
                    return vec![script(&format!("{joined} {}", join(words)), Dialect::Cmd)];
                }
                None => return Vec::new(),
            }
        }
        _ => return cmdlet(program, arguments).into_iter().collect(),
    };
    // Whether a quoted argument stays one word depends on who passes it on, so both readings count.
    let has_quoted = words
        .iter()
        .skip(1)
        .any(|it| it.value.contains(char::is_whitespace));
    let as_words = has_quoted.then_some(Inner::Perhaps(words));
    [script(&join(words), dialect)]
        .into_iter()
        .chain(as_words)
        .collect()
}

fn script<'a>(text: &str, dialect: Dialect) -> Inner<'a> {
    // With `${`, bash fills in what runs.
    match matches!(text, "" | "-") || text.starts_with("${") {
        true => Inner::Input,
        false => Inner::Script(to_bash(text, dialect)),
    }
}

fn cmdlet<'a>(program: &str, arguments: &[Word]) -> Option<Inner<'a>> {
    Some(match program {
        "invoke-expression" | "iex" if arguments.is_empty() => Inner::Input,
        "invoke-expression" | "iex" | "start-process" | "saps" => {
            const PARAMETERS: Names =
                Names("-command -filepath -argumentlist -args -wait -nonewwindow");
            let mut words = arguments.to_vec();
            words.retain(|word| !PARAMETERS.has(&word.value.to_ascii_lowercase()));
            match words.first()?.expansion {
                Expansion::Unknown => Inner::Input,
                _ => script(&join(&words), Dialect::PowerShell),
            }
        }
        "set-location" | "chdir" => Inner::Evaluated(format!("cd {}", quoted(arguments.last()?))),
        "remove-item" | "ri" | "del" | "erase" | "rd" | "rmdir" => {
            Inner::Script(as_rm(program, arguments)?)
        }
        _ => return None,
    })
}

enum Given<'a> {
    Words(&'a [Word]),
    Encoded(String),
}

/// The script on PowerShell's command line. It takes any start of a parameter's name, in any case.
fn given_script(mut words: &[Word]) -> Option<Given<'_>> {
    const VALUED: Names = Names(
        "executionpolicy ep windowstyle workingdirectory wd inputformat outputformat configurationname
         settingsfile psconsolefile version",
    );
    while let [flag, rest @ ..] = words
        && let Some(name) = flag
            .value
            .strip_prefix(['-', '/'])
            .filter(|it| !it.is_empty())
    {
        let name = name.trim_start_matches('-').to_ascii_lowercase();
        if "commandwithargs".starts_with(&name) || "file".starts_with(&name) {
            return Some(Given::Words(rest));
        }
        if "encodedcommand".starts_with(&name) || name == "ec" {
            return Some(Given::Encoded(
                decoded(&rest.first()?.value).unwrap_or_default(),
            ));
        }
        let takes_value = VALUED.iter().any(|it| it.starts_with(&name));
        words = rest.get(usize::from(takes_value)..)?;
    }
    Some(Given::Words(words))
}

fn decoded(encoded: &str) -> Option<String> {
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(encoded)
        .ok()?;
    let units = bytes
        .chunks_exact(2)
        .map(|it| u16::from_le_bytes([it[0], it[1]]));
    String::from_utf16(&units.collect::<Vec<_>>()).ok()
}

/// The `rm` that does what one of Windows' removing commands does.
fn as_rm(program: &str, arguments: &[Word]) -> Option<String> {
    let (mut flags, mut files) = (String::new(), String::new());
    for word in arguments {
        let lower = word.value.to_ascii_lowercase();
        let name = lower.trim_end_matches(":$true");
        let is = |parameter: &str| name.len() > 1 && parameter.starts_with(name);
        let switches = || name.split('/').filter(|it| !it.is_empty());
        if name.starts_with('/')
            && name.len() > 1
            && switches().all(|it| Names("s q f a p").has(it))
        {
            flags.extend(switches().map(|it| if it == "s" { " -r" } else { " -f" }));
        } else if is("-whatif") {
            return None;
        } else if is("-recurse") {
            flags.push_str(" -r");
        } else if is("-force") {
            flags.push_str(" -f");
        } else if !name.starts_with('-') {
            files = files + " " + &quoted(word);
        }
    }
    // With no file named, it removes whatever is piped to it.
    if files.is_empty() && program != "rmdir" {
        flags.push_str(" -r");
    }
    // Unix has an `rmdir` too, which removes only what is empty.
    (program != "rmdir" || flags.contains("-r")).then(|| format!("rm{flags}{files}"))
}

fn quoted(word: &Word) -> String {
    match word.path() {
        Some(path) => as_bash_word(&path),
        None => as_bash_word(&word.value),
    }
}

/// One word of Windows' as bash must be given it, with its wildcards and its home left live.
fn as_bash_word(word: &str) -> String {
    let mut word = known_place(word).unwrap_or_else(|| word.replace('\\', "/"));
    for home in ["$home", "${home}"] {
        if word
            .get(..home.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(home))
        {
            word.replace_range(..home.len(), "~");
        }
    }
    if word.starts_with('$') {
        return "\"$unknown\"".to_owned();
    }
    let (home, rest) = match word.strip_prefix("~/") {
        Some(rest) => ("~/", rest),
        None if word == "~" => return word,
        None => ("", &*word),
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:+*".contains(c);
    match rest.chars().all(is_plain) && !word.is_empty() {
        true => format!("{home}{rest}"),
        false => format!(
            "{home}'{}'",
            rest.replace('\'', r"'\''").replace('*', "'*'")
        ),
    }
}

fn to_bash(script: &str, dialect: Dialect) -> String {
    let mut reader = Reader {
        dialect,
        ..Reader::NEW
    };
    reader.read(script);
    // Within double quotes, `$(…)` runs too.
    for inside in std::mem::take(&mut reader.substitutions) {
        reader.read(&inside);
    }
    reader.bash
}

struct Reader {
    dialect: Dialect,
    bash: String,
    words: Vec<String>,
    word: Option<String>,
    /// The command follows PowerShell's `&`, so a variable there names a program.
    is_called: bool,
    is_piped: bool,
    substitutions: Vec<String>,
}

impl Reader {
    const NEW: Self = Self {
        dialect: Dialect::PowerShell,
        bash: String::new(),
        words: Vec::new(),
        word: None,
        is_called: false,
        is_piped: false,
        substitutions: Vec::new(),
    };

    fn read(&mut self, script: &str) {
        let is_powershell = self.dialect == Dialect::PowerShell;
        let escape = if is_powershell { '`' } else { '^' };
        let mut letters = script.chars().peekable();
        while let Some(c) = letters.next() {
            match c {
                _ if c == escape => {
                    while letters.next_if_eq(&'\r').is_some() {}
                    if let Some(next) = letters.next().filter(|it| *it != '\n') {
                        self.word.get_or_insert_default().push(next);
                    }
                }
                '"' | '\'' if c == '"' || is_powershell => {
                    let mut inside = String::new();
                    while let Some(next) = letters.next().filter(|it| *it != c) {
                        let is_escape = next == '`' && c == '"' && is_powershell;
                        inside.extend(if is_escape {
                            letters.next()
                        } else {
                            Some(next)
                        });
                    }
                    if let Some((_, rest)) = inside.split_once("$(").filter(|_| c == '"') {
                        self.substitutions.push(rest.to_owned());
                    }
                    self.word.get_or_insert_default().push_str(&inside);
                }
                '<' if is_powershell && letters.next_if_eq(&'#').is_some() => {
                    while letters
                        .next()
                        .is_some_and(|it| it != '#' || letters.peek() != Some(&'>'))
                    {
                    }
                    letters.next();
                }
                '#' if is_powershell && self.word.is_none() => {
                    while letters.next_if(|it| *it != '\n').is_some() {}
                }
                '{' if self.word.as_ref().is_some_and(|it| it.ends_with('$')) => {
                    let name = letters.by_ref().take_while(|it| *it != '}');
                    self.word.get_or_insert_default().extend(name);
                }
                '&' if self.word.as_ref().is_some_and(|it| it.ends_with('>')) => {}
                '&' | '|' => {
                    let is_doubled = letters.next_if_eq(&c).is_some();
                    self.end_command();
                    self.is_called = c == '&' && !is_doubled;
                    self.is_piped = c == '|' && !is_doubled;
                }
                ';' | '\n' | '(' | ')' | '{' | '}' => self.end_command(),
                _ if c == ',' || c.is_whitespace() => self.words.extend(self.word.take()),
                _ => self.word.get_or_insert_default().push(c),
            }
        }
        self.end_command();
    }

    fn end_command(&mut self) {
        const KEYWORDS: Names = Names(
            ". call return if else elseif for foreach while until do switch case function try catch finally in
             then fi done esac select",
        );
        self.words.extend(self.word.take());
        let mut all = std::mem::take(&mut self.words);
        let is_called = std::mem::take(&mut self.is_called);
        let joint = if std::mem::take(&mut self.is_piped) {
            " | "
        } else {
            "\n"
        };
        // What is assigned may be a command, as in `$out = git push` and `$out=git push`.
        if !is_called && all.first().is_some_and(|it| it.starts_with(['$', '['])) {
            let at = all.iter().take(2).position(|it| it.contains('='));
            all.drain(..at.unwrap_or(all.len()));
            if let Some(first) = all.first_mut() {
                *first = first.split_once('=').unwrap_or_default().1.to_owned();
            }
        }
        let is_noise = |it: &&String| it.is_empty() || KEYWORDS.has(&it.to_ascii_lowercase());
        let words = &all[all.iter().take_while(is_noise).count()..];
        let Some(first) = words.first().map(|it| it.trim_start_matches('@')) else {
            return;
        };
        if first.is_empty() || (first.starts_with(['$', '[']) && !is_called) {
            return;
        }
        let arguments: String = words[1..]
            .iter()
            .map(|it| format!(" {}", as_bash_word(it)))
            .collect();
        if !self.bash.is_empty() {
            self.bash.push_str(joint);
        }
        self.bash.push_str(&(as_bash_word(first) + &arguments));
        // A rule that names the cmdlet holds for its aliases.
        let program = program_name(first);
        if self.dialect == Dialect::PowerShell && REMOVERS.has(&program) && program != "remove-item"
        {
            self.bash.push_str(&format!("\nRemove-Item{arguments}"));
        }
    }
}

/// The script that `words` give to PowerShell or `cmd`, if bash would read it the same way: one
/// command of a tool such as git, with no character that either shell treats in its own way.
pub(crate) fn plain_script(words: &[Word]) -> Option<String> {
    let (shell, mut rest) = words.split_first()?;
    let name = shell.value.to_ascii_lowercase();
    let (harmless, marks, may_quote) = match name.strip_suffix(".exe").unwrap_or(&name) {
        "powershell" | "pwsh" => ("-noprofile -nologo -noninteractive", "-command -c", true),
        "cmd" => ("/d", "/c //c", false),
        _ => return None,
    };
    let is_one_of = |word: &Word, names| Names(names).has(&word.value.to_ascii_lowercase());
    while is_one_of(rest.first()?, harmless) {
        rest = &rest[1..];
    }
    let (mark, script) = rest.split_first()?;
    let text = join(script);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_./=+".contains(c);
    // PowerShell ends a word at its closing quote, where bash goes on.
    let pieces: Vec<&str> = text.split('\'').collect();
    let is_sound = |(at, piece): (usize, &&str)| match at % 2 {
        0 => {
            piece.chars().all(is_plain)
                && (at == 0
                    || piece.starts_with(' ')
                    || (piece.is_empty() && at + 1 == pieces.len()))
                && (at + 1 == pieces.len() || piece.ends_with(' '))
        }
        _ => may_quote && piece.chars().all(|c| is_plain(c) || ":,".contains(c)),
    };
    let tool = Tool::of(text.split(' ').next()?)?;
    (is_one_of(mark, marks)
        && script
            .iter()
            .all(|it| it.expansion == Expansion::None && !it.is_glob)
        && pieces.iter().enumerate().all(is_sound)
        && tool.global_flags.is_some())
    .then(|| text.clone())
}
