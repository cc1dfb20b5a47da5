//! Trial runs that find how far apart samples must be, and whether tempering is needed.
//!
//! A trial goes in rounds of evenly spaced measurements. It doubles the gap between them until the
//! walkers' means agree as those of independent samples would, and the energy no longer drifts.

use super::speed::{Speed, TimeBudget};
use super::walkers::{EXCHANGE_EVERY, Measurements, Walkers};
use crate::quadratic::kernel::Simulator;
use crate::run::{
    Batch, Chains, Cursor, Deadline, Flow, MAX_SWEEPS, Outcome, Plan, Session, check_ladder,
};
use crate::stats::ErrorBars;
use crate::{Estimate, Ladder, Result, Schedule, Stop};
use serde::{Deserialize, Serialize};

/// Enough walkers that the scatter of their means is known to an eighth, and that a well with a
/// basin of a few percent is entered.
const PLAIN_WALKERS: u32 = 128;
/// Tempered walkers cost more, and travel between wells themselves.
const TEMPERED_WALKERS: u32 = 64;
const MEASUREMENTS_PER_ROUND: u64 = 16;
/// No trial has a verdict before the end of its second round.
const MIN_MEASUREMENTS: u64 = 2 * MEASUREMENTS_PER_ROUND;
/// A trial may read this many edges, which takes a fraction of a second, even if its verdict can
/// no longer give the averages errors. It still gives log Z one, and tells what the chains need.
pub(super) const BRIEF_TRIAL_WORK: f64 = 2e10;
/// Measurements are far enough apart when this many are worth an independent one, at worst.
const MAX_INEFFICIENCY: f64 = 2.0;
/// That inefficiency allows a correlation of a third across a gap. Samples lie this many gaps
/// apart, which brings it under 0.04.
const GAPS_PER_SAMPLE: u64 = 3;
/// Plain chains that need a wider gap than this many sweeps are better tempered.
const WIDEST_PLAIN_GAP: u64 = 128;
/// While plain chains are tried, this part of the work is kept back for tempering.
const TEMPERING_SHARE: f64 = 0.9;
/// A variable that is on less often than this, or off, is not judged by its own small variance.
const RARE: f64 = 0.004;
/// Energy differences below this part of the temperature say nothing about mixing.
const NEGLIGIBLE_ENERGY: f64 = 0.01;
/// The standard errors by which the energy of one round may differ from that of the round before.
const MAX_DRIFT: f64 = 4.0;

/// A ladder is tuned by runs of these lengths, and respaced after each.
const TUNING_SWEEPS: [u64; 4] = [64, 128, 256, 512];
const TUNING_WALKERS: u32 = 4;
const UNTUNED_RUNGS: u64 = 32;
const MIN_RUNGS: usize = 4;
const MAX_RUNGS: usize = 128;

// Each run's number addresses its random numbers. The samples have run 0.
const FIRST_TRIAL_RUN: u32 = 1;
const FIRST_TUNING_RUN: u32 = FIRST_TRIAL_RUN + 1;
const TUNED_TRIAL_RUN: u32 = FIRST_TUNING_RUN + TUNING_SWEEPS.len() as u32;

/// What the last trial found.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mixing {
    /// The temperatures, from the wanted one up. Plain chains have that one alone.
    pub ladder: Vec<f64>,
    /// The sweeps that the trial made. If it was skipped, those that there is time for.
    pub burn_in: u64,
    /// The sweeps that should lie between a walker's samples.
    pub thin: u64,
    /// False if the walkers still disagreed when the trial had to end.
    pub is_reached: bool,
    /// True if there was no time for a trial. Format 1 lacks it.
    #[serde(default)]
    pub is_skipped: bool,
}

impl Mixing {
    /// What a trial of no sweeps finds.
    fn unknown(ladder: Vec<f64>) -> Self {
        Self {
            burn_in: 0,
            thin: GAPS_PER_SAMPLE * first_gap(&ladder),
            is_reached: false,
            is_skipped: false,
            ladder,
        }
    }

    /// The sweeps that the trial made.
    pub fn trial_sweeps(&self) -> u64 {
        if self.is_skipped { 0 } else { self.burn_in }
    }

    pub fn is_tempered(&self) -> bool {
        self.ladder.len() > 1
    }

