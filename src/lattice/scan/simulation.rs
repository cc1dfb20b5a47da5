//! One size at one temperature, or on a ladder of them, and how long it is to run.
//!
//! A simulation runs in stages that double in length. Each stage starts fresh averages, and the
//! first that passes the tests of equilibrium is kept; all before it is burn-in. To shrink its
//! errors that stage is then lengthened or, with many samples of disorder, repeated on new samples.

use crate::Result;
use crate::lattice::averages::caveat::Caveat;
use crate::lattice::averages::observables::Observables;
use crate::lattice::averages::{Averages, Summary, Temperature};
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::ensemble::{Ensemble, SavedEnsemble};
use crate::lattice::scan::options::is_temperature;
use crate::lattice::scan::results::Point;
use crate::lattice::scan::setup::Setup;
use crate::lattice::scan::tuning;
use crate::run::{MAX_SWEEPS, expect_fit};
use serde::{Deserialize, Serialize};

/// The number of measurements that the first stage averages, after a burn-in that is as long.
const FIRST_STAGE_MEASUREMENTS: u64 = 128;
/// Where the job fixes the length of each run, one sweep in so many is burn-in by default.
const SWEEPS_PER_BURN_IN_SWEEP: u64 = 5;
/// A state that hardly ever changes is given this long, in seconds of one core.
const FROZEN_SECONDS: f64 = 0.1;
/// A run is lengthened by a tenth more than its errors call for, since those are noisy.
const GROWTH_MARGIN: f64 = 1.1;
/// A run that is lengthened grows by at least this part, so that reviews stay rare.
const MIN_EXTENSION: f64 = 1.0 / 8.0;

pub(super) struct Simulation {
    pub status: Status,
    pub ensemble: Ensemble,
}

/// What a simulation is of, and how far it has got: all of it but its chains.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Status {
    /// The place of its size among the scan's sizes.
    #[serde(rename = "size")]
    pub size_index: usize,
    /// The temperature of each rung, coldest first.
    pub temperatures: Vec<f64>,
    /// Whether the scan added it, to find the critical temperature.
    is_refined: bool,
    /// The sweep count at which it is reviewed next.
    goal: u64,
    /// Whether its averages are those that will be kept.
    #[serde(rename = "is_settled")]
    is_equilibrated: bool,
    /// How many batches of samples of the disorder came before the present one.
    #[serde(rename = "batches")]
    earlier_batches: u32,
    /// The averages of each rung at the last review. This is empty before the first.
    results: Vec<Summary>,
}

/// What a checkpoint holds of a simulation.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedSimulation(Status, SavedEnsemble);

impl Status {
    fn new_ensemble(&self, setup: &Setup) -> Result<Ensemble> {
        let size = setup.sizes[self.size_index];
        tuning::new_ensemble(setup, size, &self.temperatures, self.earlier_batches)
    }

    /// Whether a saved status could be of this scan.
    fn fits(&self, setup: &Setup) -> bool {
        let has_own_temperatures = if self.is_refined {
            matches!(*self.temperatures, [only] if is_temperature(only))
        } else {
            setup.ladders().any(|ladder| ladder == self.temperatures)
        };
        let batches = u64::from(self.earlier_batches) + 1;
        self.size_index < setup.sizes.len()
            && has_own_temperatures
            && (self.results.is_empty() || self.results.len() == self.temperatures.len())
            && self.goal.saturating_mul(batches) <= MAX_SWEEPS
            && setup
                .job
                .run
                .sweeps
                .is_none_or(|sweeps| sweeps == self.goal)
    }
}

impl Simulation {
    /// A simulation of temperatures that the job asked for, with its first stage as its goal.
    pub fn new(setup: &Setup, size_index: usize, temperatures: &[f64]) -> Result<Self> {
        let job = setup.job;
        let mut status = Status {
            size_index,
            temperatures: temperatures.to_vec(),
            is_refined: false,
            goal: 0,
            is_equilibrated: false,
            earlier_batches: 0,
            results: Vec::new(),
        };
        let mut ensemble = status.new_ensemble(setup)?;
        ensemble.restart(&job.start, temperatures)?;

        let first_stage = (2 * FIRST_STAGE_MEASUREMENTS)
            .saturating_mul(ensemble.measure_every)
            .min(MAX_SWEEPS);
        status.goal = job.run.sweeps.unwrap_or(first_stage);
        let default_burn_in = match job.run.sweeps {
            Some(sweeps) => sweeps / SWEEPS_PER_BURN_IN_SWEEP,
            None => first_stage / 2,
        };
        ensemble.burn_in = BurnIn::Sweeps(job.burn_in.unwrap_or(default_burn_in));
        Ok(Self { status, ensemble })
    }

