//! What an offline server got in the place of something that it needs.

use super::http_exchange::{AnsweredBy, HttpExchange, service};
use crate::base::json;

/// What follows one may be mcpvouch's doing, and not the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hindrance {
    /// This request got a reply that was made with no file.
    NoFile(String),
    /// The connection to this `HOST:PORT` was refused.
    Refused(String),
}

impl Hindrance {
    pub fn of(exchange: &HttpExchange) -> Option<Self> {
        match exchange.answered_by {
            AnsweredBy::NoFile => Some(Self::NoFile(json::cut(&exchange.shown(), 400))),
            AnsweredBy::Refused => Some(Self::Refused(service(&exchange.url))),
            _ => None,
        }
    }

    pub fn target(&self) -> &str {
        let (Self::NoFile(target) | Self::Refused(target)) = self;
        target
    }
}