    /// Whether a trial at this temperature could have found it, as one from a checkpoint may not.
    pub fn is_sound(&self, temperature: f64) -> bool {
        self.ladder.first() == Some(&temperature)
            && check_ladder(temperature, &self.ladder[1..]).is_ok()
            && self.burn_in <= MAX_SWEEPS
            && (1..=MAX_SWEEPS).contains(&self.thin)
    }

    /// The run that the trial had by default, in a job that asked for this ladder.
    pub fn default_run(&self, asked: &Ladder) -> u32 {
        if self.is_tempered() && asked.temperatures().is_none() {
            TUNED_TRIAL_RUN
        } else {
            FIRST_TRIAL_RUN
        }
    }

    /// The work of the trial, as a number of edges read. `walkers` are any on the same ladder.
    pub fn cost(&self, walkers: &Walkers) -> f64 {
        let trial_chains = walker_count(&self.ladder) as usize * self.ladder.len();
        walkers.cost(self.burn_in) * trial_chains as f64 / walkers.replicas.chains() as f64
    }
}

fn walker_count(ladder: &[f64]) -> u32 {
    if ladder.len() > 1 {
        TEMPERED_WALKERS
    } else {
        PLAIN_WALKERS
    }
}

/// The sweeps between the measurements of a trial's first two rounds.
fn first_gap(ladder: &[f64]) -> u64 {
    if ladder.len() > 1 { EXCHANGE_EVERY } else { 1 }
}

/// The time of the shortest trial on this ladder that has a verdict.
pub(super) fn shortest_trial_seconds(ladder: &[f64], speed: &Speed) -> f64 {
    let walkers = walker_count(ladder) as usize;
    let sweeps = first_gap(ladder) as f64 * speed.sweep_seconds(walkers * ladder.len());
    MIN_MEASUREMENTS as f64 * (sweeps + speed.measurement_seconds(walkers, ladder.len()))
}

/// Runs a job's trials.
pub(super) struct Trials<'a> {
    pub simulator: &'a Simulator<'a>,
    pub session: &'a Session<'a>,
    pub temperature: f64,
    /// The top of a ladder.
    pub hottest: f64,
    /// The best state known. Half the walkers start there, so that a deep well which random starts
    /// would miss shows as disagreement. Without one there is no trial.
    pub best_state: Option<&'a [bool]>,
    /// That of the whole job, of which `deadline` is the trials' share.
    pub budget: Option<TimeBudget<'a>>,
    pub deadline: Option<Deadline>,
    /// The edges that may still be read. It is infinite where time or sweeps are the bound.
    pub work_left: f64,
    /// The most sweeps of each trial.
    pub max_sweeps: Option<u64>,
    /// The most sweeps after which a verdict can vouch for the burn-in, if the job fixes that.
    pub useful_sweeps: Option<u64>,
    /// The run of every trial, in place of the defaults.
    pub given_run: Option<u32>,
    /// Why the trials are being given up, if they are.
    pub cut: Option<Cut>,
}

/// What can cut a run short.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cut {
    OutOfTime,
    Interrupted,
}

impl<'a> Trials<'a> {
    /// Measures the mixing of chains on this ladder, which it finds first if it is not given.
    pub fn run(&mut self, ladder: &Ladder) -> Result<Mixing> {
        if let Some(above) = ladder.temperatures() {
            let ladder = [&[self.temperature], above].concat();
            return self.measure(ladder, FIRST_TRIAL_RUN, self.last_patience());
        }
        if *ladder == Ladder::Always {
            let ladder = self.tune_ladder()?;
            return self.measure(ladder, TUNED_TRIAL_RUN, self.last_patience());
        }

        let plain = self.try_plain_chains()?;
        if plain.is_reached || self.cut.is_some() {
            return Ok(plain);
        }
        let ladder = self.tune_ladder()?;
        if self.cut.is_some() {
            return Ok(plain);
        }
        let tempered = self.measure(ladder, TUNED_TRIAL_RUN, self.last_patience())?;
        Ok(if tempered.is_skipped { plain } else { tempered })
    }

    /// The patience of a trial that has no ladder to choose.
    fn last_patience(&self) -> Patience {
        self.useful_sweeps
            .map_or(Patience::Endless, Patience::Sweeps)
    }

