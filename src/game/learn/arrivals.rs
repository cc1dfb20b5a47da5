//! Measures how long the runs take to arrive at the best profiles.
//!
//! Times are in steps of the rule. They include the quiet steps that the kernel jumps over, which
//! count by their expected number.

use super::results::Best;
use crate::Estimate;
use crate::game::kernel::{BestKind, Runs};
use crate::game::model::Game;
use crate::stats::{ErrorBars, MIN_TERMS};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A run's arrival at its best profile so far.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arrival {
    rank: f64,
    time: f64,
}

/// One run's times. Checkpoints store its bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Clock {
    elapsed: f64,
    /// The arrival for each [`BestKind`].
    arrivals: [Arrival; 2],
}

impl Clock {
    /// The time at which the run reached a best profile of at least this rank, if it has.
    fn time_to_reach(&self, kind: BestKind, rank: f64) -> Option<f64> {
        let arrival = self.arrivals[kind as usize];
        (arrival.rank >= rank).then_some(arrival.time)
    }
}

/// The clocks of all runs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Arrivals {
    #[serde(with = "crate::bytes")]
    clocks: Vec<Clock>,
}

impl Arrivals {
    pub fn new(run_count: usize) -> Self {
        Self {
            clocks: vec![Clock::zeroed(); run_count],
        }
    }

    pub fn run_count(&self) -> usize {
        self.clocks.len()
    }

    /// The mean time that a run has had, unless it overflows.
    pub fn mean_elapsed(&self) -> Option<f64> {
        let total: f64 = self.clocks.iter().map(|clock| clock.elapsed).sum();
        total.is_finite().then(|| total / self.run_count() as f64)
    }

    /// Adds the stretch that the runs have just taken. `leaving` is the chance that someone
    /// experiments when all are content.
    pub fn add(&mut self, runs: &Runs, steps: u32, leaving: f64) {
        let quiet_steps = (1.0 - leaving) / leaving;
        for (clock, run) in self.clocks.iter_mut().zip(runs.views()) {
            for kind in BestKind::ALL {
                let best = run.best(kind);
                let arrival = &mut clock.arrivals[kind as usize];
                if f64::from(best.rank) > arrival.rank {
                    arrival.rank = f64::from(best.rank);
                    arrival.time = clock.elapsed + duration(best.steps, best.visits, quiet_steps);
                }
            }
            clock.elapsed += duration(steps, run.visits(), quiet_steps);
        }
    }

    /// The best profile of this kind in any run, with the mean wait for one as good.
    ///
    /// The mean is the estimator for censored exponential waits: the time that all runs waited,
    /// over the number that arrived.
    pub fn best(&self, kind: BestKind, game: &Game, runs: &Runs) -> Option<Best> {
        let leader = runs.views().max_by_key(|run| run.best(kind).rank)?;
        let top_rank = leader.best(kind).rank;
        if top_rank == 0 {
            return None;
        }
        let least_tied_rank = f64::from(top_rank) - game.agents().len() as f64;
        let arrival_time = |clock: &Clock| clock.time_to_reach(kind, least_tied_rank);
        let wait = |clock: &Clock| arrival_time(clock).unwrap_or(clock.elapsed);

        let arrived = self.clocks.iter().filter_map(arrival_time).count();
        let mean = self.clocks.iter().map(wait).sum::<f64>() / arrived as f64;
        // Each run's term in the relative error of that ratio, by the delta method.
        let terms = self.clocks.iter().map(|clock| {
            let arrivals = if arrival_time(clock).is_some() {
                1.0
            } else {
                0.0
            };
            (wait(clock) / mean - arrivals) * self.run_count() as f64 / arrived as f64
        });
        let time = Estimate::from_terms(1.0, terms)
            .scaled(mean, 0.0)
            .with_error_bars(ErrorBars::only_if(arrived >= MIN_TERMS && mean.is_finite()));

        let actions = leader.best_profile(kind);
        Some(Best {
            welfare: game.welfare(&actions),
            actions,
            reached_by: arrived as u32,
            time,
        })
    }
}

/// The time that simulated steps stand for, if each visit among them follows so many quiet steps.
fn duration(steps: u32, visits: u32, quiet_steps: f64) -> f64 {
    // The quiet steps may be infinite, and infinity times 0 is NaN.
    if visits == 0 {
        return f64::from(steps);
    }
    f64::from(steps) + quiet_steps * f64::from(visits)
}
