//! A server over a whole run: started when first needed, and again when a fault has cost the session.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::call::{Phase, PlannedCall, Repeat};
use super::crashes::MAX_DEATHS;
use crate::baseline;
use crate::client::Session;
use crate::judge::{Judged, ServerInfo};
use crate::model::{Catalog, Endpoint, Exchange, Failure, FailureKind, HttpExchange, Level, Recorded, ReplyEdit};
use crate::run::stop::Stop;
use crate::upstream::{CallContext, CallOutcome, Hindrances, Playback, StandIn, Upstream};

/// How long a server that has let a call time out gets to show that it still answers.
const LIFE_SIGN: Duration = Duration::from_secs(2);
/// How long a generated call, and the start before it, are awaited once the server lacks something.
const HINDERED_CALL: Duration = Duration::from_secs(5);
const HINDERED_START: Duration = Duration::from_secs(15);

pub struct Connection<'a> {
    endpoint: &'a Endpoint,
    upstream: Option<&'a Arc<Upstream>>,
    stand_in: Option<StandIn>,
    stop: Stop,
    session: Option<Session>,
    failed_start: Option<Failure>,
    failed_starts: usize,
    /// The last call cost the server its life.
    pub(super) died: bool,
    pub catalog: Catalog,
    pub(super) info: ServerInfo,
}

