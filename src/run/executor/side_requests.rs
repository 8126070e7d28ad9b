//! Tells a timer's request from the call's own, where the hosts that the call has asked do not show it.

use tracing::info;

use super::call::Repeat;
use super::connection::Connection;
use crate::model::{AnsweredBy, Body, Exchange, HttpExchange, Reply};

/// Takes the unanswered requests to a host out of the exchange, if the call does not ask that host again.
pub async fn leave_out(exchange: &mut Exchange<'_>, repeat: Repeat<'_>, connection: &mut Connection<'_>) {
    let Ok(Reply { body: Body::Result(reply) | Body::Error(reply), .. }) = &exchange.reply else { return };
    let (missed, answered): (Vec<&HttpExchange>, Vec<&HttpExchange>) = exchange.http.iter().partition(|request| {
        matches!(request.answered_by, AnsweredBy::Nothing { .. } | AnsweredBy::Recording { is_same_request: false })
    });
    let may_be_aside = |request: &&HttpExchange| {
        if request.is_told_of_in(reply) || answered.iter().any(|other| other.url.host() == request.url.host()) {
            return false;
        }
        if answered.is_empty() {
            return !repeat.files.name(&request.url);
        }
        // The timer may have fired while this call was recorded, too.
        exchange.recorded.hosts.iter().any(|host| Some(host.as_str()) == request.url.host_str())
    };
    let call = repeat.call;
    if missed.is_empty() || !missed.iter().all(may_be_aside) || !repeat.is_allowed(&exchange.http) {
        return;
    }
    info!("calling {} again, to see whether it is this call that makes an unanswered request", call.tool);
    let Some(again) = connection.repeat(repeat, call.changes, call.limit).await else { return };
    let is_asked_again = |request: &HttpExchange| again.http.iter().any(|other| other.url.host() == request.url.host());
    // Otherwise a cache has spared it requests, and the repeat shows nothing.
    if answered.into_iter().all(is_asked_again) {
        exchange.http.retain(is_asked_again);
    }
}
