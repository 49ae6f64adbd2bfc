//! Connections to vendors, and the tools that use them.

use super::locked::Locked;
use super::{Error, Result, Service};
use crate::domain::agent::Agent;
use crate::domain::ask::Ask;
use crate::domain::call::{Call, Kind};
use crate::domain::person::Person;
use crate::wire::CredentialInput;

impl Service {
    /// Checks what a call says about connections, and adds what askfirst knows of them.
    pub(super) async fn prepare(&self, _agent: &Agent, call: Call) -> Result<Call> {
        match call.kind() {
            Kind::Connect | Kind::Acquire | Kind::Credential => Err(Error::NotFound("connection")),
            _ => Ok(call),
        }
    }
}

impl Locked {
    /// Does what a yes to `ask` means for a connection, in the answer's transaction.
    pub(super) async fn on_approve(
        &mut self,
        _person: &Person,
        _ask: &Ask,
        credential: Option<CredentialInput>,
    ) -> Result<()> {
        match credential {
            Some(_) => Err(Error::invalid(
                "credential",
                "applies only to connecting a vendor",
            )),
            None => Ok(()),
        }
    }
}
