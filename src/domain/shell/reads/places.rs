//! Whether a path, a glob or a search could reach a secret file.

use crate::domain::base::secrets;
use crate::domain::shell::budget::Budget;
use crate::domain::shell::options::Names;
use crate::domain::shell::paths::{self, Directory, Move};
use crate::domain::shell::whereabouts;
use crate::domain::shell::word::Word;

/// What checking one path costs, beside its length.
const WORK_PER_PATH: usize = 128;

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

/// The parts of a project that often have a `.env` of their own.
const PARTS_WITH_SETTINGS: Names = Names(
    "api backend client conf config configs deploy deployment docker env environments envs frontend infra
     ops server site web www",
);

/// Directories in which each child is such a part.
const HOLDERS_OF_PARTS: Names = Names("apps examples packages projects services");

const SOURCE_DIRECTORIES: Names = Names("cmd docs include internal lib pkg src");

/// Directories of other people's published code.
const DEPENDENCIES: &[&str] = &[
    "/node_modules/",
    "/site-packages/",
    "/go/pkg/mod/",
    "/.cargo/registry/",
    "/usr/include/",
    "/usr/local/go/",
];

/// Every directory that a command could run in. A path is judged from all of them.
#[derive(Clone)]
pub struct Places<'a> {
    /// Empty when they cannot be known, or are too many.
    directories: Vec<Directory>,
    /// Where the whole command starts, which is taken for the top of a project.
    top: &'a Directory,
    budget: &'a Budget,
}

impl<'a> Places<'a> {
    pub fn new(directories: Vec<Directory>, top: &'a Directory, budget: &'a Budget) -> Self {
        Self {
            directories,
            top,
            budget,
        }
    }

    pub(crate) fn directories(&self) -> &[Directory] {
        &self.directories
    }

    /// Where `path` leads from each directory. With none known, a relative one stays relative.
    pub(crate) fn locate(&self, path: &str) -> Vec<String> {
        let nowhere = [Directory::default()];
        let from = if self.directories.is_empty() {
            &nowhere
        } else {
            &self.directories[..]
        };
        let afforded = from.iter().filter(|directory| self.charge(directory, path));
        afforded.map(|directory| directory.resolve(path)).collect()
    }

    pub(crate) fn enter(&mut self, path: String) {
        self.directories = whereabouts::moved(&self.directories, &[Move::To(path)]);
    }

    fn charge(&self, directory: &Directory, path: &str) -> bool {
        self.budget
            .spend(WORK_PER_PATH + 4 * (directory.as_str().len() + path.len()))
    }

    /// Whether `test` holds for `path` from every directory.
    fn all(&self, path: &str, test: impl Fn(&str) -> bool) -> bool {
        !self.directories.is_empty()
            && (self.directories.iter())
                .all(|directory| self.charge(directory, path) && test(&directory.resolve(path)))
    }

    /// Whether `word` may be listed or measured.
    pub(crate) fn may_name(&self, word: &Word) -> bool {
        word.path()
            .is_some_and(|path| self.all(&path, |path| !secrets::is_secret_file(path)))
    }

    /// Whether the contents of `word` may be printed.
    pub(crate) fn may_print(&self, word: &Word) -> bool {
        word.path()
            .is_some_and(|path| self.may_print_path(&path, word.is_glob))
    }

    pub(crate) fn may_print_path(&self, path: &str, is_glob: bool) -> bool {
        let is_private = |path: &str| {
            secrets::is_secret_file(path)
                || (path.starts_with("/dev/") && !matches!(path, "/dev/null" | "/dev/stdin"))
                // To gawk these are network connections.
                || path.starts_with("/inet")
                // A process's directory links to its environment, its open files and the root.
                || path.strip_prefix("/proc/").is_some_and(|rest| rest.contains('/') || rest == "kcore")
        };
        let wildcard = path.find(WILDCARDS).filter(|_| is_glob);
        self.all(path, |path| !is_private(path))
            && wildcard.is_none_or(|at| {
                let fixed = path[..at].rfind('/').map_or(0, |slash| slash + 1);
                self.may_sweep(&path[..fixed]) && !glob_reaches_secret(path)
            })
    }

