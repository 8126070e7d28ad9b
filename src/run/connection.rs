//! A server over a whole run: started when first needed, and again when a fault has cost the session.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::stop::Stop;
use crate::client::Session;
use crate::judge::{CallJudge, Judged, ServerInfo};
use crate::model::{Catalog, Endpoint, Exchange, Failure, FailureKind, ReplyEdit};
use crate::rules::Call;
use crate::upstream::{CallContext, StandIn, Upstream};

/// How long a server that has let a call time out gets to show that it still answers.
const LIFE_SIGN: Duration = Duration::from_secs(2);
/// A server is given up after dying in this many tests in a row, or failing to start this often.
pub const MAX_DEATHS: usize = 3;

pub struct Connection<'a> {
    endpoint: &'a Endpoint,
    upstream: Option<&'a Arc<Upstream>>,
    stand_in: Option<StandIn>,
    /// The place in the run of the calls to come, by which a recording is ordered.
    pub turn: usize,
    /// What the stand-in is to change in its replies to the next call.
    pub changes: Vec<ReplyEdit>,
    /// The next call is an earlier one again, and is to get the same recorded replies.
    pub is_repeat: bool,
    stop: Stop,
    session: Option<Session>,
    failed_start: Option<Failure>,
    failed_starts: usize,
    /// The last call cost the server its life.
    pub died: bool,
    pub catalog: Catalog,
    pub info: ServerInfo,
}

impl<'a> Connection<'a> {
    pub fn new(endpoint: &'a Endpoint, upstream: Option<&'a Arc<Upstream>>) -> Self {
        Self {
            endpoint,
            upstream,
            stand_in: None,
            turn: 0,
            changes: Vec::new(),
            is_repeat: false,
            stop: Stop::listen(),
            session: None,
            failed_start: None,
            failed_starts: 0,
            died: false,
            catalog: Catalog::new(),
            info: ServerInfo::default(),
        }
    }

    /// Connects if need be, and brings the catalog up to date. `wanted` is a tool about to be called.
    pub async fn ready(&mut self, wanted: Option<&str>) -> Result<(), Failure> {
        self.died = false;
        let is_fresh = self.session.is_none();
        let listed = self.list(wanted).await;
        if let Err(failure) = &listed {
            self.disconnect(false).await;
            // A start may take minutes, so one that failed is not tried again unasked.
            if is_fresh && self.failed_start.is_none() {
                self.failed_start = Some(failure.clone());
                self.failed_starts += 1;
            }
        }
        listed
    }

    async fn list(&mut self, wanted: Option<&str>) -> Result<(), Failure> {
        let session = match (&mut self.session, &self.failed_start) {
            // Not every transport can say that the tools have changed.
            (Some(session), _)
                if !session.take_tools_changed() && wanted.is_none_or(|name| self.catalog.contains_key(name)) =>
            {
                return Ok(());
            }
            (Some(session), _) => session,
            (None, Some(failure)) => return Err(failure.clone()),
            (None, None) => {
                let session = self.open().await?;
                self.session.insert(session)
            }
        };
        self.info.version = Some(session.version.clone());
        let listed = self.stop.unless_signalled(session.list_tools(self.endpoint.startup_timeout)).await?;
        let known = std::mem::take(&mut self.catalog);
        for (name, tool) in listed.tools {
            // An unchanged tool keeps its compiled schemas.
            let unchanged = known.get(&name).filter(|known| known.declaration == tool.declaration).cloned();
            let tool = unchanged.unwrap_or_else(|| {
                let tool = Arc::new(tool);
                self.info.declared.push(tool.clone());
                tool
            });
            self.catalog.insert(name, tool);
        }
        (self.info.unreachable, self.info.remainder) = (listed.unreachable, listed.remainder);
        self.info.first_listed.get_or_insert_with(|| self.catalog.clone());
        Ok(())
    }

    async fn open(&mut self) -> Result<Session, Failure> {
        if let (Some(upstream), None) = (self.upstream, &self.stand_in) {
            self.stand_in = Some(StandIn::start(upstream.clone()).await?);
        }
        let redirected = self.stand_in.as_ref().map(|stand_in| stand_in.redirected(self.endpoint));
        let opening = Session::open(redirected.as_ref().unwrap_or(self.endpoint), self.info.version.as_ref());
        self.stand_in.iter().for_each(|stand_in| stand_in.session().set_shaken_hands(false));
        let session = self.stop.unless_signalled(Box::pin(opening)).await?;
        self.stand_in.iter().for_each(|stand_in| stand_in.session().set_shaken_hands(true));
        Ok(session)
    }

