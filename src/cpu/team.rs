//! Runs many short phases on all threads, each phase after the one before.
//!
//! A half-sweep can take microseconds, less than rayon needs to wake a thread. So the threads are
//! woken once, and wait for each other by spinning. Each starts on its own share of the tasks,
//! which stays in its cache, and then takes whatever is left: a thread that is late or missing
//! holds nothing up.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Spins before a waiting thread offers its core to others.
const PATIENCE: u32 = 2000;

#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

/// Releases the other threads if this one panics.
struct Abandon<'a>(&'a AtomicBool);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.store(true, Relaxed);
        }
    }
}

/// Calls `work(phase, task)` once for each pair. A phase's calls see all writes of earlier phases.
pub(crate) fn in_phases(
    threads: usize,
    phases: usize,
    tasks: usize,
    work: impl Fn(usize, usize) + Sync,
) {
    let threads = threads.min(tasks);
    if threads <= 1 {
        return (0..phases).for_each(|phase| (0..tasks).for_each(|task| work(phase, task)));
    }
    // For each task, the phases in which it has been taken.
    let taken: Vec<Counter> = (0..tasks).map(|_| Counter::default()).collect();
    let (finished, abandoned) = (Counter::default(), AtomicBool::new(false));
    let member = |thread: usize| {
        let _abandon = Abandon(&abandoned);
        let own = thread * tasks / threads..(thread + 1) * tasks / threads;
        let mut spins = 0;
        loop {
            let phase = finished.0.load(Acquire) / tasks;
            if phase == phases || abandoned.load(Relaxed) {
                return;
            }
            let take = |&task: &usize| {
                taken[task].0.load(Relaxed) == phase
                    && taken[task]
                        .0
                        .compare_exchange(phase, phase + 1, AcqRel, Relaxed)
                        .is_ok()
            };
            let order = own
                .clone()
                .chain((0..own.start).rev())
                .chain((own.end..tasks).rev());
            let done = order.filter(take).map(|task| work(phase, task)).count();
            finished.0.fetch_add(done, Release);
            while finished.0.load(Relaxed) / tasks == phase && !abandoned.load(Relaxed) {
                spins = (spins + 1) % PATIENCE;
                if spins == 0 {
                    std::thread::yield_now()
                } else {
                    std::hint::spin_loop()
                }
            }
        }
    };
    rayon::in_place_scope(|scope| {
        for thread in 1..threads {
            scope.spawn(move |_| member(thread));
        }
        member(0);
    });
}
