//! What every command that reaches a server does around its calls.

use std::path::Path;

use crate::base::{Error, Result, files, secrets};
use crate::config::Settings;
use crate::report;
use crate::report::progress::Progress;
use crate::run::{self, Plan, Stop};
use crate::upstream::Upstreams;

/// Reads the upstream files before `work`, and writes the recording after it. `outputs` are the other files that the
/// command is to write.
pub fn with_upstreams<T>(
    settings: &Settings,
    outputs: &[&Path],
    work: impl FnOnce(&Upstreams) -> Result<T>,
) -> Result<T> {
    let upstreams = Upstreams::prepare(settings)?;
    if let Some(reason) = upstreams.why_no_sandbox() {
        anstream::eprintln!("{}", report::inert(&no_sandbox(reason)));
    }
    for launch in settings.suite.servers.iter().filter_map(|server| server.endpoint.as_ref().ok()?.launch.as_ref()) {
        for word in &launch.command {
            files::note_input(&launch.cwd.clone().unwrap_or_default().join(word));
        }
    }
    for output in outputs {
        if settings.record.as_ref().is_some_and(|record| files::is_same(record, output)) {
            return Err(Error::new(format!("the recording and another file would both go to {}", output.display())));
        }
        files::check_is_no_input(output)?;
    }
    let done = work(&upstreams)?;
    let mut tell = |line: String| anstream::eprintln!("{}", report::inert(&secrets::mask(&line)));
    if let Some(mut draft) = upstreams.finish(settings, Stop::is_signalled(), &mut tell)? {
        let warnings = run::rehearse(settings, &mut draft)?;
        for line in warnings.into_iter().chain(draft.save()?) {
            tell(line);
        }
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

fn no_sandbox(reason: &str) -> String {
    format!(
        "note: there is no sandbox here, so a request can get past the stand-in, and writes to files last: {reason}"
    )
}
