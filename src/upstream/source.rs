//! What answers a request in the place of an API.

use super::message::{Request, Response};
use crate::model::HttpExchange;

/// What the server gets, and what the call's record says of it.
pub struct Answer {
    pub response: Response,
    pub exchange: HttpExchange,
}

/// A recording, an OpenAPI description, or a change to what those give, for the call under way.
pub trait Source {
    /// `None` if it has nothing for this request.
    fn answer(&mut self, request: &Request) -> Option<Answer>;
}

/// The first that has an answer gives it.
impl Source for [&mut dyn Source] {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        self.iter_mut().find_map(|source| source.answer(request))
    }
}