    pub fn is_open(&self) -> bool {
        self.session.is_some()
    }

    /// Lets a retry start the server again, up to the limit.
    pub fn allow_another_start(&mut self) {
        self.failed_start.take_if(|_| self.failed_starts < MAX_DEATHS);
    }

    /// The one way to make a call and have it judged. `inspect` may look at the reply before it is dropped.
    pub async fn make(
        &mut self,
        name: &str,
        arguments: &Value,
        limit: Duration,
        terms: &CallJudge<'_>,
        inspect: impl FnOnce(&Call<'_>),
    ) -> Judged {
        let (changes, is_repeat) = (std::mem::take(&mut self.changes), std::mem::take(&mut self.is_repeat));
        if let Err(failure) = self.ready(Some(name)).await {
            return terms.unanswered(&failure);
        }
        if let Some(refusal) = terms.refusal(name, &self.catalog) {
            return refusal;
        }
        let test = terms.expectation.and(terms.origin.test);
        let context = CallContext { tool: name, arguments, test, turn: self.turn, is_repeat };
        let recorded =
            self.stand_in.as_ref().map(|stand_in| stand_in.session().begin_call(context, &changes)).unwrap_or_default();
        let exchange = self.call(name, arguments, limit).await;
        let http = self.stand_in.as_ref().map(|stand_in| stand_in.session().end_call()).unwrap_or_default();
        let exchange = Exchange { http: crate::model::HttpExchange::by_request(&http), recorded, changes, ..exchange };
        let judged = terms.judge(&exchange, self.catalog.get(name), inspect);
        self.stand_in.iter().for_each(|stand_in| stand_in.session().note_outcome(judged.is_success));
        Judged { http: exchange.http, ..judged }
    }

    /// Follows [`Self::ready`].
    async fn call<'c>(&mut self, name: &str, arguments: &'c Value, limit: Duration) -> Exchange<'c> {
        let unsent = |failure| Exchange::new(arguments, Err(failure), Duration::ZERO);
        let Some(session) = &mut self.session else {
            return unsent(Failure::new(FailureKind::Closed, "the call could not be sent"));
        };
        let needs_task = self.catalog.get(name).is_some_and(|tool| tool.needs_task);
        let call = async { Ok(session.call(name, arguments, needs_task, limit).await) };
        let exchange = self.stop.unless_signalled(call).await.unwrap_or_else(unsent);
        let Err(failure) = &exchange.reply else { return exchange };
        // A session is kept where it can be, since it may hold what earlier tests have set up.
        let may_be_alive = matches!(
            failure.kind,
            FailureKind::Timeout
                | FailureKind::Closed
                | FailureKind::Limit
                | FailureKind::Protocol
                | FailureKind::HttpStatus(_)
        );
        if !may_be_alive || !session.is_responsive(LIFE_SIGN).await {
            self.died = matches!(failure.kind, FailureKind::Crash | FailureKind::Timeout | FailureKind::Closed);
            self.disconnect(false).await;
        }
        exchange
    }

    /// `gently` gives the server time to exit by itself.
    pub async fn disconnect(&mut self, gently: bool) {
        if let Some(session) = self.session.take() {
            self.info.noise = self.info.noise.take().or(session.noise());
            self.info.add_strays(session.strays());
            Box::pin(session.close(gently)).await;
        }
    }

    pub async fn finish(mut self) -> ServerInfo {
        self.disconnect(true).await;
        self.info
    }
}

pub fn given_up() -> Failure {
    Failure::new(FailureKind::GivenUp, format!("the server was given up: it died in {MAX_DEATHS} tests in a row"))
}

/// Connects only to list the tools.
pub async fn info(endpoint: &Endpoint, upstream: Option<&Arc<Upstream>>) -> (ServerInfo, Option<Failure>) {
    let mut connection = Connection::new(endpoint, upstream);
    let failure = connection.ready(None).await.err();
    (connection.finish().await, failure)
}
