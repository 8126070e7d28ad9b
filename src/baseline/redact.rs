//! Keeps secrets out of a baseline.

use std::sync::Arc;

use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::call::{Call, Reply, ReplySource, Request};
use crate::base::json::rewrite_texts;
use crate::base::secrets::traffic::{Learned, Redactor, Secret, stars};
use crate::base::secrets::{self, Masks, urls};

/// Masks the replies that the calls have just got, in a form that the server can still read. Someone else's HAR file
/// may hold real tokens. An argument that was borrowed from such a reply gets the same mask.
pub fn replies(calls: &mut [&mut Call], others: &mut [Request]) {
    let mut learned = Learned::default();
    let requests = calls.iter().flat_map(|call| &call.requests).chain(&*others);
    for reply in requests.filter_map(|request| request.reply.as_ref()) {
        if reply.source == ReplySource::Recording {
            learned.add_headers(&header_map(reply));
            learned.add_text(&String::from_utf8_lossy(&reply.body));
        }
    }
    let (redactor, mut masks) = (learned.redactor(), Masks::default());
    for request in calls.iter_mut().flat_map(|call| &mut call.requests).chain(others) {
        if let Some(reply) = &mut request.reply {
            *reply = Arc::new(masked(reply, &redactor, &mut masks));
        }
    }
    for call in calls {
        let mut stand_in = |secret: &Secret| match masks.made_for(&secret.text) {
            _ if secret.is_given => stars(secret),
            mask => mask.unwrap_or(&secret.text).to_owned(),
        };
        rewrite(&mut call.arguments, &redactor, &mut stand_in);
    }
}

pub fn header_map(reply: &Reply) -> HeaderMap {
    let parse =
        |(name, value): &(String, String)| Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?));
    reply.headers.iter().filter_map(parse).collect()
}

fn masked(reply: &Reply, redactor: &Redactor, masks: &mut Masks) -> Reply {
    let mut stand_in = |secret: &Secret| {
        // An OpenAPI file's examples are public.
        let is_secret = secret.is_given || reply.source == ReplySource::Recording;
        if is_secret { masks.of(&secret.text) } else { secret.text.clone() }
    };
    let mut masked = reply.clone();
    for (name, value) in &mut masked.headers {
        *value = redactor.header(name, value, &mut stand_in);
    }
    if let Ok(text) = std::str::from_utf8(&reply.body) {
        masked.body = redactor.text(text, &mut stand_in).into();
    }
    masked
}

/// Masks the user's secrets in a call, and the credentials that the server has of its own.
pub fn call(call: &mut Call) {
    // An argument may be taken from an earlier result, which is not masked while the calls are made.
    rewrite_texts(&mut call.arguments, &secrets::mask_name);
    let inputs = call.inputs();
    let mut learned = Learned::default();
    learned.add_text(&call.result.to_string());
    for request in &call.requests {
        learned.add_text(&request.to_value().to_string());
    }
    let redactor = learned.redactor();
    let mut stand_in = |secret: &Secret| {
        if !secret.is_given && inputs.contains(&secret.text) { secret.text.clone() } else { stars(secret) }
    };
    rewrite(&mut call.result, &redactor, &mut stand_in);
    for request in &mut call.requests {
        let mut value = request.to_value();
        rewrite(&mut value, &redactor, &mut stand_in);
        request.set_value(value);
        for token in urls::token_segments(&request.path.clone()) {
            if !inputs.contains(token) {
                request.path = request.path.replace(token, secrets::MASK);
            }
        }
    }
}

fn rewrite(value: &mut Value, redactor: &Redactor, stand_in: &mut dyn FnMut(&Secret) -> String) {
    *value =
        serde_json::from_str(&redactor.text(&value.to_string(), stand_in)).unwrap_or_else(|_| secrets::MASK.into());
}