    /// A simulation of a temperature that the scan adds near the critical one.
    pub fn refined(setup: &Setup, size_index: usize, temperature: f64) -> Result<Self> {
        let mut simulation = Self::new(setup, size_index, &[temperature])?;
        simulation.status.is_refined = true;
        Ok(simulation)
    }

    pub fn save(&self) -> Result<SavedSimulation> {
        Ok(SavedSimulation(self.status.clone(), self.ensemble.save()?))
    }

    pub fn restore(setup: &Setup, saved: SavedSimulation) -> Result<Self> {
        let SavedSimulation(status, saved_ensemble) = saved;
        expect_fit(status.fits(setup))?;
        let mut ensemble = status.new_ensemble(setup)?;
        ensemble.restore(saved_ensemble)?;
        // With a burn-in that reached the goal, lengthening the kept run would add no sweeps.
        expect_fit(ensemble.burn_in.sweeps() < status.goal && ensemble.sweeps() <= status.goal)?;

        let simulation = Self { status, ensemble };
        expect_fit(simulation.is_busy() || !simulation.status.results.is_empty())?;
        Ok(simulation)
    }

    /// The only temperature or, on a ladder, the lowest.
    pub fn temperature(&self) -> f64 {
        self.status.temperatures[0]
    }

    pub fn is_equilibrated(&self) -> bool {
        self.status.is_equilibrated
    }

    pub fn sweeps_left(&self) -> u64 {
        self.status.goal.saturating_sub(self.ensemble.sweeps())
    }

    /// Whether it has yet to reach its goal.
    pub fn is_busy(&self) -> bool {
        self.sweeps_left() > 0
    }

    /// The estimated seconds that one core needs to bring it to its goal.
    pub fn seconds_left(&self) -> f64 {
        self.sweeps_left() as f64 * tuning::sweep_seconds(&self.ensemble)
    }

    /// The estimated seconds that one core would have spent on it so far.
    pub fn seconds_spent(&self) -> f64 {
        let earlier_sweeps = u64::from(self.status.earlier_batches) * self.status.goal;
        let sweeps = self.ensemble.sweeps() + earlier_sweeps;
        tuning::sweep_seconds(&self.ensemble) * sweeps as f64
    }

    /// Makes so many sweeps, and waits for them.
    pub fn sweep(&mut self, mut sweeps: u64) -> Result<()> {
        while sweeps > 0 {
            let batch = sweeps.min(self.ensemble.batch_limit());
            let temperatures = vec![self.temperature(); batch as usize];
            self.ensemble.advance(&temperatures)?;
            sweeps -= batch;
        }
        self.ensemble.settle()
    }

    /// Updates the results from the averages, and judges whether they are in equilibrium.
    pub fn review(&mut self) -> Result<()> {
        // An unfinished stage of burn-in does not replace the results of the last whole one.
        let has_results = !self.status.results.is_empty();
        if self.is_busy() && !self.status.is_equilibrated && has_results {
            return Ok(());
        }
        self.ensemble.ensure_averages()?;
        if !self.is_busy() && self.status.earlier_batches > 0 {
            self.finish_samples();
        }

        let mut results = Vec::new();
        for (averages, &last) in self.ensemble.averages.iter().zip(&self.status.temperatures) {
            let temperature = Temperature {
                last,
                is_constant: true,
            };
            results.push(averages.summarise(self.ensemble.model(), temperature));
        }
        // More burn-in would not help a state that hardly ever changes.
        self.status.is_equilibrated = results
            .iter()
            .all(|result| matches!(result.caveat, None | Some(Caveat::FROZEN)));
        self.status.results = results;
        Ok(())
    }

    /// Sets aside the means of the present samples of the disorder, if there are many.
    fn finish_samples(&mut self) {
        for averages in &mut self.ensemble.averages {
            if let Averages::ManySamples(pairs) = averages {
                pairs.finish_samples();
            }
        }
    }

    fn has_many_samples(&self) -> bool {
        matches!(self.ensemble.averages[0], Averages::ManySamples(_))
    }

    fn has_caveat(&self, caveat: Caveat) -> bool {
        let results = &self.status.results;
        results.iter().any(|result| result.caveat == Some(caveat))
    }

    /// Each temperature with its averages, as of the last review.
    pub fn results(&self) -> impl Iterator<Item = (f64, &Observables)> {
        let temperatures = self.status.temperatures.iter().copied();
        let observables = self.status.results.iter().map(|result| &result.observables);
        temperatures.zip(observables)
    }

