//! How much a request may hold.

use std::time::Duration;

use crate::domain::base::input::Invalid;
use crate::domain::base::json::Json;

/// Each is a setting of `askfirst serve`, and a refusal names it.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub body_bytes: usize,
    pub json_depth: usize,
    pub command_bytes: usize,
    pub open_asks: u32,
    /// One agent's calls that are waiting for the database, or being decided.
    pub queued_calls: usize,
    /// Failed sign-ins in a minute.
    pub sign_in_attempts: u32,
    /// The large bodies that are being read or decided, together.
    pub buffered_bytes: usize,
    /// How much of that one agent may have.
    pub agent_buffered_bytes: usize,
    /// The large calls, schemas and rules that are read at once, and how many may be one agent's.
    pub parsing_turns: usize,
    pub agent_parsing_turns: usize,
    pub agent_calls_per_second: u64,
    pub agent_stored_bytes_per_minute: u64,
    /// The memory for vendors' large replies together. One agent may have a quarter of it.
    pub vendor_buffered_bytes: usize,
    /// How long a client may take over its headers, or read nothing. A body may take twice this.
    pub client_timeout: Duration,
}

impl Limits {
    pub(crate) fn open_asks_of_a_user(&self) -> u32 {
        self.open_asks.div_ceil(10)
    }

    pub(crate) const DEFAULT: Self = Self {
        body_bytes: 4 << 20,
        json_depth: 64,
        command_bytes: 256 << 10,
        open_asks: 1000,
        queued_calls: 2000,
        sign_in_attempts: 10,
        buffered_bytes: 64 << 20,
        agent_buffered_bytes: 16 << 20,
        parsing_turns: 3,
        agent_parsing_turns: 1,
        agent_calls_per_second: 10_000,
        agent_stored_bytes_per_minute: 128 << 20,
        vendor_buffered_bytes: 128 << 20,
        client_timeout: Duration::from_secs(30),
    };

    /// `json`, if it is within the limit on nesting.
    pub fn json(&self, field: &str, json: Json) -> Result<Json, Invalid> {
        json.check_depth(self.json_depth)
            .map_err(|fault| Invalid::new(field, fault))?;
        Ok(json)
    }

    /// Checks the limits of JSON that must be an object.
    pub(crate) fn object(&self, field: &str, json: Json) -> Result<Json, Invalid> {
        match json.is_object() {
            true => self.json(field, json),
            false => Err(Invalid::new(field, "must be a JSON object")),
        }
    }

    pub(crate) fn check_command(&self, command: &str) -> Result<(), Invalid> {
        let limit = self.command_bytes;
        if command.len() > limit {
            let problem =
                format!("is longer than {limit} bytes (the limit is --max-command-bytes)");
            Err(Invalid::new("command", problem))
        } else if command.trim().is_empty() {
            Err(Invalid::new("command", "must not be empty"))
        } else if command.contains('\0') {
            Err(Invalid::new(
                "command",
                "must not hold a NUL character, which no shell can be given",
            ))
        } else {
            Ok(())
        }
    }
}
