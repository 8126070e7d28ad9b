//! One request of a recording with its reply, from whichever program wrote the file.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use super::body::BodyReader;
use super::format::{self, Content, Pair};
use super::matching::{Parameters, is_wildcard};
use crate::base::json::{leaves, text_of};
use crate::base::secrets::{Extent, SecretSet};
use crate::upstream::message::{Request, Response, end_to_end, header, site};

/// A shorter mask may be a part of other data by coincidence.
const DISTINCT_MASK: usize = 8;

/// A JSON body, and the pointers of the values in it that were masked.
type Parsed = (Option<Arc<Value>>, Arc<[String]>);

pub struct Entry {
    pub request: Request,
    pub response: Response,
    /// The host and the path.
    pub place: String,
    masks: HashSet<String>,
    parameters: OnceLock<Parameters>,
    parsed: OnceLock<Parsed>,
}

/// What an entry of a file turns out to be.
pub enum Read {
    Usable(Box<Entry>),
    /// The file does not hold the reply's body.
    Unsaved(Box<Request>),
    /// A `data:` URL, a WebSocket, or a request that got no reply.
    Useless,
}

impl Entry {
    pub fn read(request: format::Request, response: format::Response, bodies: &mut BodyReader) -> Result<Read, String> {
        let Some(url) = Url::parse(&request.url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return Ok(Read::Useless);
        };
        let method = Method::from_bytes(request.method.to_uppercase().as_bytes());
        let mut sent = Request::bare(method.map_err(|_| "its `method` is not an HTTP method")?, url);
        let mut headers = headers(&response.headers);
        if let Some(media_type) = media_type(&response.content) {
            headers.entry(CONTENT_TYPE).or_insert(media_type);
        }
        let size = response.content.size;
        let body = bodies.read(response.content, header(&headers, "content-encoding"))?;
        let status = match u16::try_from(response.status).ok().and_then(|status| StatusCode::from_u16(status).ok()) {
            // The API could not be reached, and the server was told so.
            None if bodies.is_ours() => StatusCode::BAD_GATEWAY,
            // A browser saves the body that it had in its cache.
            Some(StatusCode::NOT_MODIFIED) if !body.bytes.is_empty() => StatusCode::OK,
            Some(status) if status != StatusCode::NOT_MODIFIED && !status.is_informational() => status,
            _ => return Ok(Read::Useless),
        };
        // Playwright gives -1 for a size that it does not know.
        let had_body = match size {
            Some(1..) => true,
            Some(..=-1) => header(&headers, "content-length") != "0" && headers.contains_key(CONTENT_TYPE),
            Some(0) | None => false,
        };
        let needs_body = sent.method != Method::HEAD && status != StatusCode::NO_CONTENT && !status.is_redirection();
        if body.bytes.is_empty() && had_body && needs_body {
            return Ok(Read::Unsaved(Box::new(sent)));
        }
        headers.remove(CONTENT_ENCODING);
        if body.is_recoded {
            declare_utf_8(&mut headers);
        }
        if let Some(content) = request.post_data {
            if let Some(media_type) = media_type(&content) {
                sent.headers.insert(CONTENT_TYPE, media_type);
            }
            sent.body = bodies.read(content, "")?.bytes;
        }
        Ok(Read::Usable(Box::new(Self {
            place: place(&sent.url),
            request: sent,
            response: Response { status, headers: end_to_end(headers), body: body.bytes },
            masks: response.masks.into_iter().collect(),
            parameters: OnceLock::new(),
            parsed: OnceLock::new(),
        })))
    }

    pub fn parameters(&self) -> &Parameters {
        self.parameters.get_or_init(|| Parameters::of(&self.request))
    }

    pub fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| {
            let Ok(body) = serde_json::from_slice::<Value>(&self.response.body) else { return Parsed::default() };
            let distinct: SecretSet = self.masks.iter().filter(|mask| mask.len() >= DISTINCT_MASK).collect();
            let mut masked = Vec::new();
            leaves(&body, &mut |at, leaf| {
                let text = text_of(leaf);
                if is_wildcard(&text) || self.masks.contains(&text) || !distinct.find(&text, Extent::Whole).is_empty() {
                    masked.push(at.to_owned());
                }
            });
            (Some(Arc::new(body)), masked.into())
        })
    }
}

pub fn place(url: &Url) -> String {
    site(url) + &percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy()
}

fn media_type(content: &Content) -> Option<HeaderValue> {
    content.mime_type.as_ref().filter(|name| name.contains('/'))?.parse().ok()
}

fn headers(pairs: &[Pair]) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for pair in pairs {
        // HTTP/2's `:status` is no valid name.
        let Ok(name) = pair.name.parse::<HeaderName>() else { continue };
        // Firefox joins repeated headers with line breaks.
        for value in pair.values().join("\n").split('\n') {
            if let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) {
                headers.append(&name, value);
            }
        }
    }
    headers
}

fn declare_utf_8(headers: &mut HeaderMap) {
    let declared = header(headers, "content-type").to_lowercase();
    if let Some((start, _)) = declared.split_once("charset=")
        && let Ok(value) = format!("{start}charset=utf-8").parse()
    {
        headers.insert(CONTENT_TYPE, value);
    }
}
