//! The requests and replies of the JSON API, shared by the server and its clients.

/// Declares a struct of optional fields, each left out of the JSON when it is absent.
macro_rules! optional_fields {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* #[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)+
        }
    };
}

pub mod aap;
mod agents;
mod answer;
mod ask;
mod call;
mod callbacks;
mod channels;
mod connections;
mod decisions;
mod event;
mod explanation;
mod harness;
mod limits;
mod login;
mod passes;
mod people;
mod problem;
mod reply;
mod rules;
mod votes;

use utoipa::openapi::{RefOr, Schema};

pub use self::agents::*;
pub use self::answer::*;
pub use self::ask::*;
pub use self::call::*;
pub use self::callbacks::*;
pub use self::channels::*;
pub use self::connections::*;
pub use self::decisions::*;
pub use self::event::*;
pub use self::harness::*;
pub use self::limits::*;
pub(crate) use self::login::*;
pub(crate) use self::passes::*;
pub use self::people::*;
pub use self::problem::*;
pub use self::reply::*;
pub use self::rules::*;
pub use self::votes::*;

/// The schema of a request's fields, for a reply in which they stand beside its own.
fn beside_others(mut schema: RefOr<Schema>) -> RefOr<Schema> {
    if let RefOr::T(Schema::Object(object)) = &mut schema {
        object.additional_properties = None;
    }
    schema
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// Reads a `user`. A null one is what an application sends when it has lost the id, so it is not taken for absent.
fn null_as_blank<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let user: Option<String> = serde::Deserialize::deserialize(from)?;
    Ok(Some(user.unwrap_or_default()))
}
