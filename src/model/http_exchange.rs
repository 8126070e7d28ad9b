//! A request that a server made of an HTTP API, and the reply that it got.

use std::fmt;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use regex::bytes::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::mending::Mending;
use super::reply_edit::ReplyEdit;
use crate::base::json::byte_regex;
use crate::base::secrets::traffic::{Learned, Redactor, stars};
use crate::base::secrets::urls::mask_path;

#[derive(Clone, Debug)]
pub struct HttpExchange {
    /// The method and the path, with a description's template where there is one: `GET /repos/{owner}`.
    pub request: String,
    pub method: String,
    pub url: url::Url,
    pub answered_by: AnsweredBy,
    /// How it differs from the recorded request whose reply it got, for a reader.
    pub differences: Vec<String>,
    /// Its API has a description, which has no such operation.
    pub is_undescribed: bool,
    /// Why the OpenAPI file that has its operation cannot answer it.
    pub obstacle: Option<String>,
    pub status: u16,
    /// The JSON body that a file gave, before any change.
    pub body: Option<Arc<Value>>,
    /// The pointers of the values in it that were made up.
    pub placeholders: Arc<[String]>,
    /// The changes that were applied to the reply.
    pub changes: Vec<ReplyEdit>,
    /// `None` unless the reply may be mended. `body` is as it is after that.
    pub mending: Option<Arc<Mending>>,
    pub sent: HttpMessage,
    pub received: HttpMessage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AnsweredBy {
    /// `is_same_request` unless it differed in more than secrets and volatile values.
    Recording {
        is_same_request: bool,
    },
    Description,
    /// The user has given no file, so the reply says nothing about the API.
    NoFile,
    /// The sandbox closed a connection that carried no HTTP. The method is `CONNECT`.
    Refused,
    /// The real one: the run records, or the request passed through.
    Api,
    /// `nearest` is the most alike request of the recording.
    Nothing {
        nearest: Option<String>,
    },
}

/// Headers and a body as they were on the wire. They are shown only with their secrets masked.
#[derive(Clone, Debug, Default)]
pub struct HttpMessage {
    headers: HeaderMap,
    /// Empty if it was too large to keep.
    body: Bytes,
    length: usize,
}

impl fmt::Display for AnsweredBy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Recording { is_same_request: true } => "the recording",
            Self::Recording { is_same_request: false } => "the recording of another request",
            Self::Description => "the OpenAPI file",
            Self::Api => "the API",
            Self::NoFile => "mcpvouch, with no file",
            Self::Refused => "the sandbox",
            Self::Nothing { .. } => "no file",
        })
    }
}

/// Whether a request with this method may change something.
pub fn is_write(method: &str) -> bool {
    !matches!(method, "GET" | "HEAD" | "OPTIONS" | "TRACE" | "QUERY" | "CONNECT")
}

/// Whether a request looks like usage statistics, an error report or a check for updates.
pub fn is_telemetry(host: &str, path: &str) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(concat!(
            r"(?i-u)telemetry|posthog|mixpanel|amplitude|segment\.(io|com)|ingest\.[\w.]*sentry|google-analytics|^(stats|metrics|analytics)\.",
            r"|/(track|capture|collect|beacon|usage|audit|releases/latest)/?$"
        ))
    });
    FORM.is_match(format!("{host}{path}").as_bytes())
}

/// `HOST:PORT`, as `--connect` takes it.
pub fn service(url: &url::Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

impl HttpExchange {
    /// The method and the URL, without what may be a token in its path.
    pub fn shown(&self) -> String {
        format!("{} {}", self.method, mask_path(self.url.as_str()))
    }

    /// Whether a recording gave a value in the place of a secret, which `text` has too.
    pub fn has_mask_quoted_in(&self, text: &str) -> bool {
        let Some(body) = &self.body else { return false };
        let mut masks = self.placeholders.iter().filter_map(|at| body.pointer(at)?.as_str());
        matches!(self.answered_by, AnsweredBy::Recording { .. }) && masks.any(|mask| text.contains(mask))
    }

    /// Whether a file answered it, and with a success.
    pub fn may_vary(&self) -> bool {
        matches!(self.answered_by, AnsweredBy::Description | AnsweredBy::Recording { .. })
            && (200..300).contains(&self.status)
    }

    /// Whether the server has refused the reply as it was at first.
    pub fn is_mended(&self) -> bool {
        self.mending.as_ref().is_some_and(|mending| !mending.changes.is_empty())
    }

    /// Whether a tool's reply tells of the refusal that this request got.
    pub fn is_told_of_in(&self, reply: &[u8]) -> bool {
        static REFUSAL: LazyLock<Regex> =
            LazyLock::new(|| byte_regex(r"(?i-u)\b400\b|bad request|no upstream file|certificate"));
        REFUSAL.is_match(reply) || self.url.host_str().is_some_and(|host| holds(reply, host))
    }

    /// The exchanges in an order that does not depend on which of two requests came first.
    pub fn by_request(all: &[Self]) -> Vec<Self> {
        let mut sorted = all.to_vec();
        sorted.sort_by(|left, right| left.request.cmp(&right.request));
        sorted
    }

    /// The exchanges of one call as text, with no secret in it. A token may be echoed before it is named.
    pub fn transcript(all: &[Self]) -> String {
        let mut learned = Learned::default();
        for exchange in all {
            learned.add_text(exchange.url.as_str());
            for message in [&exchange.sent, &exchange.received] {
                learned.add_headers(&message.headers);
                learned.add_text(&String::from_utf8_lossy(&message.body));
            }
        }
        // Real tokens come back in later calls.
        if all.iter().any(|exchange| exchange.answered_by == AnsweredBy::Api) {
            learned.keep_out_of_reports();
        }
        let redactor = learned.redactor();
        let mut text = String::new();
        for exchange in all {
            text +=
                &format!("> {} {}\n", exchange.method, mask_path(&redactor.text(exchange.url.as_str(), &mut stars)));
            text += &exchange.sent.shown('>', &redactor);
            text += &format!("< {}\n", exchange.status);
            text += &exchange.received.shown('<', &redactor);
        }
        text
    }
}

impl HttpMessage {
    /// The body is kept if it fits in `room`, which it then uses up. A part of one could not be masked for certain.
    pub fn new(headers: &HeaderMap, body: &Bytes, room: &mut usize) -> Self {
        let kept = if body.len() <= *room { body.clone() } else { Bytes::new() };
        *room -= kept.len();
        Self { headers: headers.clone(), body: kept, length: body.len() }
    }

    /// For a baseline, which masks what it writes.
    pub fn unmasked(&self) -> (&HeaderMap, &Bytes) {
        (&self.headers, &self.body)
    }

    pub fn is_whole(&self) -> bool {
        self.body.len() == self.length
    }

    pub fn body_holds(&self, text: &str) -> bool {
        holds(&self.body, text)
    }

    fn shown(&self, sign: char, redactor: &Redactor) -> String {
        let mut text = String::new();
        for (name, value) in &self.headers {
            let value = String::from_utf8_lossy(value.as_bytes());
            let value = redactor.header(name.as_str(), &value, &mut stars);
            text += &format!("{sign} {name}: {value}\n");
        }
        if !self.body.is_empty() {
            text += &format!("{sign} {}\n", redactor.text(&String::from_utf8_lossy(&self.body), &mut stars));
        } else if self.length > 0 {
            text += &format!("{sign} ({} bytes, not kept)\n", self.length);
        }
        text
    }
}

fn holds(bytes: &[u8], text: &str) -> bool {
    text.is_empty() || bytes.windows(text.len()).any(|window| window == text.as_bytes())
}
