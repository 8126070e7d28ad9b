//! The mended replies of one server over a whole run.
//!
//! Each tool has its own. Only one lane calls a tool at a time, so the number of lanes changes no reply.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::draft::Drafts;
use crate::model::{AnsweredBy, HttpExchange, Mending, Tool};
use crate::upstream::message::{Request, site};
use crate::upstream::openapi::{self, Operation};
use crate::upstream::source::{Answer, Source};

/// What all the mending for one tool may cost, in calls.
const BUDGET: usize = 400;

/// A generated call. A suite's test gets every reply as its file has it.
#[derive(Clone)]
pub struct Caller {
    pub tool: Arc<Tool>,
    pub arguments: Value,
    /// What is mended are the replies that a baseline has kept, and for this one call only.
    pub mends_kept: bool,
}

#[derive(Default)]
pub struct Learned(Mutex<HashMap<(String, bool), OfTool>>);

#[derive(Default)]
struct OfTool {
    /// What a call with new arguments starts from.
    latest: Drafts,
    /// A call that is made again gets the replies that it had, whatever others have needed since.
    by_arguments: HashMap<Value, Drafts>,
    hopeless: HashSet<String>,
    spent: usize,
}

impl Learned {
    fn with<T>(&self, caller: &Caller, work: impl FnOnce(&mut OfTool) -> T) -> T {
        let mut tools: MutexGuard<'_, _> = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        work(tools.entry((caller.tool.name.clone(), caller.mends_kept)).or_default())
    }

    pub fn drafts(&self, caller: &Caller) -> Drafts {
        self.with(caller, |known| {
            known.by_arguments.entry(caller.arguments.clone()).or_insert_with(|| known.latest.clone()).clone()
        })
    }

    /// For this call alone.
    pub fn try_out(&self, caller: &Caller, drafts: &Drafts) {
        self.with(caller, |known| known.by_arguments.insert(caller.arguments.clone(), drafts.clone()));
    }

    /// For this call, and for those of its tool that are yet to come.
    pub fn keep(&self, caller: &Caller, drafts: &Drafts) {
        if caller.mends_kept {
            return self.try_out(caller, &Drafts::default());
        }
        self.try_out(caller, drafts);
        self.with(caller, |known| known.latest = drafts.clone());
    }

    /// Says whether the tool's budget covers it.
    pub fn spend(&self, caller: &Caller, cost: usize) -> bool {
        self.with(caller, |known| {
            known.spent += cost;
            known.spent <= BUDGET
        })
    }

    pub fn give_up(&self, caller: &Caller, stage: String) {
        self.with(caller, |known| known.hopeless.insert(stage));
    }

    pub fn has_given_up(&self, caller: &Caller, stage: &str) -> bool {
        self.with(caller, |known| known.hopeless.contains(stage))
    }
}

/// Answers as `inner` does, with what has been learned for the caller.
pub struct Mended<'a, S: ?Sized> {
    pub inner: &'a mut S,
    pub learned: &'a Learned,
    pub caller: Option<&'a Caller>,
    pub operation: Option<Operation<'a>>,
    pub earlier: &'a [HttpExchange],
}

impl<S: Source + ?Sized> Source for Mended<'_, S> {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        let mut answer = self.inner.answer(request)?;
        let Answer { response, exchange } = &mut answer;
        let (Some(caller), Some(mut body)) = (self.caller, exchange.body.clone()) else { return Some(answer) };
        let mut mending = match (&exchange.answered_by, self.operation) {
            _ if exchange.status >= 300 => return Some(answer),
            (AnsweredBy::NoFile, _) => Mending { key: key(request, &caller.arguments), ..Mending::default() },
            (AnsweredBy::Description, Some(operation)) if !caller.mends_kept => Mending {
                key: operation.request().to_owned(),
                is_from_file: true,
                is_example: operation.gives_example(request),
                ..Mending::default()
            },
            _ => return Some(answer),
        };
        let draft = self.learned.drafts(caller).0.get(&mending.key).cloned();
        if let Some(draft) = &draft {
            (body, mending) = (draft.body.clone(), draft.mending.clone());
            exchange.placeholders = draft.placeholders.as_slice().into();
        }
        let is_own = draft.is_some() || !(mending.is_from_file || caller.mends_kept);
        let is_same = |other: &&HttpExchange| other.mending.as_ref().is_some_and(|other| other.key == mending.key);
        if openapi::ends_list(&request.url, self.earlier.iter().filter(is_same).count()) {
            // What a server says of an empty page is no guide to a full one, so it is not mended.
            if is_own {
                body = Arc::new(openapi::without_items(&body, None));
                exchange.placeholders = [String::new()].into();
            }
        } else {
            exchange.mending = Some(Arc::new(mending));
        }
        if is_own {
            response.body = body.to_string().into();
            exchange.body = Some(body);
        }
        Some(answer)
    }
}

/// The method, the host and the path, with `{}` for each segment that is an argument or an id.
fn key(request: &Request, arguments: &Value) -> String {
    let (mut given, mut open) = (HashSet::new(), vec![arguments]);
    while let Some(value) = open.pop() {
        match value {
            Value::Object(members) => open.extend(members.values()),
            Value::Array(items) => open.extend(items),
            Value::String(text) => _ = given.insert(text.clone()),
            other => _ = given.insert(other.to_string()),
        }
    }
    let mut key = format!("{} {}", request.method, site(&request.url));
    for segment in request.url.path().split('/').skip(1) {
        let text = percent_decode_str(segment).decode_utf8_lossy();
        let is_id = text.starts_with(|sign: char| sign.is_ascii_digit()) || text.matches(char::is_numeric).count() > 3;
        key = key + "/" + if is_id || given.contains(&*text) { "{}" } else { segment };
    }
    key
}