    fn try_plain_chains(&mut self) -> Result<Mixing> {
        let reserve = if self.work_left.is_finite() {
            TEMPERING_SHARE * self.work_left
        } else {
            0.0
        };
        self.work_left -= reserve;
        let ladder = vec![self.temperature];
        let plain = self.measure(ladder, FIRST_TRIAL_RUN, Patience::Gap(WIDEST_PLAIN_GAP))?;
        self.work_left = self.work_left.max(0.0) + reserve;
        Ok(plain)
    }

    /// Runs one trial.
    fn measure(
        &mut self,
        ladder: Vec<f64>,
        default_run: u32,
        patience: Patience,
    ) -> Result<Mixing> {
        if self.max_sweeps == Some(0) {
            return Ok(Mixing::unknown(ladder));
        }
        let has_time = self
            .budget
            .is_none_or(|budget| budget.allows(shortest_trial_seconds(&ladder, &budget.speed)));
        let Some(best_state) = self.best_state.filter(|_| has_time) else {
            self.cut.get_or_insert(Cut::OutOfTime);
            return Ok(Mixing {
                is_skipped: true,
                ..Mixing::unknown(ladder)
            });
        };

        let count = walker_count(&ladder);
        let run = self.given_run.unwrap_or(default_run);
        let mut walkers = Walkers::new(self.simulator, &ladder, 0, count, run)?;
        walkers.replicas.set_states(|chain| {
            let walker = chain / ladder.len();
            (walker % 2 == 1).then(|| best_state.iter().copied())
        })?;

        let mut trial = Trial::new(walkers, patience, self.work_left)?;
        self.sweep(&mut trial, "measuring mixing", self.max_sweeps)?;
        self.work_left = trial.work_left;
        Ok(Mixing {
            ladder,
            burn_in: trial.walkers.sweeps,
            thin: GAPS_PER_SAMPLE * trial.gap,
            is_reached: trial.has_mixed,
            is_skipped: false,
        })
    }

    /// Finds a ladder whose pairs all reject equally often, with about two rungs for each rejection
    /// along it.
    fn tune_ladder(&mut self) -> Result<Vec<f64>> {
        let hottest = self.hottest.max(2.0 * self.temperature);
        let mut ladder: Vec<f64> = Schedule::geometric(self.temperature, hottest)?
            .temperatures(UNTUNED_RUNGS)
            .collect();
        for (run, sweeps) in (FIRST_TUNING_RUN..).zip(TUNING_SWEEPS) {
            let mut walkers = Walkers::new(self.simulator, &ladder, 0, TUNING_WALKERS, run)?;
            self.sweep(&mut walkers, "tuning the ladder", Some(sweeps))?;
            if self.cut.is_some() {
                break;
            }
            self.work_left -= walkers.cost(sweeps);
            let rungs = (2.0 * walkers.tempering.barrier()) as usize + 2;
            let rungs = rungs.next_power_of_two().clamp(MIN_RUNGS, MAX_RUNGS);
            ladder = walkers.tempering.respaced(rungs);
        }
        ladder[0] = self.temperature;
        Ok(ladder)
    }

    /// Sweeps until the chains stop or have made `sweeps`, and notes if something else came first.
    fn sweep(
        &mut self,
        chains: &mut dyn Chains,
        phase: &'static str,
        sweeps: Option<u64>,
    ) -> Result<()> {
        let plan = Plan {
            phase,
            schedule: Schedule::constant(self.temperature)?,
            sweeps,
            deadline: self.deadline,
            from: Cursor::default(),
        };
        let Outcome { stop, done, .. } = self.session.sweep(chains, &plan)?;
        if stop == Stop::Interrupted {
            self.cut = Some(Cut::Interrupted);
        } else if stop == Stop::Done && Some(done) != sweeps {
            self.cut.get_or_insert(Cut::OutOfTime);
        }
        Ok(())
    }
}

/// When a trial whose walkers do not mix gives up, if it has work and time left.
#[derive(Clone, Copy)]
enum Patience {
    Endless,
    /// After a round with this gap.
    Gap(u64),
    /// Before a round that would end after this many sweeps, unless the trial is still brief then.
    Sweeps(u64),
}

