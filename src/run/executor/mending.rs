//! Makes a call again with its replies mended as its error asks, until the server accepts them.
//!
//! A change that gets the call further is built on. One that leads nowhere is taken back, and the next is tried.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use tracing::{debug, info};

use super::call::{Phase, PlannedCall, Repeat};
use super::connection::Connection;
use super::patience::wait_for_repeat;
use crate::judge::Provenance;
use crate::model::{Exchange, HttpExchange};
use crate::rules::Call;
use crate::run::stop::Stop;
use crate::upstream::{Caller, Drafts, Fix, Proposal, Refusal};

/// What the mending for one call may cost, in calls.
const BUDGET: usize = 120;
const COST_OF_A_START: usize = 10;
const MAX_REPLY_BYTES: usize = 1 << 20;

/// A call's exchange, and its requests in the order in which they came.
pub type Made<'c> = (Exchange<'c>, Vec<HttpExchange>);

/// The call with one set of replies.
struct Attempt<'c> {
    made: Made<'c>,
    drafts: Drafts,
    is_result: bool,
    error: String,
    is_of_output: bool,
}

/// An attempt that has failed, with what is still to be tried on it.
struct Branch<'c> {
    attempt: Attempt<'c>,
    proposals: VecDeque<Proposal>,
    asks_for_fixes: bool,
    /// Each change so far was the first that an error asked for.
    is_direct: bool,
}

struct Search<'r, 'c, 'a> {
    repeat: Repeat<'c>,
    connection: &'r mut Connection<'a>,
    caller: Caller,
    limit: Duration,
    spent: usize,
    /// The server has to start anew to repeat a request.
    is_caching: bool,
}

/// The call as it goes with the replies that are kept: `made` itself, if no change has helped.
pub async fn mend<'c>(made: Made<'c>, repeat: Repeat<'c>, connection: &mut Connection<'_>) -> Made<'c> {
    let (call, (exchange, http)) = (repeat.call, &made);
    let Some(caller) = call.caller(repeat.tool) else { return made };
    let is_due = (call.phase.is_tentative() || caller.mends_kept)
        && call.changes.is_empty()
        && exchange.reply.is_ok()
        && http.iter().any(|request| request.mending.is_some())
        && repeat.is_allowed(http);
    if !is_due {
        return made;
    }
    let (learned, limit) = (&repeat.files.learned, wait_for_repeat(exchange.duration, call.limit));
    let first = Attempt::of(made, learned.drafts(&caller), repeat);
    if first.is_result || first.error.is_empty() {
        return first.made;
    }
    let stage = first.stage(repeat);
    if learned.has_given_up(&caller, &stage) {
        return first.made;
    }
    let mut search = Search { repeat, connection, caller, limit, spent: 0, is_caching: false };
    let outcome = search.run(first).await;
    // What a repeat does to the server is not the call's doing.
    search.connection.died = false;
    match outcome {
        Ok(mended) => {
            learned.keep(&search.caller, &mended.drafts);
            mended.made
        }
        Err(first) => {
            learned.try_out(&search.caller, &first.drafts);
            learned.give_up(&search.caller, stage);
            first.made
        }
    }
}

impl<'c> Search<'_, 'c, '_> {
    /// The attempt that gave a result, or else one of whose replies the server has no more complaint. The error is
    /// `first` again.
    async fn run(&mut self, first: Attempt<'c>) -> Result<Attempt<'c>, Attempt<'c>> {
        let (mut stages, mut tried) = (HashSet::from([first.stage(self.repeat)]), HashSet::from([first.drafts.text()]));
        let mut branches = vec![self.branch(first, true)];
        loop {
            let is_root = branches.len() == 1;
            let branch = branches.last_mut().expect("the root stays");
            let Some(proposal) = branch.proposals.pop_front() else {
                if is_root {
                    break;
                }
                let Branch { attempt, is_direct, asks_for_fixes, .. } = branches.pop().expect("it is no root");
                if is_direct && !asks_for_fixes && !attempt.refusal(self.repeat).is_complaint() {
                    return Ok(attempt);
                }
                continue;
            };
            let is_direct = branch.asks_for_fixes && std::mem::take(&mut branch.is_direct);
            let text = branch.attempt.fixed(&proposal.fixes, self.repeat).text();
            if text.len() > MAX_REPLY_BYTES || !tried.insert(text) {
                continue;
            }
            let Some(mut next) = self.attempt(&branch.attempt, &proposal.fixes).await else { break };
            if !stages.insert(next.stage(self.repeat)) {
                continue;
            }
            if proposal.is_broad {
                next = self.narrowed(&branch.attempt, &proposal.fixes, next).await;
            }
            if next.is_result {
                return Ok(next);
            }
            branches.push(self.branch(next, is_direct));
        }
        Err(branches.swap_remove(0).attempt)
    }

