//! Runs many short phases on all threads, each phase after the one before.
//!
//! A half-sweep can take microseconds, less than rayon needs to wake a thread. So the threads are
//! woken once, and wait for each other by spinning. Each starts on its own share of the tasks,
//! which stays in its cache, and then takes whatever is left: a thread that is late or missing
//! holds nothing up.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// A waiting thread offers its core to others once in this many spins.
const SPINS_PER_YIELD: u32 = 2000;

/// Calls `work(phase, task)` once for each pair. A phase's calls see all writes of earlier phases.
pub(crate) fn in_phases(
    threads: usize,
    phases: usize,
    tasks: usize,
    work: impl Fn(usize, usize) + Sync,
) {
    let threads = threads.min(tasks);
    if threads <= 1 {
        for phase in 0..phases {
            for task in 0..tasks {
                work(phase, task);
            }
        }
        return;
    }

    let team = Team::new(phases, tasks);
    let run_thread = |thread: usize| {
        let share = thread * tasks / threads..(thread + 1) * tasks / threads;
        team.run(share, &work);
    };
    rayon::in_place_scope(|scope| {
        for thread in 1..threads {
            scope.spawn(move |_| run_thread(thread));
        }
        run_thread(0);
    });
}

/// A counter that has its cache lines to itself, so that threads do not slow each other by false
/// sharing.
#[derive(Default)]
#[repr(align(128))]
struct PaddedCounter {
    count: AtomicUsize,
}

/// What the threads of one call of [`in_phases`] share.
struct Team {
    phases: usize,
    tasks: usize,
    /// For each task, the number of phases in which a thread has claimed it.
    claims: Vec<PaddedCounter>,
    /// The tasks finished, summed over all phases.
    finished: PaddedCounter,
    /// Whether a thread has panicked, so that its task will never finish.
    abandoned: AtomicBool,
}

impl Team {
    fn new(phases: usize, tasks: usize) -> Self {
        Self {
            phases,
            tasks,
            claims: (0..tasks).map(|_| PaddedCounter::default()).collect(),
            finished: PaddedCounter::default(),
            abandoned: AtomicBool::new(false),
        }
    }

    /// Does one thread's part of every phase, starting each on the tasks of its `share`.
    fn run(&self, share: Range<usize>, work: &impl Fn(usize, usize)) {
        let _guard = AbandonOnPanic {
            abandoned: &self.abandoned,
        };
        let mut spins = 0;
        loop {
            // This load pairs with the additions below, and makes earlier phases' writes visible.
            let phase = self.finished.count.load(Acquire) / self.tasks;
            if phase == self.phases || self.abandoned.load(Relaxed) {
                return;
            }

            let mut done = 0;
            let mut try_task = |task: usize| {
                if self.claim(task, phase) {
                    work(phase, task);
                    done += 1;
                }
            };
            for task in share.clone() {
                try_task(task);
            }
            // Other shares are taken from their ends, which their owners reach last.
            for task in (0..share.start).rev() {
                try_task(task);
            }
            for task in (share.end..self.tasks).rev() {
                try_task(task);
            }
            self.finished.count.fetch_add(done, Release);

            self.wait_for_end_of(phase, &mut spins);
        }
    }

    /// Claims a task for this phase, unless another thread has.
    #[inline]
    fn claim(&self, task: usize, phase: usize) -> bool {
        let claims = &self.claims[task].count;
        // The plain load spares the owner's cache line when the task is already taken.
        claims.load(Relaxed) == phase
            && claims
                .compare_exchange(phase, phase + 1, AcqRel, Relaxed)
                .is_ok()
    }

    /// `spins` carries over between phases, so that many short waits also lead to a yield.
    #[inline]
    fn wait_for_end_of(&self, phase: usize, spins: &mut u32) {
        while self.finished.count.load(Relaxed) / self.tasks == phase
            && !self.abandoned.load(Relaxed)
        {
            *spins = (*spins + 1) % SPINS_PER_YIELD;
            if *spins == 0 {
                std::thread::yield_now();
            } else {
                std::hint::spin_loop();
            }
        }
    }
}

/// Releases the other threads if this one panics.
struct AbandonOnPanic<'a> {
    abandoned: &'a AtomicBool,
}

impl Drop for AbandonOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.abandoned.store(true, Relaxed);
        }
    }
}
