//! One request that is being recorded, and the call that it belongs to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::StatusCode;
use hyper::header::HeaderMap;

use super::format::{Call, MAX_BYTES};
use crate::model::{AnsweredBy, HttpExchange, HttpMessage, Returned};
use crate::upstream::message::Request;

pub struct CallNote {
    /// Tests come first, and no lane can overtake another.
    pub(super) order: (bool, usize, usize),
    pub(super) call: Call,
    pub(super) outcome: Mutex<CallOutcome>,
}

/// What came of a call that is being recorded.
#[derive(Clone, Copy, Default)]
pub struct CallOutcome {
    pub has_reply: bool,
    pub is_success: bool,
    /// It is a success with no error among its findings.
    pub is_clean: bool,
    pub returned: Option<Returned>,
}

/// A request, and as much of its reply as has come.
pub struct RecordedRequest {
    pub(super) server: Option<String>,
    pub(super) note: Option<Arc<CallNote>>,
    pub(super) request: Request,
    pub(super) reply: Mutex<Reply>,
    pub(super) bytes: Arc<AtomicUsize>,
}

#[derive(Default)]
pub struct Reply {
    pub(super) status: Option<StatusCode>,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
    pub(super) failure: Option<String>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl CallNote {
    pub fn set_outcome(&self, outcome: CallOutcome) {
        *locked(&self.outcome) = outcome;
    }
}

impl RecordedRequest {
    /// For the record of its call. Its bodies use up `room`.
    pub fn exchange(&self, room: &mut usize) -> HttpExchange {
        let reply = locked(&self.reply);
        HttpExchange {
            sent: HttpMessage::new(&self.request.headers, &self.request.body, room),
            received: HttpMessage::new(&reply.headers, &reply.body.clone().into(), room),
            ..self.request.exchange(AnsweredBy::Api, reply.status.unwrap_or(StatusCode::BAD_GATEWAY))
        }
    }

    pub fn fail(&self, cause: &str) {
        locked(&self.reply).failure = Some(cause.to_owned());
    }

    pub fn begin_reply(&self, status: StatusCode, headers: &HeaderMap) {
        *locked(&self.reply) = Reply { status: Some(status), headers: headers.clone(), ..Reply::default() };
    }

    pub fn extend_reply(&self, chunk: &[u8]) {
        if self.bytes.fetch_add(chunk.len(), Relaxed) <= MAX_BYTES {
            locked(&self.reply).body.extend(chunk);
        }
    }
}
