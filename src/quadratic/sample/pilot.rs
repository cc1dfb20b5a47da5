//! Trial runs that find how far apart samples must be, and whether tempering is needed.

use super::walkers::{EXCHANGE_EVERY, Measurements, Walkers};
use crate::quadratic::kernel::Simulator;
use crate::{Control, Estimate, Progress, Result, Schedule};
use std::time::Instant;

/// Enough walkers that the scatter of their means is known to an eighth, and that a well with a
/// basin of a few percent is entered. Tempered ones cost more, and travel between wells themselves.
const PLAIN_WALKERS: u32 = 128;
const TEMPERED_WALKERS: u32 = 64;
const LOOKS: u64 = 16;
/// Looks are far enough apart when this many are worth one independent look, at worst.
const INEFFICIENCY: f64 = 2.0;
/// That allows a correlation of a third from look to look. Samples lie this many looks apart, for under 0.04.
const LOOKS_PER_SAMPLE: u64 = 3;
/// Plain chains that need a wider gap than this are better tempered, if that is allowed.
const WIDEST_PLAIN_GAP: u64 = 128;
/// A variable that is on less often than this, or off, is not judged by its own small variance.
const RARE: f64 = 0.004;
/// Energy differences below this part of the temperature say nothing about mixing.
const NEGLIGIBLE_ENERGY: f64 = 0.01;
/// The first ladder, and the bounds on the final one.
const TRIAL_RUNGS: usize = 32;
const RUNGS: (usize, usize) = (4, 128);

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Mixing {
    pub ladder: Vec<f64>,
    pub burn_in: u64,
    pub thin: u64,
    /// False if the walkers still disagreed when the work or time allowed ran out.
    pub is_reached: bool,
}

pub(super) struct Pilot<'a> {
    pub simulator: &'a Simulator<'a>,
    pub control: &'a Control,
    pub deadline: Option<Instant>,
    /// The best state known. Half the walkers start there, so that a deep well which random starts
    /// would miss shows as disagreement.
    pub best_state: &'a [bool],
    /// Edges that may still be read.
    pub work: f64,
    /// Tells the trial runs' random numbers apart.
    pub runs: u32,
}

impl<'a> Pilot<'a> {
    /// Plain chains if they mix, and otherwise a ladder up to `hottest`.
    pub fn choose(&mut self, temperature: f64, hottest: f64) -> Result<Mixing> {
        let reserve = 0.9 * self.work;
        self.work -= reserve;
        let plain = self.time(vec![temperature], WIDEST_PLAIN_GAP)?;
        self.work = self.work.max(0.0) + reserve;
        if plain.is_reached || self.is_out_of_time() {
            return Ok(plain);
        }
        let ladder = self.build_ladder(temperature, hottest)?;
        self.time(ladder, u64::MAX)
    }

    /// Doubles the gap between looks until the walkers agree as independent samples would.
    pub fn time(&mut self, ladder: Vec<f64>, widest_gap: u64) -> Result<Mixing> {
        let is_tempered = ladder.len() > 1;
        let count = if is_tempered {
            TEMPERED_WALKERS
        } else {
            PLAIN_WALKERS
        };
        let mut walkers = self.start(&ladder, count)?;
        walkers.replicas.set_states(|chain| {
            (chain / ladder.len() % 2 == 1).then(|| self.best_state.iter().copied())
        })?;
        let negligible = NEGLIGIBLE_ENERGY * ladder[0] / self.simulator.graph.quantum;
        let (mut gap, mut earlier) = (if is_tempered { EXCHANGE_EVERY } else { 1 }, None);
        loop {
            let mut seen = Measurements::new(self.simulator.graph.variables(), count as usize)?;

            for _ in 0..LOOKS {
                self.advance(&mut walkers, gap)?;
                walkers.measure(&mut seen, |_| {})?;
            }
            // Walkers that relax together agree with each other, so they must also agree with their past.
            let (base, energy) = (seen.base_energy.unwrap_or(0), seen.energy.estimate(0, true));
            let is_steady = earlier.is_some_and(|(earlier_base, before): (i64, Estimate)| {
                energy.is_near(
                    before.scaled(1.0, (earlier_base - base) as f64),
                    4.0,
                    negligible,
                )
            });
            let slowest = seen
                .variables
                .inefficiency(RARE)
                .max(seen.energy.inefficiency(negligible * negligible));
            let agree = slowest <= INEFFICIENCY;
            let is_reached =
                is_steady && agree && (!is_tempered || walkers.tempering.trips_per_chain() >= 1.0);
            let next_work = self.cost(&walkers, 2 * gap * LOOKS);
            if is_reached
                || gap >= widest_gap
                || (earlier.is_some() && next_work > self.work)
                || self.is_out_of_time()
            {
                return Ok(Mixing {
                    ladder,
                    burn_in: walkers.sweeps,
                    thin: LOOKS_PER_SAMPLE * gap,
                    is_reached: is_reached && !self.is_out_of_time(),
                });
            }
            // The first looks include the fall from the random start, and prove nothing about the gap.
            gap *= if earlier.is_some() { 2 } else { 1 };
            earlier = Some((base, energy));
        }
    }

    fn build_ladder(&mut self, coldest: f64, hottest: f64) -> Result<Vec<f64>> {
        let mut ladder: Vec<f64> = Schedule::geometric(coldest, hottest.max(2.0 * coldest))?
            .temperatures(TRIAL_RUNGS as u64)
            .collect();
        for sweeps in [64, 128, 256, 512] {
            let mut walkers = self.start(&ladder, 4)?;
            self.advance(&mut walkers, sweeps)?;
            let rungs = ((2.0 * walkers.tempering.barrier()) as usize + 2)
                .next_power_of_two()
                .clamp(RUNGS.0, RUNGS.1);
            ladder = walkers.tempering.respaced(rungs);
        }
        ladder[0] = coldest;
        Ok(ladder)
    }

    fn start(&mut self, ladder: &[f64], count: u32) -> Result<Walkers<'a>> {
        self.runs += 1;
        Walkers::new(self.simulator, ladder, 0, count, self.runs)
    }

    fn cost(&self, walkers: &Walkers, sweeps: u64) -> f64 {
        // An exchange measures the chains, and costs the host a good deal for each besides.
        let exchanges = if walkers.tempering.ladder.len() > 1 {
            0.5 * self.simulator.graph.sweep_cost() + 3000.0
        } else {
            0.0
        };
        (self.simulator.graph.sweep_cost() + exchanges)
            * walkers.replicas.chains() as f64
            * sweeps as f64
    }

    /// Stops short when time runs out.
    fn advance(&mut self, walkers: &mut Walkers, sweeps: u64) -> Result<()> {
        let (end, started, allowed) = (walkers.sweeps + sweeps, Instant::now(), self.work);
        while walkers.sweeps < end && !self.is_out_of_time() {
            walkers.advance((end - walkers.sweeps).min(8))?;
        }
        self.work -= self.cost(walkers, sweeps);
        let (fraction, rate) = (
            (self.cost(walkers, walkers.sweeps) / allowed).clamp(0.0, 1.0),
            sweeps as f64 / started.elapsed().as_secs_f64(),
        );
        self.control.report(Progress {
            phase: "measuring mixing",
            fraction,
            rate,
            unit: "sweeps",
        });
        Ok(())
    }

    fn is_out_of_time(&self) -> bool {
        self.control.is_over(self.deadline)
    }
}
