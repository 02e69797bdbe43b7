//! Spreads work over the cores.

use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Printing recurses over nested types and chains of calls. Only what is touched costs memory.
const STACK_SIZE: usize = 64 << 20;

/// Each thread may hold the syntax tree of one file, so this bounds memory.
const MAX_THREADS: usize = 4;

/// The result of `work` for each of `jobs`, in their order.
pub(crate) fn map<T: Sync, R: Send + Sync>(jobs: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results = Vec::from_iter(jobs.iter().map(|_| OnceLock::new()));
    let next = AtomicUsize::new(0);
    let take_jobs = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in taken.take_while(|index| *index < jobs.len()) {
            results[index].get_or_init(|| work(&jobs[index]));
        }
    };
    let threads = match jobs.len() {
        0 | 1 => 0,
        _ => thread::available_parallelism().map_or(1, NonZero::get),
    };
    thread::scope(|scope| {
        for _ in 0..threads.min(MAX_THREADS).min(jobs.len()) {
            let builder = thread::Builder::new().stack_size(STACK_SIZE);
            drop(builder.spawn_scoped(scope, take_jobs));
        }
    });
    // Something is left only if no thread started.
    take_jobs();
    (results.into_iter().filter_map(OnceLock::into_inner)).collect()
}
