//! What recent calls say about a tool's arguments, so that nobody types a pointer or guesses a type.

use crate::domain::audit::mask::MASK;
use crate::domain::base::json::{Node, View};
use crate::domain::base::text::shorten;
use crate::domain::call::ToolCall;
use crate::domain::policy::rules::recipient_argument;

const MOST_TOOLS: usize = 12;
const MOST_ARGUMENTS: usize = 60;
const DEEPEST: usize = 6;
const LONGEST_POINTER: usize = 200;
/// A longer value is not put into a new condition.
const LONGEST_VALUE: usize = 100;

/// Recent calls, the newest first.
#[derive(Default)]
pub struct Samples(pub Vec<ToolCall>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    /// Text, or a list of texts.
    Text,
    Number,
    /// Text in some calls, and a number in others.
    Mixed,
    Recipients,
    Other,
}

pub struct SampleArgument {
    pub pointer: String,
    pub kind: ValueType,
    /// What the newest call sent, if that is short and no secret.
    pub value: String,
}

impl Samples {
    /// One call of each tool.
    pub fn tools(&self) -> Vec<&ToolCall> {
        let mut tools: Vec<&ToolCall> = Vec::new();
        for call in &self.0 {
            if !(tools.iter()).any(|it| (&it.tool, &it.server) == (&call.tool, &call.server)) {
                tools.push(call);
            }
        }
        tools.truncate(MOST_TOOLS);
        tools
    }

    /// The MCP server that every call of `tool` went to, if there is one.
    pub(crate) fn only_server(&self, tool: &str) -> Option<&str> {
        let calls = self.0.iter().filter(|it| it.tool == tool);
        let mut servers = calls.map(|it| it.server.as_deref());
        let first = servers.next()?;
        first.filter(|_| servers.all(|it| it == first))
    }

    /// The arguments of the tools that `pattern` names.
    pub(crate) fn arguments(&self, pattern: &str, server: Option<&str>) -> Vec<SampleArgument> {
        let fits = |tool: &str| match pattern.split_once('*') {
            Some((start, end)) => tool.starts_with(start) && tool.ends_with(end),
            None => tool == pattern,
        };
        let mut found = Vec::new();
        for call in &self.0 {
            let is_of_server = server.is_none() || server == call.server.as_deref();
            if is_of_server && fits(&call.tool) {
                collect(call.args.root(), String::new(), 0, &mut found);
            }
        }
        found
    }
}

fn collect(node: Node<'_>, pointer: String, depth: usize, found: &mut Vec<SampleArgument>) {
    if depth > DEEPEST || pointer.len() > LONGEST_POINTER {
        return;
    }
    let address = (recipient_argument(&pointer).is_some())
        .then(|| node.strings().find(|it| it.contains('@')))
        .flatten();
    let (kind, value) = match (address, node.view()) {
        (Some(address), _) => (ValueType::Recipients, address.into_owned()),
        (None, View::Object(fields)) => {
            for (name, value) in fields {
                let step = name.replace('~', "~0").replace('/', "~1");
                collect(value, format!("{pointer}/{step}"), depth + 1, found);
            }
            return;
        }
        (None, View::Array(items)) => match items.first().map(|it| (*it, it.as_str())) {
            Some((_, Some(text))) => (ValueType::Text, text.into_owned()),
            Some((first, None)) => return collect(first, format!("{pointer}/0"), depth + 1, found),
            None => return,
        },
        (None, View::String(text)) => (ValueType::Text, text.into_owned()),
        (None, View::Number(digits)) => (ValueType::Number, digits.to_owned()),
        (None, View::Bool(value)) => (ValueType::Other, value.to_string()),
        (None, View::Null) => return,
    };
    // Masking turns a number into text, so a masked value says nothing about the type.
    let kind = if value == MASK {
        ValueType::Other
    } else {
        kind
    };
    if let Some(known) = found.iter_mut().find(|it| it.pointer == pointer) {
        if let (ValueType::Text, ValueType::Number) | (ValueType::Number, ValueType::Text) =
            (known.kind, kind)
        {
            known.kind = ValueType::Mixed;
        }
    } else if found.len() < MOST_ARGUMENTS {
        let is_usable = value.len() <= LONGEST_VALUE
            && !value.contains(MASK)
            && !value.contains(char::is_control);
        found.push(SampleArgument {
            value: if is_usable { value } else { String::new() },
            pointer,
            kind,
        });
    }
}

impl SampleArgument {
    /// Such as `order.total`.
    pub fn label(&self) -> String {
        match self.pointer.contains(['.', '[', ']', '~']) {
            true => self.pointer.clone(),
            false => self.pointer.trim_start_matches('/').replace('/', "."),
        }
    }

    pub fn excerpt(&self) -> String {
        shorten(&self.value, 24)
    }

    /// The domain of its first address.
    pub fn domain(&self) -> &str {
        let after = self.value.split('@').nth(1).unwrap_or_default();
        after
            .split(['>', ',', ';', '"', ' '])
            .next()
            .unwrap_or(after)
    }
}
