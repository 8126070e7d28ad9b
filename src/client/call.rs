//! `tools/call`, followed through interim results and tasks to its final reply.

use std::time::Duration;

use bytes::Bytes;
use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientRequest, CustomRequest};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

use super::Session;
use super::tap::malformed;
use super::wire::Deadline;
use crate::base::json::{self, Members};
use crate::model::{Body, Exchange, Failure, FailureKind, Reply};

const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const CANCELLATION: Duration = Duration::from_secs(1);
const DEFAULT_POLL: Duration = Duration::from_millis(200);

impl Session {
    /// With null for `arguments`, the request has no such member.
    pub async fn call<'a>(
        &mut self,
        tool: &str,
        arguments: &'a Value,
        needs_task: bool,
        limit: Duration,
    ) -> Exchange<'a> {
        let started = Instant::now();
        let reply = self.final_reply(tool, arguments.as_object(), needs_task, limit).await;
        let duration = started.elapsed();
        let leaked = match (&reply, self.own_secrets()) {
            (Ok(Reply { body: Body::Result(text) | Body::Error(text), .. }), Some(secrets)) => {
                secrets.revealed_by(text, arguments)
            }
            _ => Vec::new(),
        };
        Exchange {
            revision: self.revision(),
            wrong_id: self.tap().take_wrong_id(),
            envelope: self.wire.take_envelope(),
            leaked,
            ..Exchange::new(arguments, reply, duration)
        }
    }

    async fn final_reply(
        &mut self,
        tool: &str,
        arguments: Option<&Map<String, Value>>,
        needs_task: bool,
        limit: Duration,
    ) -> Result<Reply, Failure> {
        let deadline = Deadline::after(limit);
        let mut params = CallToolRequestParams::new(tool.to_owned());
        params.arguments = arguments.cloned();
        if self.version.has_initialize() {
            // A server that does not declare tasks must not be asked for one, whatever the tool says.
            return match needs_task && self.handshake.capabilities()["tasks"]["requests"]["tools"]["call"].is_object() {
                true => self.call_as_task(tool, arguments, deadline).await,
                false => Ok(self.request(call_request(params), deadline).await?.0),
            };
        }
        loop {
            let (reply, _) = self.request(call_request(params.clone()), deadline).await?;
            let Body::Result(text) = &reply.body else { return Ok(reply) };
            let result = json::members(text).unwrap_or_default();
            match result.get("resultType").map(|kind| kind.get()) {
                None | Some(r#""complete""#) => return Ok(reply.clone()),
                Some(r#""task""#) => {
                    let id = json::member(&result, "taskId").unwrap_or_default();
                    let outcome = self.poll_task(&id, text.clone(), deadline).await;
                    return self.leaving_no_task(&id, outcome).await;
                }
                Some(r#""input_required""#) => {
                    refuse_questions(&result)?;
                    params.request_state = json::member(&result, "requestState");
                    pause(SHORTEST_PAUSE, deadline).await?;
                }
                Some(_) => {
                    return Ok(Reply { body: malformed(text, "its `resultType` is unknown"), ..reply.clone() });
                }
            }
        }
    }

    /// The tasks of 2025-11-25, whose `tasks/result` waits for the end.
    async fn call_as_task(
        &mut self,
        tool: &str,
        arguments: Option<&Map<String, Value>>,
        deadline: Deadline,
    ) -> Result<Reply, Failure> {
        let mut params = json!({"name": tool, "task": {}});
        if let Some(arguments) = arguments {
            params["arguments"] = arguments.clone().into();
        }
        let created = self.custom("tools/call", params, deadline).await?;
        let task = match &created.body {
            Body::Result(text) => json::members(text).ok().and_then(|result| json::member::<Value>(&result, "task")),
            _ => None,
        };
        let Some(task) = task else { return Ok(created) };
        let outcome = self.custom("tasks/result", json!({"taskId": task["taskId"]}), deadline).await;
        self.leaving_no_task(&task["taskId"], outcome).await
    }

    /// A task outlives its requests, so one that is given up is cancelled by a request of its own.
    async fn leaving_no_task(&mut self, id: &Value, outcome: Result<Reply, Failure>) -> Result<Reply, Failure> {
        if outcome.is_err() {
            let _ = self.custom("tasks/cancel", json!({"taskId": id}), Deadline::after(CANCELLATION)).await;
        }
        outcome
    }

    /// The tasks extension of 2026-07-28.
    async fn poll_task(&mut self, id: &Value, mut state: Bytes, deadline: Deadline) -> Result<Reply, Failure> {
        let mut headers = reqwest::header::HeaderMap::new();
        loop {
            let task = json::members(&state).unwrap_or_default();
            let part = |key| {
                task.get(key).map(|raw| state.slice_ref(raw.get().as_bytes())).filter(|part| part.starts_with(b"{"))
            };
            match (json::member::<&str>(&task, "status"), part("result"), part("error")) {
                (Some("completed"), Some(result), _) => {
                    return Ok(Reply { body: Body::Result(result), headers, is_inside_task: true });
                }
                (Some("failed"), _, Some(error)) => {
                    return Ok(Reply { body: Body::Error(error), headers, is_inside_task: true });
                }
                (Some("cancelled"), ..) => {
                    return Err(Failure::new(FailureKind::Protocol, "the server cancelled the task"));
                }
                _ => refuse_questions(&task)?,
            }
            let interval = json::member(&task, "pollIntervalMs").map_or(DEFAULT_POLL, Duration::from_millis);
            pause(interval.max(SHORTEST_PAUSE), deadline).await?;
            let reply = self.custom("tasks/get", json!({"taskId": id}), deadline).await?;
            let Body::Result(next) = reply.body else { return Ok(reply) };
            (state, headers) = (next, reply.headers);
        }
    }

    async fn custom(&mut self, method: &str, params: Value, deadline: Deadline) -> Result<Reply, Failure> {
        Ok(self.request(ClientRequest::CustomRequest(CustomRequest::new(method, Some(params))), deadline).await?.0)
    }
}

fn call_request(params: CallToolRequestParams) -> ClientRequest {
    ClientRequest::CallToolRequest(CallToolRequest::new(params))
}

fn refuse_questions(result: &Members<'_>) -> Result<(), Failure> {
    match json::member::<std::collections::BTreeMap<String, &RawValue>>(result, "inputRequests") {
        Some(questions) if !questions.is_empty() => Err(Failure::new(
            FailureKind::Protocol,
            "the server asks for input, though the client declared no capability to give any",
        )),
        _ => Ok(()),
    }
}

async fn pause(length: Duration, deadline: Deadline) -> Result<(), Failure> {
    // Half of what is left, at most, so that a last look fits in.
    let left = deadline.at.saturating_duration_since(Instant::now());
    if left < SHORTEST_PAUSE {
        return Err(Failure::timeout(deadline.limit));
    }
    sleep(length.min(left / 2)).await;
    Ok(())
}
