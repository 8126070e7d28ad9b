//! Makes every call of a run. It owns the lanes, the restarts and the giving up, and knows nothing of why a call is made.

mod call;
mod connection;
mod control;
mod crashes;
mod experiment;
mod lane;
mod mending;
mod patience;
mod side_requests;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::join_all;

use crate::client::Orphans;
use crate::config::Target;
use crate::judge::ServerInfo;
use crate::upstream::Upstreams;
use crashes::Crashes;

pub use call::{CallRecord, Phase, PlannedCall, Repeats};
pub use crashes::given_up;
pub use lane::Lane;
pub use patience::{PATIENCE, wait_for_repeat};

pub struct Executor<'a> {
    upstreams: &'a Upstreams,
    /// Never empty. The others are added when there is work for them.
    lanes: Vec<Lane<'a>>,
    crashes: Rc<RefCell<Crashes>>,
    turns: usize,
}

impl<'a> Executor<'a> {
    /// Gives `work` an executor, and then ends every server and every process that those have left. Beside the result
    /// comes what was learned of each server, by its index.
    pub fn run<T>(
        upstreams: &'a Upstreams,
        work: impl AsyncFnOnce(&mut Self) -> T,
    ) -> (T, BTreeMap<usize, ServerInfo>) {
        let _orphans = Orphans::adopt();
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the system can give a runtime");
        let done = runtime.block_on(async {
            let crashes = Rc::default();
            let mut executor =
                Self { upstreams, lanes: vec![Lane::new(upstreams, Rc::clone(&crashes))], crashes, turns: 0 };
            (work(&mut executor).await, executor.finish().await)
        });
        // A name lookup that hangs must not keep the program.
        runtime.shutdown_background();
        done
    }

    /// The one that holds a server's state, since work that cannot be shared falls to it.
    pub fn first_lane(&mut self) -> &mut Lane<'a> {
        &mut self.lanes[0]
    }

    /// Sets aside `count` turns, and returns the number of the first. Each of them must be taken.
    pub fn reserve_turns(&mut self, count: usize) -> usize {
        self.turns += count;
        self.turns - count
    }

    /// Has at most `lanes` lanes do the jobs, each taking the next when it is free. A lane that cannot reach the server
    /// that the jobs `need` leaves them to the others, and in the end to the first.
    pub async fn share<J>(
        &mut self,
        jobs: Vec<J>,
        lanes: usize,
        need: Option<Target<'a>>,
        work: impl AsyncFn(&mut Lane<'a>, J),
    ) {
        let lanes = lanes.min(jobs.len());
        while self.lanes.len() < lanes {
            self.lanes.push(Lane::new(self.upstreams, self.crashes.clone()));
        }
        let queue = RefCell::new(jobs.into_iter());
        let take_jobs = async |lane: &mut Lane<'a>, need: Option<Target<'a>>| {
            loop {
                if let Some(target) = need
                    && !lane.can_reach(target).await
                {
                    break;
                }
                let Some(job) = queue.borrow_mut().next() else { break };
                work(lane, job).await;
            }
        };
        if lanes > 1 {
            join_all(self.lanes[..lanes].iter_mut().map(|lane| take_jobs(lane, need))).await;
        }
        take_jobs(&mut self.lanes[0], None).await;
    }

    /// Whether the server had been given up by that turn, had no lane run ahead of another.
    pub fn was_given_up(&self, server: usize, turn: usize) -> bool {
        self.crashes.borrow().is_given_up(server, turn)
    }

    async fn finish(self) -> BTreeMap<usize, ServerInfo> {
        let mut infos = BTreeMap::<usize, ServerInfo>::new();
        for (server, info) in join_all(self.lanes.into_iter().map(Lane::finish)).await.into_iter().flatten() {
            infos.entry(server).or_default().absorb(info);
        }
        infos
    }
}
