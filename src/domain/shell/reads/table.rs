//! The commands that only read. This file is data: a row for each, with the flags it may have.

use super::{Flags, Operands, Row};
use crate::domain::shell::options::Names;

/// Whole commands that are reads just as they stand.
pub(crate) const EXACT: &[&str] = &[
    "cargo -V",
    "gh auth status",
    "git version",
    "mktemp",
    "mktemp -d",
    "go env GOARCH",
    "go env GOCACHE",
    "go env GOMOD",
    "go env GOMODCACHE",
    "go env GOOS",
    "go env GOPATH",
    "go env GOROOT",
    "go env GOVERSION",
    "rustc -V",
    "rustup show",
    "rustup toolchain list",
    "go version",
    "java -version",
    "node -v",
    "npm -v",
    "ps",
    "ps -ef",
    "ps aux",
    "python -V",
    "python3 -V",
    "set -e",
    "set -eu",
    "set -euo pipefail",
    "set -o pipefail",
];

/// Programs that are reads when `--version` is their only argument.
pub(crate) const VERSIONED: Names = Names(
    "bash bun cargo clang cmake curl deno docker gcc gh git java make node npm perl php pip pip3
     psql python python3 ruby rustc rustup tsc uv pnpm yarn npx pytest ruff mypy poetry mise just jq rg
     mvn gradle dotnet swift kubectl terraform golangci-lint aws az gcloud helm tofu podman brew composer
     bundle rails gem elixir mix dart flutter zig tmux sqlite3 wget ffmpeg eslint prettier black",
);

const fn row(commands: &'static str, operands: Operands) -> Row {
    Row {
        commands: Names(commands),
        flags: Flags::Except(Names::NONE),
        valued: Names::NONE,
        operands,
        can_write: false,
    }
}

impl Row {
    /// Only these flags are reads: those without a value, and those that take one.
    const fn only(mut self, bare: &'static str, valued: &'static str) -> Self {
        self.flags = Flags::Only(Names(bare));
        self.valued = Names(valued);
        self.can_write = true;
        self
    }

    /// Every flag is a read except these.
    const fn except(mut self, flags: &'static str) -> Self {
        self.flags = Flags::Except(Names(flags));
        self.can_write = true;
        self
    }

    /// The flags that are left out could only read more.
    const fn never_writes(mut self) -> Self {
        self.can_write = false;
        self
    }

    /// These short flags take a value, so the letters after them are not flags.
    const fn valued(mut self, flags: &'static str) -> Self {
        self.valued = Names(flags);
        self
    }
}