impl<'a> Connection<'a> {
    pub(super) fn new(endpoint: &'a Endpoint, upstream: Option<&'a Arc<Upstream>>) -> Self {
        Self {
            endpoint,
            upstream,
            stand_in: None,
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

    /// As [`Self::ready`] for a first start, but a server that lacks something is not awaited for long.
    pub async fn ready_unless_hindered(&mut self) -> Result<(), Failure> {
        self.start_stand_in().await?;
        let out_of_patience = self.out_of_patience(HINDERED_START);
        tokio::select! {
            biased;
            ready = self.ready(None) => ready,
            () = out_of_patience => Err(Failure::timeout(HINDERED_START)),
        }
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
        self.info.handshake.get_or_insert_with(|| session.handshake.clone());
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

    async fn start_stand_in(&mut self) -> Result<(), Failure> {
        if let (Some(upstream), None) = (self.upstream, &self.stand_in) {
            self.stand_in = Some(StandIn::start(upstream.clone()).await?);
        }
        Ok(())
    }

    async fn open(&mut self) -> Result<Session, Failure> {
        self.start_stand_in().await?;
        let redirected = self.stand_in.as_ref().map(|stand_in| stand_in.redirected(self.endpoint)).transpose()?;
        let opening = Session::open(redirected.as_ref().unwrap_or(self.endpoint), self.info.version.as_ref());
        self.set_shaken_hands(false);
        let mut opened = self.stop.unless_signalled(Box::pin(opening)).await;
        if let Err(failure @ Failure { kind: FailureKind::Crash | FailureKind::Timeout, .. }) = &mut opened
            && self.upstream.is_some_and(|upstream| upstream.is_sandboxed())
            && self.hindrances().at_start.is_none()
        {
            failure.message += "; it ran in the sandbox, which `--sandbox off` leaves out";
        }
        let session = opened?;
        self.set_shaken_hands(true);
        Ok(session)
    }

    fn set_shaken_hands(&self, has: bool) {
        if let Some(stand_in) = &self.stand_in {
            stand_in.session().set_shaken_hands(has);
        }
    }

    /// To be told before the server starts.
    pub async fn play_back(&mut self, playback: Playback) -> Result<(), Failure> {
        self.start_stand_in().await?;
        if let Some(stand_in) = &self.stand_in {
            stand_in.session().play_back(playback);
        }
        Ok(())
    }

    /// As [`Playback::expect`].
    pub fn expect(&self, requests: Option<&[baseline::Request]>) {
        if let Some(stand_in) = &self.stand_in {
            stand_in.session().expect(requests);
        }
    }

    /// With a playback: the requests that have come outside any call.
    pub fn take_other_requests(&self) -> Vec<HttpExchange> {
        self.stand_in.as_ref().map(|stand_in| stand_in.session().take_other_requests()).unwrap_or_default()
    }

    pub fn is_open(&self) -> bool {
        self.session.is_some()
    }

    /// Lets a retry start the server again, up to the limit.
    pub fn allow_another_start(&mut self) {
        if self.failed_starts < MAX_DEATHS {
            self.failed_start = None;
        }
    }

    /// Follows [`Self::ready`]. Also gives the call's requests in the order in which they came.
    pub(super) async fn exchange<'c>(
        &mut self,
        call: PlannedCall<'c>,
        turn: usize,
    ) -> (Exchange<'c>, Vec<HttpExchange>) {
        self.exchange_as(call, turn, call.phase.is_trial()).await
    }

    /// The same, where a repeat uses up no recorded reply.
    pub(super) async fn exchange_as<'c>(
        &mut self,
        call: PlannedCall<'c>,
        turn: usize,
        is_repeat: bool,
    ) -> (Exchange<'c>, Vec<HttpExchange>) {
        let PlannedCall { phase, tool, arguments, changes, limit, judge, .. } = call;
        let test = if phase == Phase::Tests { judge.origin.test } else { None };
        let context = CallContext { tool, arguments, test, turn, is_repeat };
        let caller = self.catalog.get(tool).and_then(|tool| call.caller(tool));
        let recorded = match &self.stand_in {
            Some(stand_in) => stand_in.session().begin_call(context, changes, caller),
            None => Recorded::default(),
        };
        let exchange = if phase.is_tentative() {
            self.call_unless_hindered(tool, arguments, limit).await
        } else {
            self.call(tool, arguments, limit).await
        };
        let http = self.stand_in.as_ref().map(|stand_in| stand_in.session().end_call()).unwrap_or_default();
        let exchange = Exchange {
            http: HttpExchange::by_request(&http),
            recorded,
            has_stand_in: self.stand_in.is_some(),
            changes: changes.to_vec(),
            ..exchange
        };
        (exchange, http)
    }

    /// Follows [`Self::exchange`], once the reply is judged.
    pub(super) fn note_outcome(&self, judged: &Judged) {
        if let Some(stand_in) = &self.stand_in {
            let has_error = judged.batch.findings.iter().any(|finding| finding.level == Level::Error);
            stand_in.session().note_outcome(CallOutcome {
                has_reply: judged.failure.is_none(),
                is_success: judged.is_success,
                is_clean: judged.is_success && !has_error,
                returned: judged.returned,
            });
        }
    }

    /// One to another process of the same server, unless two cannot run at once.
    pub(super) fn spare(&self) -> Option<Self> {
        let has_own_ports = self.upstream.is_some_and(|upstream| upstream.is_sandboxed());
        (has_own_ports || !self.endpoint.takes_a_port()).then(|| Self::new(self.endpoint, self.upstream))
    }

    /// The same, with an API that fails from the start.
    pub(super) async fn spare_with_failing_api(&self) -> Option<Self> {
        let mut spare = self.spare()?;
        spare.start_stand_in().await.ok()?;
        spare.stand_in.as_ref()?.session().let_api_fail();
        Some(spare)
    }

    /// Those of the server's latest process.
    pub fn hindrances(&self) -> Hindrances {
        self.stand_in.as_ref().map(|stand_in| stand_in.session().hindrances().borrow().clone()).unwrap_or_default()
    }

    /// Resolves this long after the server's first hindrance, or after now if it has had one.
    fn out_of_patience(&self, patience: Duration) -> impl Future<Output = ()> + use<> {
        let hindrances = self.stand_in.as_ref().map(|stand_in| stand_in.session().hindrances());
        async move {
            let Some(mut hindrances) = hindrances else { return std::future::pending().await };
            let _ = hindrances.wait_for(|known| known.at_any_time.is_some()).await;
            tokio::time::sleep(patience).await;
        }
    }

    /// As [`Self::call`]. A server that lacks something is not awaited for long, nor blamed if it hangs or dies.
    async fn call_unless_hindered<'c>(&mut self, name: &str, arguments: &'c Value, limit: Duration) -> Exchange<'c> {
        let (began, out_of_patience) = (Instant::now(), self.out_of_patience(HINDERED_CALL));
        let exchange = tokio::select! {
            biased;
            exchange = self.call(name, arguments, limit) => exchange,
            () = out_of_patience => Exchange::new(arguments, Err(Failure::timeout(HINDERED_CALL)), began.elapsed()),
        };
        let may_follow = |failure: &Failure| !matches!(failure.kind, FailureKind::Interrupted | FailureKind::Limit);
        let Hindrances { in_call, at_any_time, .. } = self.hindrances();
        let excuse = in_call.or(at_any_time);
        if excuse.is_none() || !exchange.reply.as_ref().is_err_and(may_follow) {
            return exchange;
        }
        // It may go on trying, and those requests would be taken for another call's.
        self.disconnect(false).await;
        self.died = false;
        Exchange { excuse, ..exchange }
    }

    /// Makes a call again, with these changes to the replies, and counts the requests of a start among its own.
    /// `None` if no reply came.
    pub(super) async fn repeat<'c>(
        &mut self,
        repeat: Repeat<'c>,
        changes: &[ReplyEdit],
        limit: Duration,
    ) -> Option<Exchange<'c>> {
        let Repeat { call: PlannedCall { arguments, .. }, tool, turn, .. } = repeat;
        self.start_stand_in().await.ok()?;
        let context = CallContext { tool: &tool.name, arguments, test: None, turn, is_repeat: true };
        self.stand_in.as_ref()?.session().begin_call(context, changes, repeat.call.caller(tool));
        let is_ready = self.ready(None).await.is_ok();
        let is_same_tool = self.catalog.get(&tool.name).is_some_and(|now| now.declaration == tool.declaration);
        let exchange =
            if is_ready && is_same_tool { Some(self.call(&tool.name, arguments, limit).await) } else { None };
        let http = HttpExchange::by_request(&self.stand_in.as_ref()?.session().end_call());
        // What a repeat does to the server is not the call's doing.
        self.died = false;
        Some(Exchange { http, ..exchange.filter(|exchange| exchange.reply.is_ok())? })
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
            let secrets = session.own_secrets();
            Box::pin(session.close(gently)).await;
            self.info.add_logged_secrets(secrets.map(|secrets| secrets.logged()).unwrap_or_default());
        }
    }
}
