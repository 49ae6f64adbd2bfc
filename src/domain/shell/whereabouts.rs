//! Follows the directories that a script may be in, given that any `cd` can fail.

use super::command::Step;
use super::paths::{Directory, Move};
use super::word::Word;

const MOST_DIRECTORIES: usize = 32;

/// A list that is empty stands for directories that cannot be known, or are too many.
#[derive(Debug, Clone)]
pub struct Whereabouts {
    /// Where the next command runs.
    now: Vec<Directory>,
    /// Where it would run if it did not depend on the last `cd` having worked.
    ever: Vec<Directory>,
    /// Both lists of directories, for each shell around this one.
    outer: Vec<[Vec<Directory>; 2]>,
}

impl Whereabouts {
    pub fn new(start: Vec<Directory>) -> Self {
        Self {
            ever: start.clone(),
            now: start,
            outer: Vec::new(),
        }
    }

    pub fn now(&self) -> &[Directory] {
        &self.now
    }

    /// Takes in a step that runs nothing.
    pub(crate) fn pass(&mut self, step: &Step) {
        match step {
            Step::Enter => self.outer.push([self.now.clone(), self.ever.clone()]),
            Step::Leave => [self.now, self.ever] = self.outer.pop().unwrap_or_default(),
            Step::Regardless => self.now.clone_from(&self.ever),
            Step::Run(_) | Step::Script(_) => {}
        }
    }

    /// Makes one of `changes`.
    pub(crate) fn go(&mut self, changes: &[Move]) {
        self.now = moved(&self.now, changes);
        if self.now.is_empty() || self.ever.is_empty() {
            return self.ever.clear();
        }
        self.ever = distinct(self.ever.iter().chain(&self.now).cloned());
    }
}

/// Where one of `changes` may lead from any of `directories`.
pub(crate) fn moved(directories: &[Directory], changes: &[Move]) -> Vec<Directory> {
    let nowhere = [Directory::default()];
    let mut reached = Vec::new();
    for change in changes {
        let from = match change {
            Move::To(path) if path.starts_with('/') => &nowhere,
            Move::To(_) if !directories.is_empty() => directories,
            Move::To(_) | Move::Unknown => return Vec::new(),
        };
        reached.extend(from.iter().map(|directory| change.from(directory)));
    }
    distinct(reached.into_iter())
}

fn distinct(directories: impl Iterator<Item = Directory>) -> Vec<Directory> {
    let mut kept = Vec::new();
    for directory in directories {
        if kept.len() == MOST_DIRECTORIES {
            return Vec::new();
        }
        if !kept.contains(&directory) {
            kept.push(directory);
        }
    }
    kept
}

/// The move that a program makes for itself when `flag` is followed by `value`, as in `git -C web`.
pub(crate) fn move_by_flag(program: &str, flag: &Word, value: &Word) -> Option<Move> {
    let moves = matches!(
        (program, &*flag.value),
        ("git" | "make" | "go" | "pnpm" | "poetry" | "env", "-C")
            | ("npm", "--prefix")
            | ("pnpm", "--dir")
            | ("yarn" | "bun", "--cwd")
            | ("make" | "uv" | "poetry", "--directory")
            | ("env", "--chdir")
    );
    moves.then(|| {
        value
            .path()
            .filter(|_| !value.is_glob)
            .map_or(Move::Unknown, Move::To)
    })
}
