//! The requests and replies of the JSON API, shared by the server and its clients.

pub mod aap;
mod agents;
mod answer;
mod ask;
mod call;
mod channels;
mod connections;
mod event;
mod limits;
mod people;
mod problem;
mod reply;

pub use self::agents::*;
pub use self::answer::*;
pub use self::ask::*;
pub use self::call::*;
pub use self::channels::*;
pub use self::connections::*;
pub use self::event::*;
pub use self::limits::*;
pub use self::people::*;
pub use self::problem::*;
pub use self::reply::*;

fn is_false(flag: &bool) -> bool {
    !flag
}
