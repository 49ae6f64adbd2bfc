//! Follows every command of a script through its wrappers, and gathers the [`Analysis`].

use std::collections::HashSet;
use std::ops::Range;

use super::budget::Budget;
use super::command::{Command, Flow, Script, Step};
use super::floor::{self, Floor};
use super::network::{self, Credentials};
use super::options::Names;
use super::paths::{Directory, Move};
use super::suspects::{self, Suspect};
use super::tools::Tool;
use super::whereabouts::{self, Whereabouts};
use super::word::{Expansion, UNKNOWN, Word, program_name};
use super::wrappers::{self, Inner};
use super::{Analysis, Invocation, parts, syntax};
use crate::domain::base::secrets;

/// What looking at one program costs, whatever its arguments.
const WORK_PER_PROGRAM: usize = 256;

/// What looking at one argument costs, beside resolving it against the working directory.
const WORK_PER_ARGUMENT: usize = 32;

const WORK_PER_GUESSED_BYTE: usize = 8;

pub(crate) fn survey(command: &str, cwd: Option<&str>) -> Analysis {
    let command = command.trim_start_matches('\u{feff}').trim_ascii_start();
    // An escaped blank at the end is part of the last word.
    let trimmed = command.trim_ascii_end();
    let command = if trimmed.ends_with('\\') {
        command
    } else {
        trimmed
    };

    let budget = Budget::new();
    let start = Directory::new(cwd);
    let mut survey = Survey {
        budget: &budget,
        cwd: start.clone(),
        whereabouts: Whereabouts::new(vec![start.clone()]),
        pipeline: 0,
        depth: 0,
        guessing: false,
        found: Analysis {
            resolved: true,
            spellings: vec![command.to_owned()],
            holds_secret: secrets::holds_secret(command),
            names_network_host: network::holds_url(command),
            ..Analysis::default()
        },
    };
    let (script, _) = survey.script(command, &Input::default());
    // The script that cannot be seen may be made of the command's own words.
    if survey.found.runs_unseen_script || survey.runs_what_it_writes() {
        survey.suspect(command, true);
    }
    let mut found = survey.found;
    found.parts = parts::parts(&script, vec![start.clone()], &start, &budget, 0);
    found.cut_short = budget.is_spent();
    found.hides_a_program |= found.cut_short;
    found.resolved &= !found.hides_a_program && !found.parts.is_empty();
    found.spellings.sort_unstable();
    found.spellings.dedup();
    found
}

/// What is known of the data that a command is given.
#[derive(Default)]
struct Input {
    /// Its standard input, when the script spells that out.
    text: Option<String>,
    credentials: Credentials,
    /// It gets more arguments from there.
    has_arguments: bool,
}

struct Survey<'a> {
    budget: &'a Budget,
    /// Where it is if every `cd` worked, which is what the floor goes by.
    cwd: Directory,
    whereabouts: Whereabouts,
    /// Counts the pipelines so far.
    pipeline: usize,
    depth: usize,
    /// The words in hand are a guess at text that could not be parsed, so nothing is certain.
    guessing: bool,
    found: Analysis,
}

