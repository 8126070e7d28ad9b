//! Answers requests from the OpenAPI files that a server has.

use hyper::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::reply::{BaseReply, asks_for_later_page};
use super::{OpenApiFile, Operation, media};
use crate::model::{AnsweredBy, HttpExchange};
use crate::schema::Schema;
use crate::upstream::message::{Request, Response};
use crate::upstream::source::{Answer, Source};

/// A reply that never changes can keep a client walking pages or a tree for ever. When one call has asked for an
/// operation this often, its lists are empty. At twice that, there is no answer.
const MAX_FULL_REPLIES: usize = 50;

#[derive(Default)]
pub struct OpenApiFiles(pub Vec<OpenApiFile>);

/// The files, for a call that has made the `earlier` requests so far.
pub struct OpenApiSource<'a> {
    pub files: &'a OpenApiFiles,
    pub operation: Option<Operation<'a>>,
    pub earlier: &'a [HttpExchange],
}

/// Whether a request is to get an empty list. `asked` is how often the call under way has made its like.
pub fn ends_list(url: &Url, asked: usize) -> bool {
    asked >= MAX_FULL_REPLIES || asks_for_later_page(url)
}

impl Source for OpenApiSource<'_> {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        let Some(operation) = self.operation else {
            return self.files.grant_token(request).or_else(|| self.after_redirect(request));
        };
        let asked = self.earlier.iter().filter(|exchange| exchange.request == operation.request()).count();
        operation.answer(request, asked)
    }
}

impl OpenApiSource<'_> {
    /// A redirect often leads to a download, which no operation describes.
    fn after_redirect(&self, request: &Request) -> Option<Answer> {
        let target = |exchange: &HttpExchange| {
            let headers = &self.files.of(exchange)?.replies(None).later_page.headers;
            exchange.url.join(headers.get(LOCATION)?.to_str().ok()?).ok()
        };
        let mut redirects = self.earlier.iter().filter(|exchange| (300..400).contains(&exchange.status));
        redirects.any(|exchange| target(exchange).as_ref() == Some(&request.url)).then(|| {
            let reply = BaseReply::of_json(&json!({}));
            BaseReply { json: Some(json!({}).into()), placeholders: [String::new()].into(), ..reply }.answer(request)
        })
    }
}

impl OpenApiFiles {
    pub fn name(&self, url: &Url) -> bool {
        self.0.iter().any(|file| file.names(url))
    }

    /// Whether one of them is, or may be, that of the API at this host.
    pub fn cover(&self, url: &Url) -> bool {
        self.name(url) || self.0.iter().any(|file| file.servers.name_no_host())
    }

    /// Those that name the host come first.
    fn in_order(&self, url: &Url) -> impl Iterator<Item = &OpenApiFile> {
        let (named, others): (Vec<_>, Vec<_>) = self.0.iter().partition(|file| file.names(url));
        named.into_iter().chain(others)
    }

    pub fn operation(&self, request: &Request) -> Option<Operation<'_>> {
        self.in_order(&request.url).find_map(|file| file.operation(request))
    }

    fn of(&self, exchange: &HttpExchange) -> Option<Operation<'_>> {
        self.in_order(&exchange.url).find_map(|file| file.named(&exchange.request))
    }

    /// The schema of the reply that a request got, if that is JSON.
    pub fn schema(&self, exchange: &HttpExchange) -> Option<&Schema> {
        self.of(exchange)?.schema(exchange.body.as_deref())
    }

    /// Whether `request` is the very name of an operation.
    pub fn list(&self, request: &str) -> bool {
        self.0.iter().any(|file| file.named(request).is_some())
    }

    /// A client that signs in by OAuth gets no further without this.
    fn grant_token(&self, request: &Request) -> Option<Answer> {
        let mut paths = self.0.iter().flat_map(|file| &file.token_paths);
        (request.method == Method::POST && paths.any(|path| request.url.path().ends_with(path))).then(|| {
            let token = json!({"access_token": "mcpvouch-stand-in", "token_type": "Bearer", "expires_in": 3600});
            BaseReply::of_json(&token).answer(request)
        })
    }
}

impl Operation<'_> {
    /// `asked` is how often the call under way has asked for it before.
    fn answer(&self, request: &Request, asked: usize) -> Option<Answer> {
        let replies = self.replies(Some(request));
        if let Some(obstacle) = &replies.obstacle {
            let (status, message) =
                (StatusCode::BAD_REQUEST, format!("no upstream file answers {}: {obstacle}", self.request()));
            let exchange = request.exchange(AnsweredBy::Nothing { nearest: None }, status);
            let exchange = HttpExchange { obstacle: Some(obstacle.clone()), ..exchange };
            return Some(Answer { response: Response::error(status, &message), exchange });
        }
        let reply = if asked < MAX_FULL_REPLIES { replies.to(&request.url) } else { &replies.later_page };
        (asked < 2 * MAX_FULL_REPLIES).then(|| reply.answer(request))
    }
}

impl BaseReply {
    fn of_json(body: &Value) -> Self {
        let headers = [(CONTENT_TYPE, HeaderValue::from_static(media::JSON))].into_iter().collect();
        Self { status: 200, headers, text: body.to_string(), ..Self::default() }
    }

    fn answer(&self, request: &Request) -> Answer {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::OK);
        let exchange = request.exchange(AnsweredBy::Description, status);
        Answer {
            response: Response { status, headers: self.headers.clone(), body: self.text.clone().into() },
            exchange: HttpExchange { body: self.json.clone(), placeholders: self.placeholders.clone(), ..exchange },
        }
    }
}
