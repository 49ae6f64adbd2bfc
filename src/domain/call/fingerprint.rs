//! What makes two requests the same call.

use std::ops::Range;

use serde_json::to_vec;
use sha2::{Digest, Sha256};

use super::{Action, Call};
use crate::domain::base::json::Json;
use crate::domain::base::keys::digest;
use crate::domain::connections::connection::headers;

/// Stands between a call's hash and the digest of its session.
const SESSION_MARK: &str = "/@";

/// A hash of the call and its user. After a `/` comes its nonce, or else its session if it is bound to one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub String);

impl Fingerprint {
    /// Bounds that hold this call's fingerprint in every session and with any nonce, and no other call's.
    pub(crate) fn range(&self) -> Range<String> {
        let call = self.0.split('/').next().unwrap_or_default();
        // `0` is the character after `/`.
        call.to_owned()..format!("{call}0")
    }

    /// The fingerprint that the call has when it is sent with `any_session`.
    pub(crate) fn in_any_session(&self) -> Self {
        let call = self.0.split(SESSION_MARK).next().unwrap_or_default();
        Self(call.to_owned())
    }

    /// The fingerprint that the call has when it is bound to `session`. A nonce binds it more closely still.
    pub(crate) fn in_session(&self, session: Option<&str>) -> Self {
        let Self(call) = self.in_any_session();
        Self(match (call.contains('/'), session) {
            (true, _) => call,
            (false, None) => format!("{call}{SESSION_MARK}"),
            (false, Some(session)) => format!("{call}{SESSION_MARK}{}", &digest(session)[..32]),
        })
    }
}

impl Call {
    /// Leaves out the agent's prose, title and context, which a retry may reword.
    ///
    /// Open asks and replays hold it across an upgrade, so a new field may add to it only when it is set.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let Self {
            action,
            user,
            session,
            any_session,
            reference,
            editable,
            remember,
            harness,
            relay,
            nonce,
            shell_project,
            metadata,
            form,
            args_schema,
            audience,
            answered_by,
            justification: _,
            call_id: _,
            connection: _,
            title: _,
            session_title: _,
            context: _,
            worktrees: _,
        } = self;
        let is_bound = self.kind().has_user() && !any_session;
        let canonical = |json: &Option<Json>| json.as_ref().map(Json::canonical);
        let mut hash = Sha256::new();
        let mut add = |part: serde_json::Result<Vec<u8>>| {
            hash.update(part.expect("strings and lists of them can be written as JSON"));
        };
        add(to_vec(&(self.kind(), reference, editable, remember)));
        add(to_vec(harness));
        if let Some(relay) = relay {
            add(to_vec(relay));
        }
        add(match action {
            Action::Tool(tool) => to_vec(&(
                (&tool.tool, &tool.version, &tool.server, &tool.connection),
                (
                    tool.args.canonical(),
                    canonical(&self.hints_that_count(tool)),
                ),
                (&tool.files, &tool.project),
            )),
            Action::Shell(shell) => to_vec(&(&shell.command, &shell.cwd)),
            Action::Question { question, choices } => {
                to_vec(&(question, choices, session.as_ref().filter(|_| is_bound)))
            }
            Action::McpServer { server, config } => to_vec(&(server, canonical(config))),
            Action::Acquire { connection, .. } | Action::Credential { connection, .. } => {
                to_vec(connection)
            }
            Action::Connect(it) => to_vec(&(
                &it.vendor,
                &it.name,
                &it.hosts,
                &it.base_url,
                it.auth.canonical(),
            )),
        });
        if let Action::Connect(it) = action
            && !it.headers.is_empty()
        {
            add(to_vec(&("headers", headers::canonical(&it.headers))));
        }
        let optional = [
            ("project", shell_project.clone()),
            ("metadata", canonical(metadata)),
            ("form", canonical(form)),
            ("args_schema", canonical(args_schema)),
            ("user", user.clone()),
            ("audience", audience.clone()),
            ("answered_by", answered_by.map(|it| it.to_string())),
        ];
        for field in optional.iter().filter(|(_, value)| value.is_some()) {
            add(to_vec(field));
        }
        let call = hex::encode(hash.finalize());
        match nonce {
            Some(nonce) => Fingerprint(format!("{call}/{nonce}")),
            None if is_bound => Fingerprint(call).in_session(session.as_deref()),
            None => Fingerprint(call),
        }
    }
}
