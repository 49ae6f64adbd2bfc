//! A deny or escalate pattern read as the command that it names, so that the order of flags, their
//! bundling and the spaces around a pipe do not matter.

use super::{Entry, EntryType, Matcher};
use crate::domain::shell::{Invocation, Names, TASK_RUNNERS, fits_word, program_name, spells_flag};

/// Flags of one program that mean the same. `+` is the mark before a forced refspec.
const SYNONYMS: &[(&str, Names)] = &[
    ("git", Names("-f --force +")),
    ("git", Names("-d --delete")),
    ("rm", Names("-r -R --recursive")),
    ("rm", Names("-f --force")),
    ("chmod", Names("-R --recursive")),
    ("chown", Names("-R --recursive")),
    ("npm", Names("-g --global")),
];

/// As the program of a prefix: any whose operands are likely to be orders, and not files or text.
pub(super) const ANY_TOOL: &str = "*";

/// The longest word, with its dash, that is taken for bundled flags and not for one such as `-exec`.
const LONGEST_BUNDLE: usize = 4;

#[derive(Debug)]
pub(super) struct Shape {
    stages: Vec<Stage>,
    is_pipeline: bool,
}

/// One command of a pattern. Each word may hold `*`.
#[derive(Debug)]
struct Stage {
    program: String,
    operands: Vec<String>,
    /// It must have all of these.
    flags: Vec<String>,
    /// And one of these, if there are any.
    any_flag: Vec<String>,
}

impl Shape {
    /// The readings of `entry`, which has none if it is more than words and `*`.
    pub fn of(entry: &Entry) -> Vec<Self> {
        let pattern = &entry.pattern;
        let is_prefix = entry.matcher == Matcher::Prefix;
        let is_simple_glob = entry.matcher == Matcher::Glob
            && pattern.contains(['*', '|'])
            && !pattern.contains(['?', '[', '{', '\\', '\'', '"', '<', '>']);
        if entry.kind != EntryType::Shell || !(is_prefix || is_simple_glob) {
            return Vec::new();
        }
        // Claude Code writes a prefix as `npm run deploy:*`, which here also names a family of scripts.
        let as_prefix = pattern.strip_suffix(":*").map(|start| (start, true));
        let readings = [(&**pattern, is_prefix)].into_iter().chain(as_prefix);
        readings
            .filter_map(|(text, is_open)| Self::read(text, is_open, is_prefix, &entry.flags))
            .collect()
    }

    fn read(text: &str, is_open: bool, is_prefix: bool, any_flag: &[String]) -> Option<Self> {
        let commands: Vec<&str> = text
            .split(['|', '&', ';'])
            .filter(|it| !it.is_empty())
            .collect();
        let is_open = is_open || commands.len() > 1 || text.ends_with('*');
        let stages = commands.iter().map(|command| {
            let mut words = command.split_whitespace();
            let path = words.next()?;
            let (flags, mut operands): (Vec<_>, Vec<_>) = words
                .map(str::to_owned)
                .partition(|word| word.len() > 1 && word.starts_with('-'));
            operands.extend(is_open.then(|| "*".to_owned()));
            // `./scripts/test` is not the `test` of the system.
            let is_own_script =
                path.contains('/') && !path.contains("bin/") && !path.contains(".sh");
            (!is_own_script || !any_flag.is_empty()).then(|| Stage {
                program: program_name(path),
                operands,
                flags,
                any_flag: any_flag.to_vec(),
            })
        });
        let stages: Vec<Stage> = stages.collect::<Option<_>>()?;
        let is_pipeline = !text.contains(['&', ';']) && !text.contains("||");
        let program = &stages.first()?.program;
        (!program.contains('*')
            || (is_prefix && program == ANY_TOOL && (text != ANY_TOOL || !any_flag.is_empty())))
        .then_some(Self {
            stages,
            is_pipeline,
        })
    }

    /// The program that it starts with.
    pub(crate) fn program(&self) -> &str {
        &self.stages[0].program
    }