    /// By what factor the kept run must grow for every error to meet the precision. An error is
    /// absolute or, where its average exceeds 1, relative.
    pub fn growth_needed(&self, precision: f64) -> f64 {
        let mut worst_error: f64 = 0.0;
        for result in &self.status.results {
            for (_, estimate) in result.observables.named() {
                if let Some(error) = estimate.error {
                    worst_error = worst_error.max(error / estimate.mean.abs().max(1.0));
                }
            }
        }
        if worst_error == 0.0 {
            0.0
        } else {
            (worst_error / precision).powi(2)
        }
    }

    /// Whether more work could give it errors, or smaller ones. `growth` is the factor by which its
    /// kept run should grow.
    pub fn wants_more(&self, setup: &Setup, growth: f64) -> bool {
        let run = &setup.job.run;
        let has_fixed_length = run.sweeps.is_some();
        let lacks_chains = self.has_caveat(Caveat::FewSamples) || self.has_caveat(Caveat::OneChain);
        if has_fixed_length || lacks_chains {
            return false;
        }
        if !self.status.is_equilibrated {
            return true;
        }
        if self.has_many_samples() {
            // Only more samples would help, and a job that gives its chains has fixed their number.
            return growth > 1.0 && run.chains.is_none();
        }
        growth > 1.0 || (self.has_caveat(Caveat::FROZEN) && self.seconds_spent() < FROZEN_SECONDS)
    }

    /// Sets the next goal: a new stage, new samples of the disorder, or about `seconds` more of the
    /// same run at most.
    pub fn extend(&mut self, setup: &Setup, growth: f64, seconds: f64) -> Result<()> {
        if !self.status.is_equilibrated {
            self.begin_stage()
        } else if self.has_many_samples() {
            self.begin_batch(setup)
        } else {
            self.lengthen(growth, seconds);
            Ok(())
        }
    }

    /// Makes all sweeps so far burn-in, and sets out to average as many again.
    fn begin_stage(&mut self) -> Result<()> {
        let empty = Averages::new(self.ensemble.model(), &self.ensemble.coldest().chains)?;
        let done = self.ensemble.sweeps();
        self.ensemble.averages.fill(empty);
        self.ensemble.burn_in = BurnIn::Sweeps(done);
        self.status.goal = 2 * done;
        Ok(())
    }

    /// Starts new samples of the disorder, with the burn-in and length that sufficed for the last.
    fn begin_batch(&mut self, setup: &Setup) -> Result<()> {
        self.finish_samples();
        self.status.earlier_batches += 1;
        let mut fresh = self.status.new_ensemble(setup)?;
        fresh.restart(&setup.job.start, &self.status.temperatures)?;
        fresh.burn_in = self.ensemble.burn_in;
        fresh.averages = std::mem::take(&mut self.ensemble.averages);
        self.ensemble = fresh;
        Ok(())
    }

    /// Moves the goal on, so that the kept run grows by `growth` if `seconds` allow it.
    fn lengthen(&mut self, growth: f64, seconds: f64) {
        let done = self.ensemble.sweeps();
        let kept = self.kept_sweeps() as f64;
        let wanted = if growth > 1.0 {
            kept * (GROWTH_MARGIN * growth - 1.0)
        } else {
            // A frozen run has no errors to go by, and is doubled.
            kept
        };
        let affordable = seconds / tuning::sweep_seconds(&self.ensemble);
        let extension = wanted.min(affordable).max(kept * MIN_EXTENSION);
        self.status.goal = done + extension.ceil() as u64;
    }

    /// The number of sweeps that have been made since the burn-in.
    pub fn kept_sweeps(&self) -> u64 {
        let burn_in = self.ensemble.burn_in.sweeps();
        self.ensemble.sweeps().saturating_sub(burn_in)
    }

    /// The report of each temperature, as of the last review.
    pub fn points(&self) -> Vec<Point> {
        let model = self.ensemble.model();
        let swap_rates = match &self.ensemble.tempering {
            Some(tempering) => tempering.rates().swap_rates,
            None => Vec::new(),
        };

        // A later batch of samples has no part in the averages until it is finished.
        let mut batches = self.status.earlier_batches + 1;
        let mut sweeps = self.ensemble.sweeps();
        if self.status.earlier_batches > 0 && self.is_busy() {
            batches -= 1;
            sweeps = self.status.goal;
        }

        let mut points = Vec::new();
        for (rung, (temperature, observables)) in self.results().enumerate() {
            points.push(Point {
                size: model.size.width,
                shape: model.size,
                temperature,
                refined: self.status.is_refined,
                rule: self.ensemble.rule(),
                chains: self.ensemble.coldest().chains.len() as u32 * batches,
                sweeps,
                burn_in: self.ensemble.burn_in.sweeps(),
                swap_rate: swap_rates.get(rung).copied(),
                observables: observables.clone(),
            });
        }
        points
    }
}
