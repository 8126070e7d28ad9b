//! What a server said of itself when the connection began.

use serde_json::Value;

use super::exchange::Envelope;
use super::revision::Revision;

#[derive(Clone)]
pub struct Handshake {
    pub revision: Revision,
    /// That of `initialize`, or from 2026-07-28 on of `server/discover`.
    pub result: Value,
    pub envelope: Envelope,
}

impl Handshake {
    pub fn capabilities(&self) -> &Value {
        &self.result["capabilities"]
    }
}
