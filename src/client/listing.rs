//! `tools/list`, every page of it.

use std::collections::HashSet;
use std::time::Duration;

use indexmap::IndexMap;
use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams, ServerResult};
use serde_json::value::RawValue;

use super::Session;
use super::wire::Deadline;
use crate::base::json;
use crate::base::json::start_of;
use crate::model::{Body, Failure, FailureKind, ListRemainder, Tool, Unreachable};

const MAX_PAGES: usize = 10_000;
const MAX_TOOLS: usize = 50_000;

#[derive(Default)]
pub struct Listing {
    pub tools: IndexMap<String, Tool>,
    pub unreachable: Vec<Unreachable>,
    pub remainder: ListRemainder,
    entries: usize,
}

impl Listing {
    /// `kept` has the names that rmcp has let through, where it looks at them.
    fn add(&mut self, entry: &RawValue, kept: Option<&HashSet<&str>>) {
        self.entries += 1;
        let text = entry.get().as_bytes();
        let remainder = &mut self.remainder;
        let unreachable = match Tool::from_listing(entry, remainder.revision) {
            None => {
                remainder.nameless.push(start_of(text, 200));
                Unreachable::Nameless(start_of(text, 200))
            }
            Some(tool) if kept.is_some_and(|kept| !kept.contains(tool.name.as_str())) => {
                Unreachable::Dropped(remainder.left_out.push_mut(tool).name.clone())
            }
            Some(tool) => {
                let Some(first) = self.tools.get(&tool.name) else {
                    return drop(self.tools.insert(tool.name.clone(), tool));
                };
                remainder.repeated.push(tool.name.clone());
                if first.declaration == tool.declaration {
                    return;
                }
                Unreachable::Shadowed(remainder.left_out.push_mut(tool).name.clone())
            }
        };
        let is_typed = json::members(text)
            .is_ok_and(|members| members.get("outputSchema").is_some_and(|schema| schema.get() != "null"));
        self.unreachable.extend(is_typed.then_some(unreachable));
    }
}

impl Session {
    pub async fn list_tools(&mut self, limit: Duration) -> Result<Listing, Failure> {
        self.listen().await;
        let deadline = Deadline::after(limit);
        let mut listed = self.list_pages(deadline).await;
        if listed.is_err() && self.tap().is_in_doubt() {
            listed = self.list_pages(deadline).await;
        }
        listed.map_err(|failure| failure.during("listing the tools"))
    }

    /// Whether the server still answers at all. Not a ping, which 2026-07-28 lacks.
    pub async fn is_responsive(&mut self, limit: Duration) -> bool {
        self.request(page_request(None), Deadline::after(limit)).await.is_ok()
    }

    async fn list_pages(&mut self, deadline: Deadline) -> Result<Listing, Failure> {
        if !self.version.has_initialize() && !self.is_stdio() {
            self.tap().list_inputs();
        }
        let (mut listing, mut cursors, mut cursor, mut bytes) = (Listing::default(), HashSet::<String>::new(), None, 0);
        listing.remainder.revision = self.revision();
        loop {
            // Some servers write an empty cursor for none, and take it for the first page again.
            let may_be_first_again = cursor.as_deref() == Some("");
            let (reply, stand_in) = self.request(page_request(cursor), deadline).await?;
            let unusable =
                |message: &str, text: &[u8]| Failure::new(FailureKind::Protocol, message).detail(&start_of(text, 400));
            let text = match &reply.body {
                Body::Result(text) => text,
                Body::Error(error) => return Err(unusable("the server answered with an error", error)),
                Body::Broken(broken) => {
                    let failure =
                        unusable(&format!("the reply cannot be read: {}", broken.reason), broken.around_fault());
                    return Err(Failure { unreadable: Some(Box::new(broken.clone())), ..failure });
                }
            };
            let page = json::members(text).unwrap_or_default();
            // Go writes null for a list with nothing in it.
            let entries: Option<Vec<&RawValue>> =
                json::member(&page, "tools").ok_or_else(|| unusable("the reply has no list of `tools`", text))?;

            let kept: Option<HashSet<&str>> = match &stand_in {
                Some(ServerResult::ListToolsResult(kept)) => {
                    Some(kept.tools.iter().map(|tool| tool.name.as_ref()).collect())
                }
                _ => None,
            };
            let repeats = listing.remainder.repeated.len();
            entries.into_iter().flatten().for_each(|entry| listing.add(entry, kept.as_ref()));
            if may_be_first_again {
                listing.remainder.repeated.truncate(repeats);
            }
            listing.remainder.pages.push(json::outline(&page, &["tools"]));
            bytes += text.len();
            let next = page.get("nextCursor").map_or("null", |next| next.get());
            cursor = serde_json::from_str(next)
                .map_err(|_| unusable("its `nextCursor` is not a string", next.as_bytes()))?;
            let endless = |why: String| Err(Failure::new(FailureKind::Limit, format!("the list does not end: {why}")));
            match &cursor {
                _ if listing.entries > MAX_TOOLS => return endless(format!("it has more than {MAX_TOOLS} tools")),
                None => return Ok(listing),
                Some(_) if bytes > self.max_reply_bytes => {
                    return Err(Failure::too_large("the list", self.max_reply_bytes));
                }
                Some(_) if cursors.len() >= MAX_PAGES => return endless(format!("it has more than {MAX_PAGES} pages")),
                Some(next) if cursors.insert(next.clone()) => {}
                Some(next) if next.is_empty() => return Ok(listing),
                Some(_) => return endless("a cursor came twice".into()),
            }
        }
    }
}

fn page_request(cursor: Option<String>) -> ClientRequest {
    ClientRequest::ListToolsRequest(ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor)))
}
