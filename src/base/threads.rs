//! Threads with a stack of known size. The validator follows references by recursion.

use std::thread::{Builder, Scope, ScopedJoinHandle};

/// Only what is used of it takes memory.
pub const STACK_SIZE: usize = 64 << 20;

pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).expect("the system can give a thread")
}

pub fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
