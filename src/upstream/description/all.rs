//! Answers requests from the descriptions that a server has.

use hyper::header::CONTENT_TYPE;
use hyper::{Method, StatusCode};
use serde_json::json;
use url::Url;

use super::{BaseReply, Description, Operation};
use crate::model::{AnsweredBy, HttpExchange};
use crate::upstream::message::{Request, Response};
use crate::upstream::source::{Answer, Source};

/// A reply that never changes can keep a client walking pages or a tree for ever. When one call has asked for an
/// operation this often, its lists are empty. At twice that, there is no answer.
const MAX_FULL_REPLIES: usize = 50;

#[derive(Default)]
pub struct Descriptions(pub Vec<Description>);

/// The descriptions, for a call that has made the `earlier` requests so far.
pub struct Described<'a> {
    pub descriptions: &'a Descriptions,
    pub operation: Option<Operation<'a>>,
    pub earlier: &'a [HttpExchange],
}

impl Source for Described<'_> {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        let Some(operation) = self.operation else { return self.descriptions.grant_token(request) };
        let asked = self.earlier.iter().filter(|exchange| exchange.request == operation.request()).count();
        operation.answer(request, asked)
    }
}

impl Descriptions {
    pub fn name(&self, url: &Url) -> bool {
        self.0.iter().any(|description| description.servers.name(url))
    }

    /// Whether one of them is, or may be, that of the API at this host.
    pub fn cover(&self, url: &Url) -> bool {
        self.name(url) || self.0.iter().any(|description| description.servers.name_no_host())
    }

    /// Those that name the host are asked first.
    pub fn operation(&self, method: &str, url: &Url) -> Option<Operation<'_>> {
        let (named, others): (Vec<_>, Vec<_>) = self.0.iter().partition(|description| description.servers.name(url));
        named.into_iter().chain(others).find_map(|description| description.operation(method, url.path()))
    }

    /// Whether `request` is the very name of an operation.
    pub fn list(&self, request: &str) -> bool {
        self.0.iter().flat_map(|description| &description.routes).any(|route| route.request == request)
    }

    /// A client that signs in by OAuth gets no further without this.
    fn grant_token(&self, request: &Request) -> Option<Answer> {
        let mut paths = self.0.iter().flat_map(|description| &description.token_paths);
        (request.method == Method::POST && paths.any(|path| request.url.path().ends_with(path))).then(|| {
            let token = json!({"access_token": "mcpvouch-stand-in", "token_type": "Bearer", "expires_in": 3600});
            let (content_type, text) = (Some("application/json".to_owned()), token.to_string());
            BaseReply { status: 200, content_type, json: None, text, placeholders: [].into() }.answer(request)
        })
    }
}

impl Operation<'_> {
    /// `asked` is how often the call under way has asked for it before.
    fn answer(&self, request: &Request, asked: usize) -> Option<Answer> {
        let reply = if asked < MAX_FULL_REPLIES { self.replies().to(&request.url) } else { &self.replies().later_page };
        (asked < 2 * MAX_FULL_REPLIES).then(|| reply.answer(request))
    }
}

impl BaseReply {
    fn answer(&self, request: &Request) -> Answer {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::OK);
        let headers = self.content_type.iter().filter_map(|name| Some((CONTENT_TYPE, name.parse().ok()?))).collect();
        let exchange = request.exchange(AnsweredBy::Description, status);
        Answer {
            response: Response { status, headers, body: self.text.clone().into() },
            exchange: HttpExchange { body: self.json.clone(), placeholders: self.placeholders.clone(), ..exchange },
        }
    }
}
