//! `tools/list`, every page of it.

use std::collections::HashSet;
use std::time::Duration;

use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams, ServerResult};
use serde_json::value::RawValue;

use super::session::Deadline;
use super::tap::start_of;
use super::{Body, Failure, FailureKind, Session};
use crate::json;
use crate::tool::Tool;

const MAX_PAGES: usize = 10_000;
const MAX_TOOLS: usize = 50_000;

impl Session {
    pub async fn list_tools(&mut self, limit: Duration) -> Result<Vec<Tool>, Failure> {
        self.list_pages(Deadline::after(limit)).await.map_err(|failure| failure.during("listing the tools"))
    }

    /// Whether the server still answers at all. Not a ping, which 2026-07-28 lacks.
    pub async fn is_responsive(&mut self, limit: Duration) -> bool {
        self.request(page_request(None), Deadline::after(limit)).await.is_ok()
    }

    async fn list_pages(&mut self, deadline: Deadline) -> Result<Vec<Tool>, Failure> {
        let object_root = self.version.has_initialize();
        if !object_root && !self.is_stdio() {
            self.tap().list_inputs();
        }
        let (mut tools, mut cursors, mut cursor, mut bytes) = (Vec::new(), HashSet::new(), None, 0);
        loop {
            let (reply, stand_in) = self.request(page_request(cursor), deadline).await?;
            let unusable =
                |message: &str, text: &[u8]| Failure::new(FailureKind::Protocol, message).detail(&start_of(text, 400));
            let text = match &reply.body {
                Body::Result(text) => text,
                Body::Error(error) => return Err(unusable("the server answered with an error", error)),
                Body::Broken(broken) => {
                    return Err(unusable(
                        &format!("the reply cannot be read: {}", broken.reason),
                        broken.around_fault(),
                    ));
                }
            };
            let page = json::members(text).unwrap_or_default();
            // Go writes null for a list with nothing in it.
            let entries: Option<Vec<&RawValue>> =
                json::member(&page, "tools").ok_or_else(|| unusable("the reply has no list of `tools`", text))?;
            let listed = entries.into_iter().flatten().filter_map(|entry| Tool::from_listing(entry, object_root));
            // Over HTTP, a client must drop a tool with an invalid `x-mcp-header`, and rmcp has.
            let kept: Option<HashSet<&str>> = match &stand_in {
                Some(ServerResult::ListToolsResult(kept)) => {
                    Some(kept.tools.iter().map(|tool| tool.name.as_ref()).collect())
                }
                _ => None,
            };
            tools.extend(listed.filter(|tool| kept.as_ref().is_none_or(|kept| kept.contains(tool.name.as_str()))));
            bytes += text.len();
            cursor = json::member::<String>(&page, "nextCursor");
            let endless = |why: String| Err(Failure::new(FailureKind::Limit, format!("the list does not end: {why}")));
            match &cursor {
                _ if tools.len() > MAX_TOOLS => return endless(format!("it has more than {MAX_TOOLS} tools")),
                None => return Ok(tools),
                Some(_) if bytes > self.max_reply_bytes => {
                    return Err(Failure::too_large("the list", self.max_reply_bytes));
                }
                Some(_) if cursors.len() >= MAX_PAGES => return endless(format!("it has more than {MAX_PAGES} pages")),
                Some(next) if cursors.insert(next.clone()) => {}
                // Some servers write an empty cursor for none, and take it for the first page again.
                Some(next) if next.is_empty() => return Ok(tools),
                Some(_) => return endless("a cursor came twice".into()),
            }
        }
    }
}

fn page_request(cursor: Option<String>) -> ClientRequest {
    ClientRequest::ListToolsRequest(ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor)))
}
