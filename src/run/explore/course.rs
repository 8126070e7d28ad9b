//! What the exploration of one server knows so far.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use super::Exploration;
use crate::config::Server;
use crate::generate::ArgumentGenerator;
use crate::rules::environment::Obstacle;
use crate::run::Plan;
use crate::upstream::{Files, Upstream};

const SLOW: Duration = Duration::from_secs(2);
const SEVERAL: usize = 3;

/// What all lanes go by. It stays as it is while they work, so that their number changes no call.
pub struct Course<'a> {
    pub plan: &'a Plan<'a>,
    pub settings: &'a Exploration<'a>,
    pub server: &'a Server,
    pub deadline: Option<Instant>,
    pub generator: ArgumentGenerator,
    /// How often the server's state may have changed.
    pub epoch: usize,
    pub is_learning: bool,
    pub slowest: Cell<Duration>,
    pub ran_out_of_time: Cell<bool>,
    /// A signal has ended a call, so no other is begun.
    pub is_interrupted: Cell<bool>,
    /// How many slow calls in a row have met an obstacle.
    pub obstructed: Cell<usize>,
    /// The failure statuses of the API on which a call had to be abandoned.
    pub retried_statuses: RefCell<Vec<u16>>,
}

impl<'a> Course<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        settings: &'a Exploration<'a>,
        server: &'a Server,
        deadline: Option<Instant>,
        generator: ArgumentGenerator,
    ) -> Self {
        let (slowest, is_interrupted, ran_out_of_time, obstructed) = Default::default();
        Self {
            plan,
            settings,
            server,
            deadline,
            generator,
            epoch: 0,
            is_learning: true,
            slowest,
            is_interrupted,
            ran_out_of_time,
            obstructed,
            retried_statuses: RefCell::default(),
        }
    }

    pub fn upstream(&self) -> Option<&'a Upstream> {
        self.plan.upstreams.of(self.server).map(AsRef::as_ref)
    }

    pub fn files(&self) -> Option<&'a Files> {
        self.upstream()?.files()
    }

    pub fn abandon(&self, status: u16, tool: &str) {
        self.retried_statuses.borrow_mut().push(status);
        (self.plan.notice)(&format!(
            "`{tool}` seems to retry the status {status}, so its call was abandoned, and no other tool gets that status"
        ));
    }

    /// Tells the user at once when the rest of the run is likely to be a long wait for nothing.
    pub fn watch(&self, obstacle: Option<Obstacle>, duration: Duration) {
        let obstacle = obstacle.filter(|_| duration >= SLOW);
        let before = self.obstructed.get();
        self.obstructed.set(if obstacle.is_some() || before >= SEVERAL { before + 1 } else { 0 });
        if let Some(obstacle) = obstacle.filter(|_| before + 1 == SEVERAL) {
            (self.plan.notice)(&format!(
                "{SEVERAL} slow calls in a row have failed because {}. {}",
                obstacle.words(),
                obstacle.cause().fix
            ));
        }
    }
}