    fn branch(&self, attempt: Attempt<'c>, is_direct: bool) -> Branch<'c> {
        let refusal = attempt.refusal(self.repeat);
        let mut proposals = refusal.proposals();
        let asks_for_fixes = !proposals.is_empty();
        // At a boundary, an error that names nothing is about the arguments. In a baseline, a guess could hide a fault.
        if !matches!(self.repeat.call.phase, Phase::Boundaries | Phase::Baseline) {
            proposals.extend(refusal.guesses());
        }
        Branch { proposals: proposals.into(), attempt, asks_for_fixes, is_direct }
    }

    /// Halves the fixes for as long as one half gets as far as `best`, which has them all.
    async fn narrowed(&mut self, before: &Attempt<'c>, mut fixes: &[Fix], mut best: Attempt<'c>) -> Attempt<'c> {
        let stage = best.stage(self.repeat);
        'halving: while fixes.len() > 1 {
            let halves: [&[Fix]; 2] = fixes.split_at(fixes.len() / 2).into();
            for half in halves {
                let Some(attempt) = self.attempt(before, half).await else { break 'halving };
                if attempt.stage(self.repeat) == stage {
                    (fixes, best) = (half, attempt);
                    continue 'halving;
                }
            }
            break;
        }
        best
    }

    /// `None` if no reply came, or no more calls may be made.
    async fn attempt(&mut self, before: &Attempt<'c>, fixes: &[Fix]) -> Option<Attempt<'c>> {
        let drafts = before.fixed(fixes, self.repeat);
        self.repeat.files.learned.try_out(&self.caller, &drafts);
        if self.spent == 0 {
            info!("calling {} again, with its API's replies changed as its error asks", self.repeat.call.tool);
        }
        debug!("trying {} changes, the first at `{}` in the reply to {}", fixes.len(), fixes[0].at, fixes[0].key);
        let mut made = self.call(&before.made.1).await?;
        let mut keys = made.1.iter().filter_map(|request| request.mending.as_deref());
        if !self.is_caching && !keys.any(|mending| fixes.iter().any(|fix| fix.key == mending.key)) {
            self.is_caching = true;
            made = self.call(&before.made.1).await?;
        }
        Some(Attempt::of(made, drafts, self.repeat))
    }

    /// `http` are the requests of the attempt before.
    async fn call(&mut self, http: &[HttpExchange]) -> Option<Made<'c>> {
        let Repeat { call, tool, files, turn, .. } = self.repeat;
        let cost = if self.is_caching { COST_OF_A_START } else { 1 };
        self.spent += cost;
        if self.spent > BUDGET
            || !files.learned.spend(&self.caller, cost)
            || Stop::is_signalled()
            || !self.repeat.is_allowed(http)
        {
            return None;
        }
        if self.is_caching {
            self.connection.disconnect(true).await;
        }
        self.connection.ready(None).await.ok()?;
        if self.connection.catalog.get(&tool.name).is_none_or(|now| now.declaration != tool.declaration) {
            return None;
        }
        let made = self.connection.exchange_as(PlannedCall { limit: self.limit, ..call }, turn, true).await;
        if made.0.reply.is_err() {
            // It may go on trying, and those requests would be taken for another call's.
            self.connection.disconnect(false).await;
            return None;
        }
        Some(made)
    }
}

impl<'c> Attempt<'c> {
    fn of(made: Made<'c>, drafts: Drafts, repeat: Repeat<'_>) -> Self {
        let (mut is_result, mut error, mut is_of_output) = (false, String::new(), false);
        repeat.call.judge.judge(&made.0, Some(repeat.tool), &Provenance::default(), |call: &Call<'_>| {
            (is_result, is_of_output) = (call.gave_result(), call.rejection().is_some());
            if !is_result {
                error = call.error_texts().next().or_else(|| call.texts().next()).unwrap_or_default().into_owned();
            }
        });
        Self { made, drafts, is_result, error, is_of_output }
    }

    fn refusal<'s>(&'s self, repeat: Repeat<'s>) -> Refusal<'s> {
        Refusal { error: &self.error, is_of_output: self.is_of_output, http: &self.made.1, tool: repeat.tool }
    }

    fn fixed(&self, fixes: &[Fix], repeat: Repeat<'_>) -> Drafts {
        self.refusal(repeat).fixed(&self.drafts, fixes)
    }

    /// Equal for attempts that have got equally far.
    fn stage(&self, repeat: Repeat<'_>) -> String {
        if self.is_result { String::new() } else { self.refusal(repeat).stage() }
    }
}
