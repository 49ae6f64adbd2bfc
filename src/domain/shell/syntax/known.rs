//! The variables and substitutions whose values can be told from a script's own text.

use crate::domain::base::secrets;
use crate::domain::shell::command::{Flow, Step};
use crate::domain::shell::options::Names;
use crate::domain::shell::word::{Expansion, Word};

/// The most rounds of loops, all nested ones multiplied, that are followed.
const MOST_ROUNDS: usize = 64;
const MOST_VARIABLES: usize = 16;

/// The variables that are sure to be set, in each round of the loops that are open.
#[derive(Debug, Clone)]
pub struct Variables {
    names: Vec<String>,
    /// Each holds a value for every name.
    rounds: Vec<Vec<Word>>,
}

impl Default for Variables {
    fn default() -> Self {
        Self {
            names: Vec::new(),
            rounds: vec![Vec::new()],
        }
    }
}

impl Variables {
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub fn rounds(&self) -> &[Vec<Word>] {
        &self.rounds
    }

    pub(crate) fn forget(&mut self, is_lost: impl Fn(&str) -> bool) {
        while let Some(at) = self.names.iter().position(|name| is_lost(name)) {
            self.names.remove(at);
            self.rounds
                .iter_mut()
                .for_each(|round| drop(round.remove(at)));
        }
        if self.names.is_empty() {
            self.rounds.truncate(1);
        }
    }

    /// Gives `name` the values that it takes in each round. More than one makes more rounds.
    pub fn set(&mut self, name: &str, values: Vec<Vec<Word>>) {
        self.forget(|known| known == name);
        let is_known = |values: &Vec<Word>| {
            !values.is_empty() && values.iter().all(|it| it.expansion == Expansion::None)
        };
        if values.len() != self.rounds.len()
            || !values.iter().all(is_known)
            || values.iter().map(Vec::len).sum::<usize>() > MOST_ROUNDS
            || self.names.len() == MOST_VARIABLES
        {
            return;
        }
        self.names.push(name.to_owned());
        let rounds = self.rounds.iter().zip(values).flat_map(|(round, values)| {
            values
                .into_iter()
                .map(move |value| [&round[..], &[value]].concat())
        });
        self.rounds = rounds.collect();
    }
}

/// Whether setting `name` for the shell alone leaves every program as it was. One that the
/// environment may already export, or that the shell itself heeds, does not.
pub(crate) fn is_scratch_variable(name: &str) -> bool {
    const WHOLE: Names = Names(
        "_ IFS PWD OLDPWD ENV SHELL EDITOR VISUAL BROWSER GLOBIGNORE ZDOTDIR NULLCMD READNULLCMD CC CXX
         AR LD LANG TERM USER PS4 RANDOM SRANDOM SECONDS OPTIND HISTFILE HISTCMD UID EUID GID EGID TMPDIR",
    );
    const STARTS: Names = Names(
        "BASH ZSH LD_ DYLD_ GIT_ GH_ SSH_ NODE_ NPM_ PYTHON PIP_ UV_ PERL RUBY GEM_ JAVA CARGO RUST GO
         XDG_ LC_ AWS_ DOCKER_ KUBE LESS MAKE PROMPT",
    );
    const ENDS: Names = Names("PATH HOME PROXY PAGER OPTS OPTIONS FLAGS CONFIG _ENV");
    let upper = name.to_ascii_uppercase();
    !WHOLE.has(name)
        && !STARTS.iter().any(|start| name.starts_with(start))
        && !ENDS.iter().any(|end| upper.ends_with(end))
        && !name.starts_with("npm_")
        && !secrets::is_secret_name(name)
}

/// Whether `value` could run something. Shells evaluate what is assigned to their numeric
/// variables, and a subscript in that may hold a substitution.
pub(crate) fn may_be_evaluated(value: &str) -> bool {
    value.contains('[')
}

/// What the substitution made of `steps` prints, or a stand-in that is judged as the real text would be.
pub fn output(steps: &[Step]) -> Option<Word> {
    let [Step::Enter, Step::Run(command), Step::Leave] = steps else {
        return None;
    };
    if command.defines
        || command
            .words
            .iter()
            .any(|it| it.expansion != Expansion::None)
    {
        return None;
    }
    let words: Vec<&str> = command.words.iter().map(|word| &*word.value).collect();
    Some(match (&words[..], &command.redirects[..]) {
        (["cat"], [document]) if document.flow == Flow::Text && document.is_literal => {
            Word::literal(document.target.value.trim_end_matches('\n'))
        }
        (["go", "env", "GOPATH"], []) => Word::in_home("go"),
        (["go", "env", "GOMODCACHE"], []) => Word::in_home("go/pkg/mod"),
        (["go", "env", "GOROOT"], []) => Word::literal("/usr/local/go"),
        (["mktemp"] | ["mktemp", "-d"], []) => Word::literal("/tmp/tmp.XXXXXXXXXX"),
        (["nproc"], []) => Word::literal("1"),
        (
            ["git", "rev-parse", "HEAD"]
            | ["git", "rev-parse", "--short", "HEAD"]
            | ["git", "merge-base", _, _],
            [],
        ) => Word::literal("0000000"),
        (
            [
                "gh",
                "run" | "pr",
                "list" | "view",
                ..,
                "--jq" | "-q",
                filter,
            ],
            [],
        ) if is_an_id(filter) => Word::literal("1"),
        _ => return None,
    })
}

/// Whether the jq `filter` is only a path to the number of a run, a job or a pull request.
fn is_an_id(filter: &str) -> bool {
    filter.starts_with('.')
        && filter
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".[]".contains(c))
        && (filter.ends_with(".databaseId") || filter.ends_with(".number"))
}