/// One trial in progress. It reaches its target when it has a verdict, whichever that is.
struct Trial<'a> {
    walkers: Walkers<'a>,
    /// The sweeps between measurements.
    gap: u64,
    patience: Patience,
    /// The edges that may still be read.
    work_left: f64,
    /// The sweep count at which the round in progress began.
    round_start: u64,
    round: Measurements,
    /// The energy of the round before.
    previous: Option<RoundEnergy>,
    has_mixed: bool,
}

/// A round's mean energy, in the graph's units.
#[derive(Clone, Copy)]
struct RoundEnergy {
    base: i64,
    above_base: Estimate,
}

impl RoundEnergy {
    fn of(round: &Measurements) -> Self {
        Self {
            base: round.base_energy.unwrap_or(0),
            above_base: round.energy.estimate(0, ErrorBars::Reported),
        }
    }

    fn is_near(self, other: Self, slack: f64) -> bool {
        let shift = (other.base - self.base) as f64;
        let other = other.above_base.scaled(1.0, shift);
        self.above_base.is_near(other, MAX_DRIFT, slack)
    }
}

impl<'a> Trial<'a> {
    fn new(walkers: Walkers<'a>, patience: Patience, work_left: f64) -> Result<Self> {
        Ok(Self {
            gap: first_gap(&walkers.tempering.ladder),
            patience,
            work_left,
            round_start: 0,
            round: walkers.empty_measurements()?,
            previous: None,
            has_mixed: false,
            walkers,
        })
    }

    /// Judges the round that has just ended, and begins the next if there is to be one.
    fn end_round(&mut self) -> Result<Flow> {
        self.has_mixed = self.shows_mixing();
        // The first round includes the fall from the random start, and proves nothing about the
        // gap. So there is always a second, with the same gap.
        let is_first_round = self.previous.is_none();
        let next_cost = self.walkers.cost(2 * self.gap * MEASUREMENTS_PER_ROUND);
        let is_out_of_work = !is_first_round && next_cost > self.work_left;
        if self.has_mixed || self.is_out_of_patience() || is_out_of_work {
            return Ok(Flow::TargetReached);
        }

        if !is_first_round {
            self.gap *= 2;
        }
        self.previous = Some(RoundEnergy::of(&self.round));
        self.round_start = self.walkers.sweeps;
        self.round = self.walkers.empty_measurements()?;
        Ok(Flow::Continue)
    }

    fn is_out_of_patience(&self) -> bool {
        match self.patience {
            Patience::Endless => false,
            Patience::Gap(widest) => self.gap >= widest,
            Patience::Sweeps(most) => {
                // Each round is as long as all before it.
                let next_end = 2 * self.walkers.sweeps;
                next_end > most && self.walkers.cost(next_end) > BRIEF_TRIAL_WORK
            }
        }
    }

    fn shows_mixing(&self) -> bool {
        let tempering = &self.walkers.tempering;
        let negligible = NEGLIGIBLE_ENERGY * tempering.ladder[0] / self.walkers.graph.quantum;

        // Walkers that relax together agree with each other, so they must also agree with their past.
        let energy = RoundEnergy::of(&self.round);
        let is_steady = self
            .previous
            .is_some_and(|previous| energy.is_near(previous, negligible));

        let of_variables = self.round.variables.inefficiency(RARE);
        let of_energy = self.round.energy.inefficiency(negligible * negligible);
        let walkers_agree = of_variables.max(of_energy) <= MAX_INEFFICIENCY;

        let has_travelled = !self.walkers.is_tempered() || tempering.trips_per_chain() >= 1.0;
        is_steady && walkers_agree && has_travelled
    }
}

impl Chains for Trial<'_> {
    fn unit(&self) -> &'static str {
        self.walkers.unit()
    }

    fn work_per_sweep(&self) -> f64 {
        self.walkers.work_per_sweep()
    }

    fn batch_limit(&self) -> u64 {
        self.walkers.batch_limit()
    }

    fn next_pause(&self, done: u64) -> u64 {
        let measured = (done - self.round_start) / self.gap;
        self.round_start + (measured + 1) * self.gap
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.walkers.advance(batch)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        self.work_left -= self.walkers.cost(self.gap);
        self.walkers.measure(&mut self.round, |_| {})?;
        if done < self.round_start + MEASUREMENTS_PER_ROUND * self.gap {
            return Ok(Flow::Continue);
        }
        self.end_round()
    }
}
