//! Where a path leads, judged from its text alone.

use super::options::{Arguments, Names};
use super::word::Word;

/// What `~` resolves to: a home like any other, whoever's it is.
const HOME: &str = "/home/~";

const SYSTEM_DIRECTORIES: Names = Names(
    "/ /bin /boot /dev /etc /home /lib /lib32 /lib64 /opt /proc /run /sbin /srv /sys /usr /var
     /usr/bin /usr/lib /usr/lib64 /usr/sbin /usr/share /var/lib
     /Applications /Library /System /Users /private /private/etc /private/var",
);

/// A working directory. One that is not known is empty, so paths in it stay relative.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Directory(String);

impl Directory {
    pub fn new(cwd: Option<&str>) -> Self {
        Self::default().enter(cwd.map(str::trim))
    }

    /// The directory after `cd path`, where `None` is a path that cannot be known.
    pub(crate) fn enter(&self, path: Option<&str>) -> Self {
        Self(path.map(|path| self.resolve(path)).unwrap_or_default())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `path` as seen from here, without `~`, `.`, `..` or doubled slashes.
    pub(crate) fn resolve(&self, path: &str) -> String {
        let forward = has_drive(path).then(|| path.replace('\\', "/"));
        let path = forward.as_deref().unwrap_or(path);
        let (base, path) = match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => (HOME, rest),
            Some(rest) if rest.starts_with(['+', '-']) => (&*self.0, &rest[1..]),
            Some(user) => ("/home", user),
            None if forward.is_some() => ("", path),
            None if path.starts_with('/') => ("/", path),
            None => (&*self.0, path),
        };
        let mut components = Vec::new();
        for component in base.split('/').chain(path.split('/')) {
            match component {
                "" | "." => {}
                ".." => drop(components.pop()),
                _ => components.push(component),
            }
        }
        let root = if base.starts_with('/') { "/" } else { "" };
        format!("{root}{}", components.join("/"))
    }

    /// Where `word` leads from here, unless a variable leaves it open.
    pub(crate) fn locate(&self, word: &Word) -> Option<String> {
        let path = word.path().filter(|path| !path.is_empty())?;
        Some(self.resolve(&path))
    }
}

/// A change of directory.
pub enum Move {
    To(String),
    Unknown,
}

impl Move {
    /// The move that `words` make, if they are `cd` or one of its kin.
    pub fn of(words: &[Word]) -> Option<Self> {
        let (program, words) = words.split_first()?;
        if !matches!(&*program.value, "cd" | "pushd" | "popd") {
            return None;
        }
        Some(match Arguments::of(words, Names::NONE).operands[..] {
            [] if program.value == "cd" => Self::To("~".to_owned()),
            [to] if !to.is_glob && to.value != "-" => to.path().map_or(Self::Unknown, Self::To),
            _ => Self::Unknown,
        })
    }

    pub fn from(&self, directory: &Directory) -> Directory {
        match self {
            Self::To(path) => directory.enter(Some(path)),
            Self::Unknown => directory.enter(None),
        }
    }
}

/// Whether the resolved `path` is somebody's home directory.
pub(crate) fn is_home(path: &str) -> bool {
    let is_on_windows = |rest: String| rest.rsplit_once('/').is_some_and(|it| it.0 == "/users");
    path == "/root"
        || matches!(path.rsplit_once('/'), Some(("/home" | "/Users", _)))
        || beneath_drive(path).is_some_and(is_on_windows)
}

/// Whether the resolved `path` is the root, a home or a directory that the system needs.
pub(crate) fn is_vital(path: &str) -> bool {
    const ON_WINDOWS: &[&str] = &[
        "",
        "/users",
        "/windows",
        "/windows/system32",
        "/program files",
        "/program files (x86)",
        "/programdata",
    ];
    is_home(path)
        || SYSTEM_DIRECTORIES.has(path)
        || beneath_drive(path).is_some_and(|rest| ON_WINDOWS.contains(&&*rest))
}

fn has_drive(path: &str) -> bool {
    matches!(
        path.as_bytes(),
        [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..]
    )
}

/// What follows the drive in a resolved path of Windows', in lower case. Git Bash spells `C:` as
/// `/c`, WSL as `/mnt/c`, and Cygwin as `/cygdrive/c`.
fn beneath_drive(path: &str) -> Option<String> {
    let mounted = ["/mnt/", "/cygdrive/"]
        .iter()
        .find_map(|it| path.strip_prefix(it));
    let rest = match (mounted, path.as_bytes()) {
        (Some(drive), _) => drive.strip_prefix(|c: char| c.is_ascii_alphabetic())?,
        (None, [b'a'..=b'z' | b'A'..=b'Z', b':', ..]) => &path[2..],
        // On Unix, a directory with a name of one letter may be anything.
        (None, [b'/', b'c'..=b'h' | b'C'..=b'H', ..]) => &path[2..],
        _ => return None,
    };
    (rest.is_empty() || rest.starts_with('/')).then(|| rest.to_ascii_lowercase())
}

/// Whether the resolved `path` is a disk or a partition.
pub(crate) fn is_block_device(path: &str) -> bool {
    const FAMILIES: Names =
        Names("sd hd vd xvd nvme mmcblk md dm- loop nbd disk rdisk mapper/ block/ root");
    path.strip_prefix("/dev/")
        .is_some_and(|name| FAMILIES.iter().any(|family| name.starts_with(family)))
}