impl Survey<'_> {
    /// Surveys the script `source`. Also says whether it prints a credential file's contents.
    fn script(&mut self, source: &str, outer: &Input) -> (Script, bool) {
        let script = syntax::read(source, self.budget);
        self.found.resolved &= !script.unresolved && !script.misread;
        self.found.expands_secret_variable |= script.expands_secret;
        self.refuse(script.defines_fork_bomb.then_some(Floor::ForkBomb));

        if script.wanders {
            self.whereabouts.go(&[Move::Unknown]);
        }
        let mut outer_directories = Vec::new();
        // For each step, how many before it print credentials.
        let mut printed = vec![0];
        for step in &script.steps {
            if !self.budget.spend(self.size_of_directories()) {
                break;
            }
            self.whereabouts.pass(step);
            let any_printed = |steps: &Range<usize>| printed[steps.end] > printed[steps.start];
            let prints = match step {
                Step::Enter => {
                    outer_directories.push(self.cwd.clone());
                    false
                }
                Step::Leave => {
                    self.cwd = outer_directories.pop().unwrap_or_default();
                    false
                }
                Step::Regardless => false,
                Step::Script(source) => self.inner_script(source, &Input::default()),
                Step::Run(command) => {
                    let mut files = command.targets(Flow::FromFile);
                    let credentials = Credentials {
                        in_input: any_printed(&command.piped_from)
                            || (command.piped_from.is_empty() && outer.credentials.in_input)
                            || files.any(|file| network::is_credential(&file.value, &self.cwd)),
                        in_arguments: any_printed(&command.substituted_from),
                    };
                    let text = spelled_input(command, &script.steps);
                    self.budget.spend(text.as_ref().map_or(0, String::len));
                    self.pipeline += usize::from(command.piped_from.is_empty() && self.depth == 0);
                    self.command(
                        command,
                        &Input {
                            text,
                            credentials,
                            has_arguments: false,
                        },
                    )
                }
            };
            printed.push(printed[printed.len() - 1] + usize::from(prints));
        }
        if script.misread
            && !self.guessing
            && self.budget.spend(WORK_PER_GUESSED_BYTE * source.len())
        {
            self.guess(source);
        }
        let prints = printed.last() > Some(&0);
        (script, prints)
    }

    /// Surveys a script that another shell would run.
    fn inner_script(&mut self, source: &str, input: &Input) -> bool {
        let cwd = self.cwd.clone();
        self.whereabouts.pass(&Step::Enter);
        let prints = self.deeper(|survey| survey.script(source, input).1);
        self.whereabouts.pass(&Step::Leave);
        self.cwd = cwd;
        prints
    }

    fn size_of_directories(&self) -> usize {
        let all = self.whereabouts.now().iter().chain([&self.cwd]);
        all.map(|it| it.as_str().len()).sum()
    }

    fn deeper(&mut self, survey: impl FnOnce(&mut Self) -> bool) -> bool {
        self.depth += 1;
        let prints = self.budget.reaches(self.depth) && survey(self);
        self.depth -= 1;
        prints
    }

    fn command(&mut self, command: &Command, input: &Input) -> bool {
        self.spell(command.text());
        self.spell(command.typed.clone());
        let writes_device =
            (command.targets(Flow::ToFile)).any(|file| floor::is_block_device(file, &self.cwd));
        self.refuse(writes_device.then_some(Floor::WritesBlockDevice));

        let written = command
            .redirects
            .iter()
            .filter(|it| it.flow == Flow::ToFile);
        for path in written.flat_map(|it| it.targets()).filter_map(Word::path) {
            if self
                .budget
                .spend(self.size_of_directories() + self.whereabouts.now().len() * path.len())
            {
                self.found
                    .written
                    .extend(self.whereabouts.now().iter().map(|it| it.resolve(&path)));
            }
        }
        // Values that were filled in are enough for a deny rule, and never for the floor.
        let was_guessing = std::mem::replace(&mut self.guessing, true);
        for words in &command.filled {
            let cwd = self.cwd.clone();
            self.program(words, input);
            self.cwd = cwd;
        }
        self.guessing = was_guessing;

        // `$(< file)` is `$(cat file)`.
        let prints = self.program(&command.words, input)
            || (command.typed.is_empty() && input.credentials.in_input);
        if command
            .redirects
            .iter()
            .any(|redirect| redirect.is_socket())
        {
            self.found.names_network_host = true;
            self.refuse(prints.then_some(Floor::SendsCredentials));
        }
        prints
    }

    /// Surveys one program and all that it runs. Says whether it prints a credential file's contents.
    fn program(&mut self, words: &[Word], input: &Input) -> bool {
        let Some((first, arguments)) = words.split_first() else {
            return false;
        };
        let per_word = WORK_PER_ARGUMENT + self.cwd.as_str().len();
        if !self.budget.spend(WORK_PER_PROGRAM + words.len() * per_word) {
            return false;
        }
        let program = first.program();
        self.spell_program(&program, words);
        let inners = wrappers::inner(&program, words);
        let is_hidden = !self.guessing && hides_program(&program, words);
        let invocation = Invocation {
            is_hidden,
            takes_verbs: inners.is_empty() && suspects::takes_verbs(&program),
            ..Invocation::of(&program, arguments)
        };
        let directories = self.note_invocation(invocation, arguments, input);
        self.found.hides_a_program |= is_hidden;
        if inners.is_empty() {
            self.note_what_is_given(&program, words, input);
        }
        self.found.names_network_host |= network::names_host(&program, words);
        self.refuse(floor::of(&program, words, &self.cwd));
        let sends = network::sends_credentials(&program, arguments, input.credentials, &self.cwd);
        self.refuse(sends.then_some(Floor::SendsCredentials));
        if let Some(change) = Move::of(words) {
            self.cwd = change.from(&self.cwd);
            self.whereabouts.go(&[change]);
        }
        let outer =
            directories.map(|it| std::mem::replace(&mut self.whereabouts, Whereabouts::new(it)));

        let mut prints =
            network::prints_credentials(&program, arguments, input.credentials, &self.cwd);
        for inner in inners {
            prints |= self.inner(inner, input);
        }
        if let Some(outer) = outer {
            self.whereabouts = outer;
        }
        prints
    }

    /// Gives the directories that the program moves to by a flag of its own, if it does.
    fn note_invocation(
        &mut self,
        invocation: Invocation,
        arguments: &[Word],
        input: &Input,
    ) -> Option<Vec<Directory>> {
        let program = &*invocation.program;
        let later = wrappers::subcommand(program, arguments).unwrap_or(arguments);
        let before = &arguments[..arguments.len() - later.len()];
        let own = if later.len() < arguments.len() {
            before
        } else {
            arguments
        };
        let mut moved: Option<Vec<Directory>> = None;
        for change in own
            .windows(2)
            .filter_map(|it| whereabouts::move_by_flag(program, &it[0], &it[1]))
        {
            let from = moved.as_deref().unwrap_or(self.whereabouts.now());
            if self
                .budget
                .spend(from.iter().map(|it| it.as_str().len()).sum())
            {
                moved = Some(whereabouts::moved(from, &[change]));
            }
        }
        let size = arguments.iter().map(|word| word.value.len()).sum::<usize>();
        if self.budget.spend(size + self.size_of_directories()) {
            self.found.invocations.push(Invocation {
                hides_subcommand: wrappers::has_subcommands(program)
                    && later.first().map_or(input.has_arguments, |it| {
                        it.expansion == Expansion::Unknown && it.value.starts_with('$')
                    }),
                pipeline: self.pipeline,
                directories: parts::names(moved.as_deref().unwrap_or(self.whereabouts.now())),
                ..invocation
            });
        }
        moved
    }

    /// Keeps the arguments and input that a program may run, in ways that askfirst does not know.
    fn note_what_is_given(&mut self, program: &str, words: &[Word], input: &Input) {
        let tool = Tool::of(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
            .or_else(|| Tool::of(program));
        let takes_statements =
            tool.is_some_and(|it| !it.statements.is_empty() && it.global_flags.is_none());
        if let Some(text) = input.text.as_ref().filter(|_| takes_statements) {
            self.spell(format!("{program} {text}"));
        }
        // In `sudo 'git push'` or `parallel 'git push' ::: a`, the command is all in one word.
        let given = match words[0].value.contains(char::is_whitespace) {
            true => Some(words),
            false => suspects::suspected(program, &words[1..]),
        };
        let Some(given) = given else { return };
        // In code and in a project's tasks, `shutdown` is most often a name of the project's own.
        let may_shut_down = !takes_statements && tool.is_none_or(|it| !it.is_for_projects);
        self.suspect(&wrappers::join(given), may_shut_down);
        if let Some(text) = &input.text {
            self.suspect(text, may_shut_down);
        }
    }

    fn suspect(&mut self, text: &str, may_shut_down: bool) {
        if !self.budget.spend(WORK_PER_GUESSED_BYTE * text.len()) {
            return;
        }
        let suspects = Suspect::all_in(text);
        let candidates = suspects.iter().flat_map(|it| it.candidates());
        for candidate in candidates.filter(|it| floor::concerns(&it.program)) {
            let words = candidate.words();
            if !self
                .budget
                .spend(words.len() * (WORK_PER_ARGUMENT + self.cwd.as_str().len()))
            {
                return;
            }
            let floor = floor::of(&candidate.program, &words, &self.cwd);
            self.found.may_hit_floor |=
                floor.is_some_and(|it| may_shut_down || it != Floor::ShutsDown);
        }
        self.found.suspects.extend(suspects);
    }

    /// Whether a program has the name of a file that a redirect writes.
    fn runs_what_it_writes(&self) -> bool {
        let written: HashSet<String> = self
            .found
            .written
            .iter()
            .map(|it| program_name(it))
            .collect();
        (self.found.invocations.iter()).any(|it| written.contains(&it.program))
    }

    fn inner(&mut self, inner: Inner, input: &Input) -> bool {
        match inner {
            Inner::Command(words) => self.deeper(|survey| survey.program(words, input)),
            Inner::Perhaps(words) => {
                let was_guessing = std::mem::replace(&mut self.guessing, true);
                let prints = self.deeper(|survey| survey.program(words, input));
                self.guessing = was_guessing;
                prints
            }
            Inner::CommandWithInput(words) => {
                // What it is fed may become a script, as in `xargs -0 sh -c`.
                if words
                    .first()
                    .is_some_and(|it| wrappers::runs_other_programs(&it.program()))
                {
                    self.suspect(&wrappers::join(words), true);
                    self.suspect(input.text.as_deref().unwrap_or_default(), true);
                }
                let given = input.text.iter().flat_map(|text| text.split_whitespace());
                let words: Vec<_> = words
                    .iter()
                    .cloned()
                    .chain(given.map(Word::literal))
                    .collect();
                let mut credentials = input.credentials;
                credentials.in_arguments |= credentials.in_input;
                let input = Input {
                    has_arguments: input.text.is_none(),
                    text: None,
                    credentials,
                };
                self.deeper(|survey| survey.program(&words, &input))
            }
            Inner::Script(source) => self.inner_script(&source, input),
            // As in `eval "$(fnm env)"`.
            Inner::Evaluated(source) if source == UNKNOWN => {
                (self.found.resolved, self.found.runs_unseen_script) = (false, true);
                false
            }
            Inner::Evaluated(source) => {
                self.found.resolved = false;
                self.deeper(|survey| survey.script(&source, input).1)
            }
            Inner::Input => {
                self.found.resolved = false;
                // What a variable or a substitution adds to the text is not seen either.
                self.found.runs_unseen_script |=
                    input.text.as_ref().is_none_or(|it| it.contains(UNKNOWN));
                (input.text.as_ref())
                    .is_some_and(|source| self.inner_script(source, &Input::default()))
            }
        }
    }

    /// Where the parser cannot be trusted, any run of words between separators may be a command.
    /// That is enough for a deny rule, and never for the floor.
    fn guess(&mut self, source: &str) {
        self.guessing = true;
        let joined = source.replace("\\\n", "").replace(['\'', '"', '\\'], "");
        for fragment in joined.split([';', '&', '|', '\n', '(', ')', '`']) {
            let words: Vec<_> = fragment.split_whitespace().map(Word::literal).collect();
            self.program(&words, &Input::default());
        }
        self.guessing = false;
    }

    fn spell_program(&mut self, program: &str, words: &[Word]) {
        self.spell(wrappers::join(words));
        let subcommand = wrappers::subcommand(program, &words[1..]);
        for arguments in [Some(&words[1..]), subcommand].into_iter().flatten() {
            if words[0].value != program || arguments.len() + 1 < words.len() {
                let spelling = format!("{program} {}", wrappers::join(arguments));
                self.spell(spelling.trim_end().to_owned());
            }
        }
    }

    fn spell(&mut self, spelling: String) {
        if self.found.spellings.last() != Some(&spelling) && self.budget.spend(4 * spelling.len()) {
            self.found.spellings.push(spelling);
        }
    }

    fn refuse(&mut self, floor: Option<Floor>) {
        match self.guessing {
            // A project may well have a script called `reboot`.
            true => self.found.may_hit_floor |= floor.is_some_and(|it| it != Floor::ShutsDown),
            false => self.found.floor = self.found.floor.or(floor),
        }
    }
}

