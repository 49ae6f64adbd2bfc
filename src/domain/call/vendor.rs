//! What a call has to do with a vendor.

use super::{Action, Call, ToolCall};
use crate::domain::base::json::Json;
use crate::domain::connections::connection::Auth;
use crate::domain::connections::toolbox::VendorRequest;

impl Call {
    /// How the vendor takes its credential, if a yes to this call must bring one.
    pub(crate) fn auth_to_enter(&self) -> Option<Auth> {
        match &self.action {
            Action::Connect(proposal) => Auth::read(&proposal.auth).ok(),
            Action::Credential { .. } => Some(self.connection.as_ref()?.auth.clone()),
            _ => None,
        }
    }

    /// Whether a yes to this call is given by signing in at the vendor.
    pub(crate) fn needs_sign_in(&self) -> bool {
        matches!(self.auth_to_enter(), Some(Auth::Oauth2 { .. }))
    }

    /// The hints that make `tool` the same call. askfirst words those of a toolbox tool itself, so
    /// only their badge counts, and an ask outlives a release that words them otherwise.
    pub(super) fn hints_that_count(&self, tool: &ToolCall) -> Option<Json> {
        match self.vendor_request() {
            Some(_) => Some(tool.badge().annotations()),
            None => tool.annotations.clone(),
        }
    }

    /// What a yes makes askfirst send, if this is a run of a toolbox tool.
    pub(crate) fn vendor_request(&self) -> Option<&VendorRequest> {
        self.connection.as_ref()?.request.as_ref()
    }
}
