//! A recorded request and its reply as text, with their secrets still in them.

use hyper::StatusCode;
use hyper::header::HeaderMap;

use super::coding::decompressed;
use super::recorded_request::{RecordedRequest, locked};
use crate::upstream::message::header;

pub struct Captured<'a> {
    pub recorded: &'a RecordedRequest,
    pub sent: Body,
    pub status: Option<StatusCode>,
    /// The reply's.
    pub headers: HeaderMap,
    pub received: Body,
}

/// One that is not UTF-8 has a character for each byte, so that it can be masked too.
#[derive(Default)]
pub struct Body {
    pub text: String,
    pub is_binary: bool,
    /// Why it is left out. What cannot be unpacked cannot be masked.
    pub fault: Option<String>,
}

impl<'a> Captured<'a> {
    pub fn of(recorded: &'a RecordedRequest) -> Self {
        let reply = locked(&recorded.reply);
        Self {
            recorded,
            sent: Body::of(&recorded.request.body, &recorded.request.headers),
            status: reply.status,
            headers: reply.headers.clone(),
            received: Body::of(&reply.body, &reply.headers),
        }
    }

    /// The path and the query.
    pub fn target(&self) -> &'a str {
        &self.recorded.request.url[url::Position::BeforePath..url::Position::AfterQuery]
    }

    /// Those of its call, as JSON.
    pub fn arguments(&self) -> String {
        self.recorded.note.as_ref().map(|note| note.call.arguments.to_string()).unwrap_or_default()
    }
}

impl Body {
    /// Some APIs compress unasked.
    fn of(bytes: &[u8], headers: &HeaderMap) -> Self {
        match decompressed(bytes, header(headers, "content-encoding")).map(String::from_utf8) {
            Ok(Ok(text)) => Self { text, ..Self::default() },
            Ok(Err(error)) => {
                Self { text: error.as_bytes().iter().copied().map(char::from).collect(), is_binary: true, fault: None }
            }
            Err(fault) => Self { fault: Some(fault), ..Self::default() },
        }
    }
}
