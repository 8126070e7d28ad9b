//! What every command that reaches a server does around its calls.

use crate::base::{Result, secrets};
use crate::config::Settings;
use crate::report;
use crate::report::progress::Progress;
use crate::run::{Plan, Stop};
use crate::upstream::Upstreams;

/// Reads the upstream files before `work`, and writes the recording after it.
pub fn with_upstreams<T>(settings: &Settings, work: impl FnOnce(&Upstreams) -> Result<T>) -> Result<T> {
    let upstreams = Upstreams::prepare(settings)?;
    let done = work(&upstreams)?;
    for line in upstreams.finish(Stop::is_signalled())? {
        anstream::eprintln!("{}", report::inert(&secrets::mask(&line)));
    }
    Ok(done)
}

/// Gives `work` a plan with no shard and no baseline, and shows its progress towards `total` tests.
pub fn with_plan<T>(
    settings: &Settings,
    upstreams: &Upstreams,
    total: Option<usize>,
    work: impl FnOnce(Plan<'_>) -> T,
) -> T {
    let progress = Progress::start(total);
    let (step, notice) = (|name: &str| progress.step(name), |text: &str| progress.notice(text));
    let suite = &settings.suite;
    work(Plan { settings, suite, upstreams, shard: None, baseline: None, progress: &step, notice: &notice })
}
