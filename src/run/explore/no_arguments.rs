//! Repeats a call that succeeded with `{}`, with no `arguments` member at all.

use std::time::Duration;

use serde_json::{Value, json};

use super::caller::ToolCaller;
use crate::model::{FailureKind, Status};
use crate::rules::{Call, absent_arguments};
use crate::run::executor::Phase;

pub async fn try_once(caller: &mut ToolCaller<'_, '_>) {
    let (context, state) = (caller.context, &*caller.state);
    // Such runs save their calls or what these gave, and no suite can repeat this one.
    let is_saving = context.settings.is_observing || (context.upstream().is_some() && context.files().is_none());
    if is_saving || state.record.status != Status::Passed || state.calls >= context.settings.calls_per_tool {
        return;
    }
    let Some(usual) = state.with_empty_arguments else { return };
    let limit = caller.patience(usual);
    let Some(Err(_)) = outcome(caller, &Value::Null, limit).await else { return };
    // It may fail by now whatever it is sent, or only now and then.
    if let Some(Ok(())) = outcome(caller, &json!({}), limit).await
        && let Some(Err(error)) = outcome(caller, &Value::Null, limit).await
    {
        caller.report(absent_arguments::finding(error));
    }
}

/// `None` if the call has shown nothing.
async fn outcome(caller: &mut ToolCaller<'_, '_>, arguments: &Value, limit: Duration) -> Option<Result<(), String>> {
    let mut outcome = None;
    let read = |call: &Call<'_>| {
        let error = || call.error_excerpt().or_else(|| call.error_in_prose()).unwrap_or_default();
        outcome = Some(if call.gave_result() { Ok(()) } else { Err(error()) });
    };
    let record = caller.try_aside(Phase::NoArguments, arguments, &[], limit, read).await?;
    if let Some(
        FailureKind::Crash | FailureKind::Timeout | FailureKind::Closed | FailureKind::HttpStatus(400 | 422 | 500),
    ) = record.judged.failure
    {
        let finding = record.judged.batch.findings.first()?;
        let said = [Some(finding.message.to_string()), finding.evidence.detail.shown()];
        return Some(Err(said.into_iter().flatten().collect::<Vec<_>>().join("\n")));
    }
    outcome
}
