//! Makes up a call that a standing answer covers, so that the gate can be asked about it.

use crate::domain::base::json::{Json, View, quote};
use crate::domain::call::{Action, Call, ShellCall, ToolCall};
use crate::domain::policy::rules::{Condition, EntryType, Op};
use crate::domain::policy::standing::StandingAnswer;

impl StandingAnswer {
    /// A call at the edge of what it covers, with no argument that it does not speak of.
    pub(crate) fn example(&self) -> Call {
        let entry = &self.entry;
        let name = entry.pattern.clone();
        let action = match entry.kind {
            EntryType::Shell => Action::Shell(ShellCall {
                command: name,
                cwd: entry.within.clone(),
            }),
            EntryType::McpServer => Action::McpServer {
                server: name,
                config: None,
            },
            EntryType::Acquire => Action::Acquire {
                connection: name,
                goal: None,
            },
            EntryType::Tool | EntryType::McpTool => {
                let url = entry
                    .host
                    .iter()
                    .map(|host| format!(r#""url":{}"#, quote(&format!("https://{host}/"))));
                let fields: Vec<_> = url
                    .chain(entry.when.iter().filter_map(field_that_fits))
                    .collect();
                let args = Json::parse(&format!("{{{}}}", fields.join(",")));
                Action::Tool(ToolCall {
                    server: entry.server.clone(),
                    version: entry.version.clone(),
                    connection: self.vendor.clone(),
                    files: entry.within.iter().map(|it| format!("{it}/file")).collect(),
                    project: entry.within.clone(),
                    ..ToolCall::new(name, args.unwrap_or_else(|_| Json::empty_object()))
                })
            }
        };
        Call {
            user: entry.only_user(),
            session: self.session.clone(),
            shell_project: entry
                .within
                .clone()
                .filter(|_| entry.kind == EntryType::Shell),
            ..Call::new(action)
        }
    }
}

/// A field of an object, as JSON, that meets `condition`.
fn field_that_fits(condition: &Condition) -> Option<String> {
    let value = match (condition.op, condition.value.root().view()) {
        (Op::In, View::Array(items)) => items.first()?.text(),
        _ => condition.value.text(),
    };
    let mut steps = condition
        .arg
        .rsplit('/')
        .map(|it| quote(&it.replace("~1", "/").replace("~0", "~")));
    steps.next_back();
    let innermost = format!("{}:{value}", steps.next()?);
    Some(steps.fold(innermost, |inner, name| format!("{name}:{{{inner}}}")))
}