    /// Whether `path` may be a directory in which a `.env` is usually kept: the top of this project
    /// or of another, or a part such as `backend`.
    pub(crate) fn may_hold_env(&self, path: &str) -> bool {
        let top = self.top.as_str();
        let may_leave = top.is_empty() && (path.contains("..") || path.starts_with(['/', '~']));
        let is_in_a_project = !may_leave && !paths::is_vital(top);
        !self.all(path, |path| {
            let beneath = match top {
                "" => Some(path),
                _ => path.strip_prefix(top).and_then(|it| it.strip_prefix('/')),
            };
            let mut steps = beneath.unwrap_or(path).rsplit('/');
            let (name, parent) = (steps.next().unwrap_or_default(), steps.next());
            let is_part = name.is_empty()
                || name.contains(WILDCARDS)
                || (parent.is_none() && PARTS_WITH_SETTINGS.has(name))
                || HOLDERS_OF_PARTS.has(name)
                || parent.is_some_and(|it| HOLDERS_OF_PARTS.has(it));
            let is_source = is_source_file(name)
                || (SOURCE_DIRECTORIES.has(name)
                    && !path
                        .rsplit_once('/')
                        .is_some_and(|it| paths::is_vital(it.0)));
            (is_source && !top.starts_with(path))
                || DEPENDENCIES.iter().any(|it| path.contains(it))
                || (beneath.is_some() && is_in_a_project && !is_part)
        })
    }

    /// Whether every file under `path` may be searched.
    pub(crate) fn may_sweep(&self, path: &str) -> bool {
        self.all(path, |path| {
            !secrets::is_secret_file(path) && !holds_private_files(path)
        })
    }
}

fn is_source_file(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        SOURCE_EXTENSIONS.has(extension)
            || Names("json lock log mod toml txt yaml yml").has(extension)
    })
}

/// Whether the resolved `path` is a directory where secrets are kept under any name.
fn holds_private_files(path: &str) -> bool {
    let in_home_settings = ["/.config", "/.local/share", "/Library"]
        .iter()
        .any(|settings| {
            path.split_once(settings)
                .is_some_and(|(home, _)| paths::is_home(home))
        });
    let is_hidden_in_home = path
        .rsplit_once("/.")
        .is_some_and(|(home, name)| paths::is_home(home) && !name.contains('/'));
    paths::is_vital(path)
        || in_home_settings
        || is_hidden_in_home
        || ["/etc/", "/proc/", "/run/", "/dev/"]
            .iter()
            .any(|top| path.starts_with(top))
}

/// Whether a glob is so loose, or so close to a secret's name, that it may well match one.
/// `*.md`, `README*` and `src/*` do not; `.e*`, `id_*` and a bare `*` do.
pub fn glob_reaches_secret(glob: &str) -> bool {
    let glob = glob.trim_start_matches("./");
    glob.split('/').any(|component| {
        let Some((start, _)) = component.split_once(WILDCARDS) else {
            return false;
        };
        let end = component.rsplit(WILDCARDS).next().unwrap_or_default();
        if start.starts_with('.') || (!start.is_empty() && secrets::begins_a_secret_name(start)) {
            true
        } else if component.bytes().all(|byte| byte == b'*') {
            component == glob
        } else {
            !end.contains('.') && (start.len() < 3 || start.contains('.'))
        }
    })
}

pub(crate) const SOURCE_EXTENSIONS: Names = Names(
    "astro c cc cjs cpp cs css dart erl ex exs go h hpp hs html java js jsx kt lua m md mdx mjs proto py rb rs
     rst scala scss sh sql svelte swift ts tsx vue zig",
);
