//! One request of a recording with its reply, from whichever program wrote the file.

use std::sync::{Arc, OnceLock};

use base64::Engine as _;
use bytes::Bytes;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use super::format::{self, Content};
use super::matching::{Parameters, leaves};
use crate::base::secrets::traffic::is_masked;
use crate::upstream::message::{Request, Response, end_to_end, header, site};

/// A JSON body, and the pointers of the values in it that were masked.
type Parsed = (Option<Arc<Value>>, Arc<[String]>);

pub struct Entry {
    pub request: Request,
    pub response: Response,
    /// The host and the path.
    pub place: String,
    parameters: OnceLock<Parameters>,
    parsed: OnceLock<Parsed>,
}

impl Entry {
    /// `None` for what a replay cannot use: a `data:` URL, a WebSocket, a reply that was not saved.
    pub fn of(request: format::Request, response: format::Response, is_ours: bool) -> Result<Option<Self>, String> {
        let Some(url) = Url::parse(&request.url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return Ok(None);
        };
        let method = Method::from_bytes(request.method.to_uppercase().as_bytes());
        let method = method.map_err(|_| "its `method` is not an HTTP method")?;
        let has_text = response.content.text.as_ref().is_some_and(|text| !text.is_empty());
        let is_lost = !has_text && method != Method::HEAD && response.content.size > Some(0);
        let status = match u16::try_from(response.status).ok().and_then(|status| StatusCode::from_u16(status).ok()) {
            // The API could not be reached, and the server was told so.
            None if is_ours => StatusCode::BAD_GATEWAY,
            // A browser saves the body that it had in its cache.
            Some(StatusCode::NOT_MODIFIED) if has_text => StatusCode::OK,
            Some(status) if status != StatusCode::NOT_MODIFIED && !status.is_informational() && !is_lost => status,
            _ => return Ok(None),
        };
        let headers = headers(&response, is_ours);
        let mut sent = Request::bare(method, url);
        if let Some(content) = request.post_data {
            sent.headers.extend(media_type(&content).map(|media_type| (CONTENT_TYPE, media_type)));
            sent.body = body(content)?;
        }
        Ok(Some(Self {
            place: place(&sent.url),
            request: sent,
            response: Response { status, headers, body: body(response.content)? },
            parameters: OnceLock::new(),
            parsed: OnceLock::new(),
        }))
    }

    pub fn parameters(&self) -> &Parameters {
        self.parameters.get_or_init(|| Parameters::of(&self.request))
    }

    pub fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| {
            let body: Option<Value> = serde_json::from_slice(&self.response.body).ok();
            let mut masked = Vec::new();
            if let Some(body) = &body {
                leaves(body, &mut String::new(), &mut |at, leaf| {
                    masked.extend(leaf.as_str().is_some_and(is_masked).then(|| at.to_owned()));
                });
            }
            (body.map(Arc::new), masked.into())
        })
    }
}

pub fn place(url: &Url) -> String {
    site(url) + &percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy()
}

fn media_type(content: &Content) -> Option<HeaderValue> {
    content.mime_type.as_ref().filter(|name| name.contains('/'))?.parse().ok()
}

fn headers(response: &format::Response, is_ours: bool) -> HeaderMap {
    // HTTP/2's `:status` is no valid name. Firefox joins repeated headers with line breaks.
    let pairs = response.headers.iter().flat_map(|pair| {
        let values = pair.value.as_deref().unwrap_or_default().split('\n');
        values.filter_map(|value| Some((pair.name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?)))
    });
    let mut headers = end_to_end(pairs.collect());
    // A HAR file holds the body decompressed, and a text as UTF-8.
    headers.remove(CONTENT_ENCODING);
    if let Some(media_type) = media_type(&response.content) {
        headers.entry(CONTENT_TYPE).or_insert(media_type);
    }
    let declared = header(&headers, "content-type").to_lowercase();
    if let Some((start, _)) =
        declared.split_once("charset=").filter(|_| !is_ours && response.content.encoding.is_none())
    {
        headers.extend(format!("{start}charset=utf-8").parse().map(|value| (CONTENT_TYPE, value)));
    }
    headers
}

fn body(content: Content) -> Result<Bytes, String> {
    match (content.text.filter(|text| !text.is_empty()), content.encoding.as_deref()) {
        (Some(text), Some("base64")) => {
            let text: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
            let bytes = base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT.decode(text);
            bytes.map(Bytes::from).map_err(|error| format!("a body is not base64: {error}"))
        }
        (Some(text), _) => Ok(text.into()),
        (None, _) => {
            let pairs = content.params.into_iter().flatten().map(|pair| (pair.name, pair.value.unwrap_or_default()));
            Ok(url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish().into())
        }
    }
}
