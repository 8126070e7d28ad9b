//! Reaches a server only for its list of tools.

use super::executor::Executor;
use crate::config::Target;
use crate::judge::{Collector, ServerInfo, ServerRun};
use crate::model::{Catalog, Failure};
use crate::upstream::Upstreams;

/// What was learned of the server, and why it gave no list if it gave none.
pub fn list(target: Target<'_>, upstreams: &Upstreams) -> (ServerInfo, Option<Failure>) {
    let (failure, mut infos) =
        Executor::run(upstreams, async |executor| executor.first_lane().connection(target).ready(None).await.err());
    (infos.remove(&target.index).unwrap_or_default(), failure)
}

/// The server's tools. The findings about their list go to the collector.
pub fn list_and_judge(
    target: Target<'_>,
    upstreams: &Upstreams,
    collector: &mut Collector,
) -> Result<Catalog, Failure> {
    let (info, failure) = list(target, upstreams);
    let (usages, callers, unchecked) = Default::default();
    let server_run = ServerRun { server: target.server, info, usages, callers, is_ours: true, unchecked };
    collector.enter(&server_run, None, 1);
    match failure {
        Some(failure) => Err(failure),
        None => Ok(server_run.info.first_listed.unwrap_or_default()),
    }
}
