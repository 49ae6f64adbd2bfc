//! Rules out the commands that look like a tool's query and are more.

use super::INDEX;
use crate::domain::shell::options::{Names, after_listed_flags, spells_flag};
use crate::domain::shell::word::{Word, installed};
use crate::domain::shell::wrappers;

/// A command with one of these anywhere in it may print a secret.
const SECRET_MARKS: Names =
    Names("secret token password passwd credential decrypt reveal sensitive apikey api-key");

/// Words that mean a secret as a whole piece of a subcommand's name, as in `keys list` or `show-connection-string`.
const SECRET_PIECES: Names = Names(
    "key keys env envs var vars variable variables appsettings settings connection kubeconfig sas login
     publishing",
);

/// Where subcommands nest to any depth, a later `list` may be a resource's name, as in `delete list`.
const VERBS: Names = Names(
    "abandon access ack acknowledge activate add apply approve attach bind call cancel clear clone configure
     connect copy cp create deallocate delete deploy destroy detach disable download enable execute export
     failover generate import init insert install invoke kill migrate modify move mv patch pause perform promote
     publish pull purge push put recreate redeploy reimage remove rename replace reset resize restart restore
     resume revoke rm rollback rotate rsync run scale scp seek send set sign simulate snapshot ssh start stop
     submit suspend swap sync undelete uninstall unset update upgrade upload write",
);

/// The command `words` from its subcommand on, after its program, unless it cannot be a harmless
/// query. Whether it is one is for the tool's list of queries to say.
pub fn query(words: &[Word]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    let program = installed(&program.value);
    let known = INDEX
        .get(program)
        .filter(|it| !it.tool.queries.is_empty())?;
    let tool = known.tool;
    let valued = tool.global_flags.unwrap_or(Names::NONE);
    let later = after_listed_flags(arguments, Names("--no-pager --no-cli-pager"), valued);
    let is_unsafe = |word: &Word| {
        let lower = word.value.to_ascii_lowercase();
        let scheme = lower.split_once("://").map(|(scheme, _)| scheme);
        SECRET_MARKS.iter().any(|mark| lower.contains(mark))
            || scheme.is_some_and(|it| !matches!(it, "s3" | "gs"))
            || (tool.unsafe_flags.iter()).any(|flag| spells_flag(&word.value, flag))
    };
    // The shell may turn an operand's wildcard into any word.
    let has_glob = |pair: &[Word]| pair[1].is_glob && !pair[0].value.starts_with('-');
    let subcommands = || {
        later
            .iter()
            .map(|it| &*it.value)
            .take_while(|it| !it.starts_with('-'))
    };
    let names_a_secret = |word: &str| word.split(['-', ':']).any(|it| SECRET_PIECES.has(it));
    let acts_first = || {
        let firsts = subcommands().skip(1).filter_map(|it| it.split('-').next());
        let mut before = firsts.take_while(|it| !Names("list describe show get").has(it));
        before.any(|it| VERBS.has(it))
    };
    let is_refused = arguments.iter().any(is_unsafe)
        || words.windows(2).any(has_glob)
        || subcommands().any(names_a_secret)
        // With its spaces, one word could pass for several subcommands.
        || subcommands().take(2).any(|it| it.is_empty() || it.contains(char::is_whitespace))
        || (tool.queries.contains("**") && acts_first())
        || (known.except.iter()).any(|line| line.found_in(later).is_some());
    (!is_refused).then(|| {
        format!("{program} {}", wrappers::join(later))
            .trim_end()
            .to_owned()
    })
}
