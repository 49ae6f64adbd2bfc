//! `askfirst run`, `hook` and `rules`: the real binary, against the real server.

mod afternoon;
mod answers;
mod context;
mod conversations;
mod desk;
mod files;
mod import;
mod install;
mod logins;
mod machine;
mod mappings;
mod outcomes;
mod questions;
mod relay;
mod rules_files;
mod run;
mod silence;
mod stops;
mod twice;
mod waiting;
mod worktrees;
