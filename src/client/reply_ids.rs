//! Tells which request a reply answers when its id does not say, and keeps what was wrong with it.

use std::collections::HashSet;

use serde_json::Value;

use crate::base::json::{self, Members, start_of};
use crate::model::{Stray, StrayKind};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Clone, Copy)]
pub struct Open {
    pub id: i64,
    pub method: Method,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Initialize,
    Discover,
    List,
    Other,
}

/// What is to be done with a reply that lacks the open request's id.
#[derive(PartialEq, Eq)]
pub enum Reading {
    Answer,
    /// It refuses our own `server/discover`.
    Probe,
    /// It may answer the open `tools/list` or the notification before it. Asking again will tell.
    Doubt,
    Ignore,
}

#[derive(Default)]
pub struct ReplyIds {
    /// The last request that was answered.
    previous: Option<Open>,
    /// Requests whose reply may come at any time.
    excused: HashSet<i64>,
    /// Some request was given up, so a reply with no readable id may be a late one.
    pub has_abandoned: bool,
    /// No request has been answered since our own `server/discover` went out.
    pub is_probing: bool,
    /// How many notifications have had no reply, as none should.
    notifications: usize,
    /// No request has been answered since the last notification.
    has_just_notified: bool,
    is_in_doubt: bool,
    has_mistaken_an_id: bool,
    /// The fault of the reply to the open call.
    pub wrong_id: Option<Stray>,
    /// The first of each kind that belongs to no call.
    pub strays: Vec<Stray>,
}

/// The number that an id spells, whichever way: `3`, `3.0` or `"3"`.
pub fn number(message: &Members<'_>) -> Option<i64> {
    let number: f64 = message.get("id")?.get().trim_matches('"').parse().ok()?;
    (number.fract() == 0.0).then_some(number as i64)
}

pub fn is_reply(message: &Members<'_>) -> bool {
    message.contains_key("result") || message.contains_key("error")
}

impl ReplyIds {
    pub fn notified(&mut self) {
        (self.notifications, self.has_just_notified) = (self.notifications + 1, true);
    }

    pub fn excuse(&mut self, id: i64) {
        self.excused.insert(id);
    }

    pub fn abandon(&mut self, open: Open) {
        self.excuse(open.id);
        self.has_abandoned = true;
    }

    pub fn answered(&mut self, open: Open) {
        self.previous = Some(open);
        (self.is_probing, self.has_just_notified, self.is_in_doubt) = (false, false, false);
    }

    pub fn is_in_doubt(&self) -> bool {
        self.is_in_doubt
    }

    /// Looks at a reply that is known to answer `open`, by its id's number or by the way it came.
    pub fn check_id(&mut self, message: &Members<'_>, open: Open) {
        let kind = match message.get("id").map_or("null", |id| id.get()) {
            // A server that could not read a request cannot know its id, and an old one may not read this one.
            "null" if matches!(error_code(message), Some(PARSE_ERROR | INVALID_REQUEST)) => return,
            "null" if open.method == Method::Discover && message.contains_key("error") => return,
            "null" => StrayKind::NoId,
            _ if number(message) != Some(open.id) => StrayKind::OtherId,
            id if id.starts_with('"') => StrayKind::RetypedId,
            _ => return,
        };
        self.has_mistaken_an_id = true;
        match open.method {
            Method::Other => self.wrong_id = Some(stray(kind, message)),
            _ => self.note(kind, message),
        }
    }

    /// Reads a reply from a stream that all requests share. `may_repeat`: the stream can be replayed.
    pub fn read(&mut self, message: &Members<'_>, open: Option<Open>, may_repeat: bool) -> Reading {
        let is_anonymous = message.get("id").is_none_or(|id| id.get() == "null");
        let is_error = message.contains_key("error");
        let fitting = open.filter(|open| is_error || has_result_of(open.method, message));
        let id = number(message);
        if id.is_some_and(|id| self.excused.contains(&id)) {
            return Reading::Ignore;
        }
        if is_anonymous && is_error && std::mem::take(&mut self.is_probing) {
            return Reading::Probe;
        }
        if let Some(previous) = self.previous.filter(|previous| id.is_some_and(|id| (0..=previous.id).contains(&id))) {
            // A second reply must never be judged as the next call's.
            let is_new = |open: Open| self.has_mistaken_an_id || (!is_error && open.method != previous.method);
            if may_repeat || !fitting.is_some_and(is_new) {
                // Some servers answer a notification under the id 0.
                let is_to_notification =
                    self.has_just_notified && (is_error || !has_result_of(previous.method, message));
                if !may_repeat {
                    self.note(
                        if is_to_notification { StrayKind::ToNotification } else { StrayKind::SecondReply },
                        message,
                    );
                }
                return Reading::Ignore;
            }
        } else if is_anonymous && self.notifications > 0 && self.may_answer_notification(message, fitting) {
            self.notifications -= 1;
            self.note(StrayKind::ToNotification, message);
            self.is_in_doubt = fitting.is_some_and(|open| open.method == Method::List)
                && self.has_just_notified
                && !self.has_abandoned;
            return if self.is_in_doubt { Reading::Doubt } else { Reading::Ignore };
        }
        let is_unreadable_request = is_anonymous && error_code(message) == Some(PARSE_ERROR);
        match fitting.filter(|_| !self.has_abandoned || is_unreadable_request) {
            Some(open) => {
                if self.is_in_doubt && is_error {
                    self.strays.retain(|stray| stray.kind != StrayKind::ToNotification);
                }
                self.check_id(message, open);
                Reading::Answer
            }
            None => {
                self.note(if is_anonymous { StrayKind::NoId } else { StrayKind::OtherId }, message);
                Reading::Ignore
            }
        }
    }

    fn may_answer_notification(&self, message: &Members<'_>, fitting: Option<Open>) -> bool {
        // A server that works on several messages at once may take its time over a notification.
        let is_refusal = message.contains_key("error") && self.has_just_notified;
        fitting.is_none() || is_refusal || error_code(message) == Some(METHOD_NOT_FOUND)
    }

    pub fn note(&mut self, kind: StrayKind, message: &Members<'_>) {
        if self.strays.iter().all(|known| known.kind != kind) {
            self.strays.push(stray(kind, message));
        }
    }
}

fn stray(kind: StrayKind, message: &Members<'_>) -> Stray {
    Stray { kind, error: message.get("error").map(|error| start_of(error.get().as_bytes(), 300)) }
}

fn error_code(message: &Members<'_>) -> Option<i64> {
    json::member::<Value>(message, "error")?["code"].as_i64()
}

fn has_result_of(method: Method, message: &Members<'_>) -> bool {
    let result = json::member::<Members<'_>>(message, "result").unwrap_or_default();
    let marks = [
        ("content", Method::Other),
        ("protocolVersion", Method::Initialize),
        ("supportedVersions", Method::Discover),
        ("tools", Method::List),
    ];
    let marked = marks.into_iter().find(|(key, _)| result.contains_key(*key));
    !result.is_empty() && marked.map_or(Method::Other, |(_, method)| method) == method
}
