//! The fields that a schema describes, as far as a card can offer them.

use std::borrow::Cow;

use crate::domain::base::json::{Json, Node, View};

/// The most fields that a card offers, and so the most that a form may have.
pub(crate) const MAX_FIELDS: usize = 50;
/// The most choices of a question, or of one field.
pub(crate) const MAX_CHOICES: usize = 1000;

/// One of a schema's `properties`.
#[derive(Debug, Clone)]
pub(crate) struct Field<'a> {
    pub name: Cow<'a, str>,
    pub title: Option<Cow<'a, str>>,
    pub description: Option<Cow<'a, str>>,
    pub is_required: bool,
    /// Its `minimum` is below zero.
    pub may_be_negative: bool,
    pub default: Option<Node<'a>>,
    pub shape: Shape<'a>,
    /// Whether its items are texts, if it describes any.
    pub lists_text: Option<bool>,
}

#[derive(Debug, Clone)]
pub(crate) enum Shape<'a> {
    /// With its `format`.
    Text(Option<Cow<'a, str>>),
    Number,
    Flag,
    OneOf(Vec<Alternative<'a>>),
    AnyOf(Vec<Alternative<'a>>),
    /// Anything else, which only JSON can spell.
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Alternative<'a> {
    pub value: Node<'a>,
    pub title: Option<Cow<'a, str>>,
}

/// The `properties` of `schema`, in the order written.
pub(crate) fn properties(schema: &Json) -> Vec<(Cow<'_, str>, Node<'_>)> {
    let properties = schema.root().get("properties");
    properties.map(Node::fields).unwrap_or_default()
}

/// The first [`MAX_FIELDS`] of them, as fields.
pub(crate) fn fields_of(schema: &Json) -> Vec<Field<'_>> {
    let root = schema.root();
    let required = Vec::from_iter(list(root, "required").into_iter().filter_map(Node::as_str));
    let mut fields = Vec::new();
    for (name, own) in properties(schema).into_iter().take(MAX_FIELDS) {
        let inner = resolved(root, without_null(own));
        let either = |keyword| own.get(keyword).or_else(|| inner.get(keyword));
        let words = |keyword| either(keyword)?.as_str().filter(|it| !it.trim().is_empty());
        fields.push(Field {
            is_required: required.contains(&name),
            may_be_negative: either("minimum").is_some_and(|it| it.text().starts_with('-')),
            title: words("title"),
            description: words("description"),
            default: either("default"),
            shape: shape(root, inner),
            lists_text: (inner.get("items"))
                .map(|it| type_of(resolved(root, it)).as_deref() == Some("string")),
            name,
        });
    }
    fields
}

fn list<'a>(schema: Node<'a>, keyword: &str) -> Vec<Node<'a>> {
    match schema.get(keyword).map(Node::view) {
        Some(View::Array(items)) => items,
        _ => Vec::new(),
    }
}

fn type_of(schema: Node<'_>) -> Option<Cow<'_, str>> {
    let mut types = list(schema, "type");
    types.retain(|it| it.text() != r#""null""#);
    match types[..] {
        [only] => only.as_str(),
        _ => schema.get("type")?.as_str(),
    }
}

/// Schema generators write an optional field as a choice between its schema and null.
fn without_null(schema: Node<'_>) -> Node<'_> {
    match list(schema, "anyOf")[..] {
        [inner, null] if type_of(null).as_deref() == Some("null") => inner,
        _ => schema,
    }
}

/// They also put each enumeration under `$defs`.
fn resolved<'a>(root: Node<'a>, schema: Node<'a>) -> Node<'a> {
    let target = || root.pointer(schema.get("$ref")?.as_str()?.strip_prefix('#')?);
    target().unwrap_or(schema)
}

fn shape<'a>(root: Node<'a>, schema: Node<'a>) -> Shape<'a> {
    if let Some(alternatives) = alternatives(schema) {
        return Shape::OneOf(alternatives);
    }
    match type_of(schema).as_deref() {
        // It lists too many values, or some that are nested.
        _ if ["enum", "oneOf"].iter().any(|it| schema.get(it).is_some()) => Shape::Other,
        Some("string") => Shape::Text(schema.get("format").and_then(Node::as_str)),
        Some("number" | "integer") => Shape::Number,
        Some("boolean") => Shape::Flag,
        Some("array") => (schema.get("items"))
            .and_then(|items| alternatives(resolved(root, items)))
            .map_or(Shape::Other, Shape::AnyOf),
        _ => Shape::Other,
    }
}

/// The values that `schema` lists, by `enum` or as titled constants.
fn alternatives(schema: Node<'_>) -> Option<Vec<Alternative<'_>>> {
    let titles = list(schema, "enumNames");
    let mut found = Vec::new();
    for (at, value) in list(schema, "enum").into_iter().enumerate() {
        let title = titles.get(at).and_then(|it| it.as_str());
        found.push(Alternative { value, title });
    }
    if found.is_empty() {
        for branch in [list(schema, "oneOf"), list(schema, "anyOf")].concat() {
            found.push(Alternative {
                value: branch.get("const")?,
                title: branch.get("title").and_then(Node::as_str),
            });
        }
    }
    let is_flat = |it: &Alternative<'_>| !it.value.text().starts_with(['{', '[']);
    ((1..=MAX_CHOICES).contains(&found.len()) && found.iter().all(is_flat)).then_some(found)
}
