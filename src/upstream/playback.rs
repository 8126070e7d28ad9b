//! Answers requests with the replies that a baseline has kept.

use std::collections::BTreeSet;
use std::sync::Arc;

use hyper::StatusCode;

use super::message::{Request, Response, without_credentials};
use super::source::{Answer, Source};
use crate::baseline::{self, Calls, Machine, Reply, ReplySource, capture, marks, redact};
use crate::model::{AnsweredBy, HttpExchange};

pub struct Playback {
    /// Those outside calls, and those of calls that got the API's usual reply.
    usual: Vec<baseline::Request>,
    /// Those of the call under way, each with whether it has come. `None` leaves a new call to the files.
    own: Option<Vec<(baseline::Request, bool)>>,
    machine: Machine,
    /// Their requests fail, to show whether any result depends on them.
    failing_hosts: BTreeSet<String>,
}

impl Playback {
    pub fn new(kept: &Calls, machine: Machine, failing_hosts: BTreeSet<String>) -> Self {
        let of_calls = kept.calls.iter().filter(|call| call.api.is_none()).flat_map(|call| &call.requests);
        let usual = kept.other_requests.iter().chain(of_calls).cloned().collect();
        Self { usual, own: Some(Vec::new()), machine, failing_hosts }
    }

    /// What the call under way asked when it was kept.
    pub fn expect(&mut self, requests: Option<&[baseline::Request]>) {
        self.own = requests.map(|requests| requests.iter().map(|request| (request.clone(), false)).collect());
    }

    fn reply(&mut self, live: &baseline::Request) -> Option<Arc<Reply>> {
        let own = self.own.as_mut()?;
        let on_path = (0..own.len()).filter(|index| own[*index].0.has_target_of(live));
        // Equal requests get their replies in turn, and then the last one again.
        let rank = |index: &usize| {
            let (kept, has_come) = &own[*index];
            (baseline::distance(kept, live), if *has_come { usize::MAX - index } else { *index })
        };
        if let Some(index) = on_path.min_by_key(rank) {
            own[index].1 = true;
            return own[index].0.reply.clone();
        }
        let on_path = self.usual.iter().filter(|kept| kept.has_target_of(live));
        // While a baseline is made, it is not yet known which ids are random.
        let with_other_ids = own.iter().filter(|(_, has_come)| !has_come).map(|(kept, _)| kept).filter(|kept| {
            (&kept.method, &kept.host) == (&live.method, &live.host)
                && marks::without_ids(&kept.path) == marks::without_ids(&live.path)
        });
        with_other_ids.chain(on_path).min_by_key(|kept| baseline::distance(kept, live))?.reply.clone()
    }
}

impl Source for Playback {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        let url = without_credentials(&request.url);
        let mut live = capture::of_request(request.method.as_str(), &url, &request.headers, &request.body);
        self.machine.generalise_request(&mut live);
        if self.failing_hosts.contains(&live.host) {
            let response = Response::error(StatusCode::FORBIDDEN, "this host is made to fail");
            return Some(Answer { exchange: request.exchange(AnsweredBy::NoFile, response.status), response });
        }
        let reply = self.reply(&live)?;
        let status = StatusCode::from_u16(reply.status).ok()?;
        let answered_by = match reply.source {
            ReplySource::Recording => AnsweredBy::Recording { is_same_request: true },
            ReplySource::OpenApi => AnsweredBy::Description,
            ReplySource::MadeUp => AnsweredBy::NoFile,
        };
        let body = serde_json::from_slice(&reply.body).ok().map(Arc::new);
        Some(Answer {
            response: Response { status, headers: redact::header_map(&reply), body: reply.body.clone() },
            exchange: HttpExchange { body, ..request.exchange(answered_by, status) },
        })
    }
}