#[rustfmt::skip]
pub(crate) const PROGRAMS: &[Row] = &[
    row("echo true false : pwd whoami id groups nproc uptime tty free sleep seq tr
         basename dirname which type whereis", Operands::Text),
    row("exit pgrep expr cal", Operands::Text),
    // On macOS `arch` runs the program that follows it, and on Solaris `uname -S` names the machine.
    row("arch", Operands::None).only("", ""),
    row("uname", Operands::None).except("-S"),
    row("ps", Operands::Processes).only("-A -a -x -f", "-p -o"),
    row("lsof", Operands::Text).only("-n -P -t", "-i -p -s"),
    row("ss netstat", Operands::None).only("-t -u -l -n -p -a", ""),
    row("printf", Operands::Format).except("-v"),
    row("command", Operands::TextWith("-v -V")).only("-v -V", ""),
    row("hostname", Operands::None).only("-s -f -i -I", ""),
    row("date", Operands::DateFormat).only("-u -R -I --utc --iso-8601 --rfc-3339", "-d --date"),

    row("cd", Operands::Names).only("-L -P", ""),
    row("ls stat df realpath readlink", Operands::Names),
    row("wc du", Operands::Names).except("--files0-from").never_writes(),
    row("md5sum sha1sum sha256sum sha512sum shasum", Operands::Names).except("-c --check").never_writes(),
    // On OpenBSD `-h` names a file to write.
    row("cksum", Operands::Names).except("-c -C -h --check"),
    row("tree", Operands::Names).except("-o -R --fromfile --fromtabfile --hintro --houtro").valued("-I -P -L"),
    row("file", Operands::Names).only("-b -i -L -h --brief --mime --mime-type --mime-encoding", ""),
    // Bash evaluates the operands of these flags, and so runs any substitution in them.
    row("test [", Operands::Names).except("-v -R"),
    row("[[", Operands::Names).only("-b -c -d -e -f -h -L -n -p -r -s -S -w -x -z", ""),
    Row { can_write: true, ..row("find", Operands::Find) },
    row("fd fdfind", Operands::Fd).only(
        "-H -I -u -s -i -g -F -a -L -p -0 -1 --hidden --no-ignore --glob --fixed-strings --full-path
         --absolute-path --ignore-case",
        "-e -t -d -E -S --extension --type --max-depth --exclude --size --color --max-results"),

    row("cat tac nl head tail cut paste rev fold fmt comm cmp column od hexdump strings",
        Operands::Contents),
    row("diff", Operands::Trees).only(
        "-u -q -r -s -w -b -B -i -y -c -a -p --unified --brief --recursive --color --side-by-side
         --ignore-all-space --strip-trailing-cr",
        "-U -C -W -x --exclude"),
    row("sort", Operands::Contents).only(
        "-b -d -f -g -h -i -M -n -r -R -s -u -V -z -c -C --reverse --unique --numeric-sort --stable
         --human-numeric-sort --version-sort --ignore-case",
        "-k -t --key --field-separator"),
    // A second operand is where these write.
    row("uniq", Operands::OneFile).only("-c -d -D -i -u --count --repeated --unique --ignore-case", "-f -s -w"),
    row("base64", Operands::OneFile).only("-d -D --decode", "-w --wrap"),
    row("expand", Operands::OneFile).only("-i", "-t"),
    row("xxd", Operands::OneFile).only("-p -u", "-l -s -c -g"),
    row("sed", Operands::Sed).only("-n -E -r -s -z --quiet --silent --regexp-extended", "-e --expression"),
    row("awk gawk mawk", Operands::Awk).only("", "-F"),
    row("jq", Operands::Jq).only(
        "-r -c -e -s -S -n -j -a -R -M -C --raw-output --compact-output --exit-status --slurp
         --sort-keys --null-input --raw-input --tab",
        "--indent").never_writes(),
    row("grep egrep fgrep", Operands::Search { recursive_with: Some("-r -R --recursive") }).only(
        "-a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -R -s -v -w -x -z -Z --recursive --count
         --ignore-case --line-number --files-with-matches --files-without-match --only-matching
         --extended-regexp --fixed-strings --perl-regexp --invert-match --word-regexp --quiet --text
         --no-filename --with-filename --no-messages --line-buffered --color --colour --null",
        "-e -m -A -B -C --regexp --max-count --after-context --before-context --context --include
         --exclude --exclude-dir --binary-files").never_writes(),
    row("rg", Operands::Search { recursive_with: None }).only(
        "-a -b -c -F -H -I -i -l -L -n -N -o -p -P -q -s -S -u -U -v -w -x -0 --files --hidden
         --no-ignore --count --count-matches --ignore-case --smart-case --case-sensitive --column
         --line-number --no-line-number --files-with-matches --files-without-match --only-matching
         --fixed-strings --pcre2 --multiline --multiline-dotall --invert-match --word-regexp --quiet
         --heading --no-heading --no-filename --with-filename --no-messages --json --vimgrep --stats
         --trim --text --follow --type-list --null",
        "-e -g -t -T -m -M -A -B -C -d -j -r --regexp --glob --iglob --type --type-not --max-count
         --max-columns --max-depth --max-filesize --after-context --before-context --context --color
         --sort --sortr --replace"),
];

/// Queries of other programs. A `/` joins a program to its subcommands.
#[rustfmt::skip]
pub(crate) const QUERIES: &[Row] = &[
    row("gh/pr/view gh/pr/list gh/pr/diff gh/pr/checks gh/pr/status gh/issue/view gh/issue/list
         gh/issue/status gh/run/view gh/run/list gh/run/watch gh/repo/view gh/repo/list gh/release/view
         gh/release/list gh/workflow/view gh/workflow/list gh/label/list gh/search/issues gh/search/prs
         gh/search/repos gh/search/code gh/search/commits", Operands::Remote).only(
        "-c -v --comments --log --log-failed --exit-status --watch --required --name-only --patch --draft
         --verbose --yaml --all --merged --compact --fail-fast",
        "-R -L -q -s -S -l -A -a -B -H -b -j -i --repo --limit --json --jq --template --state --search
         --label --author --assignee --base --head --branch --workflow --status --event --commit --job
         --attempt --interval --owner --sort --order --color --created --updated --language --user"),
    row("npm/ls npm/list npm/outdated npm/view npm/info npm/why npm/explain npm/root pnpm/ls pnpm/list
         pnpm/why pnpm/outdated yarn/why bun/pm/ls", Operands::Remote).only("-g --json --all --global --long", "--depth"),
    row("pip/list pip/show pip/freeze pip3/list pip3/show pip3/freeze uv/pip/list uv/pip/show uv/pip/freeze",
        Operands::Remote).only("-f --files --outdated", "--format"),
    row("go/doc", Operands::Remote).only("", "-all -src -short -u"),
    row("docker/ps docker/images docker/compose/ps", Operands::None).only("-a -q --all --quiet", "--filter --format"),
];

/// The sections of git's settings that hold no credential, beyond what `git remote -v` shows.
pub(crate) const GIT_SECTIONS: Names = Names("user core branch init pull push commit remote gpg");

/// The flags that git may have before its subcommand. `-C` is handled apart.
pub(crate) const GIT_GLOBAL: Names = Names("--no-pager -P --no-optional-locks --literal-pathspecs");

/// Git's subcommands. A `/` joins one to a subcommand of its own.
#[rustfmt::skip]
pub(crate) const GIT: &[Row] = &[
    row("status rev-parse ls-files ls-tree describe merge-base name-rev show-ref show-branch
         for-each-ref count-objects check-ignore check-attr cherry worktree/list stash/list
         submodule/status", Operands::Names).except("--output --ext-diff --help"),
    row("log show diff shortlog whatchanged rev-list diff-tree diff-index diff-files range-diff
         blame annotate stash/show reflog/show", Operands::Revisions)
        .except("--output --ext-diff --no-index --show-signature --help -O").valued("-S -G -L"),
    row("cat-file", Operands::Revisions).only("-p -t -s -e", ""),
    row("reflog", Operands::None).only("--all --oneline --date", "-n"),
    row("grep", Operands::Search { recursive_with: None }).only(
        "-a -c -E -F -h -H -i -I -l -L -n -o -p -P -q -v -w -W --cached --count --ignore-case
         --line-number --name-only --files-with-matches --heading --break --color --no-color",
        "-e -m -A -B -C --max-depth"),
    row("branch", Operands::TextWith("-l --list --contains --no-contains --merged --no-merged --points-at")).only(
        "-a -r -v -l -i --all --remotes --verbose --list --show-current --contains --no-contains
         --merged --no-merged --points-at --color --no-color --column --no-column",
        "--sort --format"),
    row("tag", Operands::TextWith("-l --list --contains --no-contains --merged --no-merged --points-at")).only(
        "-l -n -i --list --contains --no-contains --merged --no-merged --points-at",
        "--sort --format"),
    row("config", Operands::Setting).only("--get --get-all --local --global --show-origin", ""),
    row("remote", Operands::None).only("-v --verbose", ""),
    row("notes/list bisect/log sparse-checkout/list", Operands::None).only("", ""),
    row("remote/get-url", Operands::Text).only("--push --all", ""),
    row("symbolic-ref", Operands::OneFile).only("-q --quiet --short", ""),
];

/// The parts of an expression for `find` that neither write nor run anything.
pub(crate) const FIND_BARE: Names = Names(
    "-H -L -P -E -a -and -o -or -not -true -false -empty -readable -writable -executable -depth
     -xdev -mount -follow -daystart -nouser -nogroup -print -print0 -ls -prune -quit",
);

pub(crate) const FIND_VALUED: Names = Names(
    "-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -size -perm
     -user -group -uid -gid -links -inum -samefile -maxdepth -mindepth -mtime -atime -ctime -mmin
     -amin -cmin -newer -newermt -printf",
);