/// Whether the name of the program is left to a variable, a wildcard, `find` or a git alias.
fn hides_program(program: &str, words: &[Word]) -> bool {
    let first = &words[0];
    let defines_alias =
        |pair: &[Word]| pair[0].value == "-c" && pair[1].value.starts_with("alias.");
    let is_open = first.expansion != Expansion::None && program.contains(['$', '{']);
    !first.is_assignment()
        && (is_open
            || first.is_glob
            || program == "{}"
            || (program == "git" && words.windows(2).any(defines_alias)))
}

/// The standard input of `command`, when it is a here-document or comes straight from one or `echo`.
fn spelled_input(command: &Command, steps: &[Step]) -> Option<String> {
    let document = |command: &Command| Some(command.targets(Flow::Text).last()?.value.clone());
    document(command).or_else(|| {
        let [Step::Enter, Step::Run(source), Step::Leave] = &steps[command.piped_from.clone()]
        else {
            return None;
        };
        let (program, arguments) = source.words.split_first()?;
        let flags = arguments
            .iter()
            .take_while(|word| Names("-- -n -e -E -ne -en").has(&word.value))
            .count();
        match &*program.program() {
            "echo" => Some(wrappers::join(&arguments[flags..]).replace("\\n", "\n")),
            "printf" => Some(printed(&arguments[flags..])?.replace("\\n", "\n")),
            "cat" => document(source),
            _ => None,
        }
    })
}

/// What `printf` prints, near enough, unless that is very long. It uses its format again while values are left.
fn printed(arguments: &[Word]) -> Option<String> {
    const LONGEST: usize = 1 << 20;
    let (format, values) = arguments.split_first()?;
    let (mut text, mut values) = (String::new(), values.iter().peekable());
    while text.len() < LONGEST {
        let mut pieces = format.value.split('%');
        text.extend(pieces.next());
        for piece in pieces {
            text.extend(values.next().map(|it| &*it.value));
            let after = piece.split_once(|c: char| c.is_ascii_alphabetic());
            text.push_str(after.map_or(piece, |(_, after)| after));
        }
        if values.peek().is_none() || !format.value.contains('%') {
            return Some(text);
        }
    }
    None
}
