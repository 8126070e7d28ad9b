//! The HTTP+SSE transport of 2024-11-05, for which rmcp has no client.

use futures::StreamExt as _;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use tokio::task::JoinSet;

use super::{EVENT_STREAM, Http, JSON, is_event_stream};
use crate::client::pipe::Pipe;
use crate::client::tap::Tap;
use crate::model::{Failure, FailureKind};

/// Opens the event stream. `None` if the URL does not speak this transport.
pub async fn open(http: &Http, tap: &Tap, tasks: &mut JoinSet<()>) -> Result<Option<Pipe>, Failure> {
    let response = http.send(Some(tap), |client| client.get(http.url.clone()).header(ACCEPT, EVENT_STREAM)).await?;
    if !is_event_stream(&response) {
        let refusal = http.refused(response).await;
        return if matches!(refusal.kind, FailureKind::HttpStatus(_)) { Ok(None) } else { Err(refusal) };
    }
    let base = response.url().clone();
    let mut events = Box::pin(http.events(response));
    let endpoint = loop {
        match events.next().await.transpose()? {
            Some(event) if event.data.is_none() => {}
            Some(event) if event.name == "endpoint" => break event.data.unwrap_or_default(),
            _ => return Ok(None),
        }
    };
    let endpoint = (base.join(String::from_utf8_lossy(&endpoint).trim()).ok())
        .filter(|endpoint| endpoint.origin() == base.origin())
        .ok_or_else(|| {
            Failure::new(FailureKind::Protocol, "the `endpoint` event names no URL of the server's own origin")
        })?;

    let (pipe, inlet, mut outlet) = Pipe::new(tap);
    let (read_tap, write_tap, http) = (tap.clone(), tap.clone(), http.clone());
    tasks.spawn(async move {
        read_tap.lose(loop {
            match events.next().await {
                Some(Ok(event)) => inlet.deliver(event.into_message().unwrap_or_default()).await,
                Some(Err(failure)) => break failure,
                None => break Failure::new(FailureKind::Closed, "the event stream ended"),
            }
        });
    });
    tasks.spawn(async move {
        // A server may hold a call's POST open while it waits for our answer to its ping.
        let mut posts = JoinSet::new();
        while let Some(message) = outlet.recv().await {
            let is_notification = crate::base::json::members(&message).is_ok_and(|message| !message.contains_key("id"));
            let (http, endpoint, tap) = (http.clone(), endpoint.clone(), write_tap.clone());
            let post = async move {
                match http
                    .send(Some(&tap), |client| {
                        client.post(endpoint.clone()).header(CONTENT_TYPE, JSON).body(message.clone())
                    })
                    .await
                {
                    Ok(response) if response.status().is_success() || is_notification => {}
                    Ok(response) => tap.lose(http.refused(response).await),
                    Err(failure) => tap.lose(failure),
                }
            };
            // `notifications/initialized` must arrive before the next request.
            if is_notification {
                post.await
            } else {
                _ = posts.spawn(post)
            }
            while posts.try_join_next().is_some() {}
        }
    });
    Ok(Some(pipe))
}
