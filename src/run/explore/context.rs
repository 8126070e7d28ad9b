//! What the exploration of one server knows so far.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use crate::base::flags;
use crate::config::{ExploreSettings, Target};
use crate::generate::ArgumentGenerator;
use crate::model::Obstacle;
use crate::run::plan::Plan;
use crate::upstream::{Files, Upstream};

const SLOW: Duration = Duration::from_secs(2);
/// Each is a process of the server, with its memory.
const MAX_UNASKED_LANES: usize = 8;
const SEVERAL: usize = 3;

/// What all lanes go by. What chooses calls stays as it is while they work, so that their number changes no call.
pub struct ExploreContext<'a> {
    pub plan: &'a Plan<'a>,
    pub settings: &'a ExploreSettings,
    pub target: Target<'a>,
    pub deadline: Option<Instant>,
    pub generator: ArgumentGenerator,
    /// How often the server's state may have changed.
    pub epoch: usize,
    /// Results still add to the values that later calls may use.
    pub is_learning: bool,
    /// It follows calls outside the sandbox, so it only adds to what is checked.
    pub is_offline_part: bool,
    pub progress: Progress,
}

/// What the lanes tell each other while they work.
#[derive(Default)]
pub struct Progress {
    pub slowest_call: Cell<Duration>,
    pub ran_out_of_time: Cell<bool>,
    /// How many slow calls in a row have met an obstacle.
    obstructed: Cell<usize>,
    /// The failure statuses of the API on which a call had to be abandoned.
    pub retried_statuses: RefCell<Vec<u16>>,
}

impl<'a> ExploreContext<'a> {
    pub fn upstream(&self) -> Option<&'a Upstream> {
        self.plan.upstreams.of(self.target.server).map(AsRef::as_ref)
    }

    pub fn files(&self) -> Option<&'a Files> {
        self.upstream()?.files()
    }

    /// Whether upstream files are given, no sandbox holds the server, and no request has arrived so far.
    pub fn is_stand_in_idle(&self) -> bool {
        self.upstream().is_some_and(Upstream::is_idle)
    }

    pub fn is_in_closed_sandbox(&self) -> bool {
        self.plan.upstreams.is_in_closed_sandbox(self.target.server)
    }

    /// Copies of a server cannot get in each other's way in a closed sandbox.
    pub fn lanes(&self) -> usize {
        match self.plan.settings.lanes {
            _ if self.plan.upstreams.runs_alone(self.target) => 1,
            Some(lanes) => lanes,
            None if self.is_in_closed_sandbox() => flags::lanes(0).min(MAX_UNASKED_LANES),
            None => 1,
        }
    }

    pub fn timeout(&self) -> Duration {
        self.plan.settings.timeout(self.target.index)
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn abandon(&self, status: u16, tool: &str) {
        self.progress.retried_statuses.borrow_mut().push(status);
        (self.plan.notice)(&format!(
            "`{tool}` seems to retry the status {status}, so its call was abandoned, and no other tool gets that status"
        ));
    }

    /// Tells the user once, and at once, when the rest of the run is likely to be a long wait for nothing.
    pub fn watch(&self, obstacle: Option<Obstacle>, duration: Duration) {
        let in_a_row = &self.progress.obstructed;
        match obstacle {
            _ if in_a_row.get() >= SEVERAL => {}
            Some(obstacle) if duration >= SLOW => {
                in_a_row.set(in_a_row.get() + 1);
                if in_a_row.get() == SEVERAL {
                    let (words, fix) = (obstacle.words(), obstacle.cause().fix);
                    (self.plan.notice)(&format!("{SEVERAL} slow calls in a row have failed because {words}. {fix}"));
                }
            }
            _ => in_a_row.set(0),
        }
    }
}
