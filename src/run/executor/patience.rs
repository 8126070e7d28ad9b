//! How long a call is awaited when it is made again. With a change it may hang, and each such wait adds to the run.

use std::time::Duration;

/// A repeat is given up after this many times the call itself, or after the least wait.
pub const PATIENCE: u32 = 10;
pub(super) const LEAST_WAIT: Duration = Duration::from_secs(5);

/// `usual` is what the call has taken before, and `limit` what any call may take.
pub fn wait_for_repeat(usual: Duration, limit: Duration) -> Duration {
    LEAST_WAIT.max(PATIENCE * usual).min(limit)
}