    /// Whether `invocation` has the words of its one command, whatever its program.
    pub(crate) fn fits_arguments(&self, invocation: &Invocation) -> bool {
        matches!(&self.stages[..], [stage]
            if stage.operands.first().is_some_and(|it| it != "*") && stage.fits_arguments(invocation))
    }

    /// Whether it fits the first of `invocations`, and its later commands fit later ones.
    pub(crate) fn fits(&self, invocations: &[Invocation]) -> bool {
        const FURTHEST: usize = 64;
        let Some((first, later)) = invocations.split_first() else {
            return false;
        };
        let later = later.iter().take(FURTHEST);
        let mut later = later.filter(|it| !self.is_pipeline || it.pipeline == first.pipeline);
        self.stages[0].fits(first)
            && self.stages[1..]
                .iter()
                .all(|stage| later.any(|it| stage.fits(it)))
    }
}

impl Stage {
    fn fits(&self, invocation: &Invocation) -> bool {
        fits_word(&self.program, &invocation.program) && self.fits_arguments(invocation)
    }

    fn fits_arguments(&self, invocation: &Invocation) -> bool {
        let has = |flag: &String| has_flag(invocation, flag);
        (invocation.hides_subcommand || self.fits_operands(invocation))
            && self.flags.iter().all(has)
            && (self.any_flag.is_empty() || self.any_flag.iter().any(has))
    }

    /// A word after a flag may be that flag's value, so it may be passed over.
    fn fits_operands(&self, invocation: &Invocation) -> bool {
        let wanted = &self.operands;
        // Most entries lack even this, which is quicker to see.
        let is_given = |it: &String| invocation.arguments.iter().any(|word| fits_word(it, word));
        if !wanted.iter().filter(|it| *it != "*").all(is_given) {
            return false;
        }
        // Whether the words so far can have used up this many of the pattern's.
        let mut reached = vec![false; wanted.len() + 1];
        reached[0] = true;
        let skip_stars = |reached: &mut [bool]| {
            for at in 0..wanted.len() {
                reached[at + 1] |= reached[at] && wanted[at] == "*";
            }
        };
        skip_stars(&mut reached);
        let runs_each = TASK_RUNNERS.has(&invocation.program);
        let mut follows_flag = false;
        for word in &invocation.arguments {
            let is_flag = word.len() > 1 && word.starts_with('-');
            if !is_flag {
                for at in (0..=wanted.len()).rev() {
                    let stays =
                        follows_flag || runs_each || wanted.get(at).is_some_and(|it| it == "*");
                    let advances = at > 0 && reached[at - 1] && fits_word(&wanted[at - 1], word);
                    reached[at] = (reached[at] && stays) || advances;
                }
                skip_stars(&mut reached);
                if !reached.contains(&true) {
                    return false;
                }
            }
            follows_flag = is_flag && !word.contains('=');
        }
        reached[wanted.len()]
    }
}

fn has_flag(invocation: &Invocation, pattern: &str) -> bool {
    let is_given = |flag: &str| {
        invocation
            .arguments
            .iter()
            .any(|word| spells_flag(word, flag))
    };
    let is_meant = |flag: &str| {
        let same = SYNONYMS
            .iter()
            .filter(|(program, same)| *program == invocation.program && same.has(flag));
        is_given(flag) || same.flat_map(|(_, same)| same.iter()).any(is_given)
    };
    let flag = pattern.trim_end_matches('*');
    // PowerShell takes a parameter such as `-Recurse` in any case, and cut short.
    let is_parameter = |word: &str| {
        invocation.program.contains('-')
            && flag.len() > LONGEST_BUNDLE
            && !flag.starts_with("--")
            && word.len() > 1
            && flag
                .get(..word.len())
                .is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let is_bundle = (3..=LONGEST_BUNDLE).contains(&flag.len())
        && flag.starts_with('-')
        && !flag.starts_with("--");
    invocation
        .arguments
        .iter()
        .any(|word| fits_word(pattern, word) || is_parameter(word))
        || is_meant(flag)
        || (is_bundle
            && flag
                .chars()
                .skip(1)
                .all(|letter| is_meant(&format!("-{letter}"))))
}
