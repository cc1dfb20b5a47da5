//! The run that yields the samples and their averages.

use super::speed::TimeBudget;
use super::trial::Mixing;
use super::walkers::{Measurements, Walkers};
use crate::quadratic::Domain;
use crate::quadratic::kernel::SavedReplicas;
use crate::run::{Batch, Chains, Cursor, Flow, MAX_SWEEPS, Tempering, Tracer, expect_fit};
use crate::stats::ErrorBars;
use crate::{Array, Error, Estimate, Result, Saved, TemperingRates};
use serde::{Deserialize, Serialize};

pub(super) const TRACE_COLUMNS: [&str; 2] = ["sweep", "mean_energy"];

/// When the walkers are measured.
#[derive(Clone, Copy)]
pub(super) struct Spacing {
    /// The sweeps before those of the first measurement.
    pub burn_in: u64,
    /// The sweeps of each measurement.
    pub thin: u64,
}

impl Spacing {
    /// The length of a run with so many measurements.
    pub fn sweeps_for(self, measurements: u64) -> u64 {
        measurements
            .saturating_mul(self.thin)
            .saturating_add(self.burn_in)
    }

    fn measurements_in(self, sweeps: u64) -> u64 {
        sweeps.saturating_sub(self.burn_in) / self.thin
    }
}

/// A job's state in a checkpoint. Nothing is saved before the trials have ended.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedCollector {
    pub mixing: Mixing,
    cursor: Cursor,
    replicas: SavedReplicas,
    tempering: Tempering,
    #[serde(rename = "seen")]
    measurements: Measurements,
    #[serde(with = "crate::bytes")]
    samples: Vec<i8>,
    drawn: u64,
    /// Format 1 lacks it.
    #[serde(default)]
    rates: Option<TemperingRates>,
    /// The number of walkers, which a time limit may have lowered. Format 1 lacks it.
    #[serde(default)]
    pub walkers: Option<u32>,
}

/// Sweeps walkers, and takes a sample from each at every measurement. It reaches its target with
/// the last sample that is wanted, or that there is time for.
pub(super) struct Collector<'a> {
    pub walkers: Walkers<'a>,
    pub mixing: &'a Mixing,
    pub spacing: Spacing,
    pub measurements: Measurements,
    pub domain: Domain,
    /// A state of the whole model, with the held variables at their values.
    pub template: Vec<i8>,
    /// The states by sample and variable, unless no one is to read them.
    pub samples: Option<Vec<i8>>,
    /// The number of samples that was asked for. The last measurement may have some to spare, which
    /// count in the averages only.
    pub wanted: u64,
    pub drawn: u64,
    /// The ladder's rates at the last measurement, which later sweeps of a run that is cut short
    /// must not change.
    pub rates: Option<TemperingRates>,
    pub tracer: Tracer<'a>,
    /// False after an interrupted trial, whose findings a resumed job must not take up.
    pub may_be_saved: bool,
    /// Its deadline is the last moment to begin a measurement.
    pub budget: Option<TimeBudget<'a>>,
}

impl Collector<'_> {
    pub fn is_complete(&self) -> bool {
        self.drawn == self.wanted
    }

    /// The length of the whole run.
    pub fn sweeps(&self) -> u64 {
        let measurements = self.wanted.div_ceil(self.walkers.count() as u64);
        self.spacing.sweeps_for(measurements)
    }

    /// Goes on from a checkpoint, and returns where the run stood.
    pub fn restore(&mut self, saved: SavedCollector) -> Result<Cursor> {
        let lacks_samples =
            saved.drawn > 0 && saved.samples.is_empty() && !self.template.is_empty();
        if lacks_samples && self.samples.is_some() {
            let cause = "was saved by a run that kept no samples, so they cannot be written";
            return Err(Error::Checkpoint(cause.into()));
        }
        expect_fit(self.fits(&saved))?;
        self.walkers.replicas.restore(&saved.replicas)?;
        expect_fit(self.walkers.replicas.sweeps <= MAX_SWEEPS)?;
        saved.tempering.place(self.walkers.replicas.rungs_mut());
        self.walkers.tempering = saved.tempering;
        self.walkers.sweeps = saved.cursor.done;
        self.measurements = saved.measurements;
        self.drawn = saved.drawn;
        self.rates = saved.rates;
        if let Some(samples) = &mut self.samples {
            *samples = saved.samples;
        }
        Ok(saved.cursor)
    }

    fn fits(&self, saved: &SavedCollector) -> bool {
        let values = saved.drawn.checked_mul(self.template.len() as u64);
        let has_samples = self.samples.is_none() || values == Some(saved.samples.len() as u64);
        let measured = self.spacing.measurements_in(saved.cursor.done);
        let due = measured.saturating_mul(self.walkers.count() as u64);
        let is_on_course = saved.drawn == self.wanted || saved.drawn == due.min(self.wanted);
        has_samples
            && is_on_course
            && saved.measurements.has_shape_of(&self.measurements)
            && saved.tempering.ladder == self.mixing.ladder
            && saved.tempering.has_shape_of(&self.walkers.tempering)
    }

    /// The job's state, unless it must not be saved. A complete run's cursor is not read again.
    pub fn saved(&self, cursor: Cursor) -> Result<Option<Saved>> {
        if !self.may_be_saved {
            return Ok(None);
        }
        let state = SavedCollector {
            mixing: self.mixing.clone(),
            cursor,
            replicas: self.walkers.replicas.save()?,
            tempering: self.walkers.tempering.clone(),
            measurements: self.measurements.clone(),
            samples: self.samples.clone().unwrap_or_default(),
            drawn: self.drawn,
            rates: self.rates.clone(),
            walkers: Some(self.walkers.count() as u32),
        };
        Saved::new(&state).map(Some)
    }

    /// For a run that ended before its first measurement: makes that now, and shortens the spacing
    /// to match, so that there are settings which give the same samples.
    pub fn measure_early(&mut self) -> Result<()> {
        let done = self.walkers.sweeps;
        let thin = self.spacing.thin.min(done);
        self.spacing = Spacing {
            burn_in: done - thin,
            thin,
        };
        self.may_be_saved = false;
        self.measure()
    }

    fn measure(&mut self) -> Result<()> {
        let model_indices = &self.walkers.graph.model_indices;
        self.walkers.measure(&mut self.measurements, |state| {
            if self.drawn == self.wanted {
                return;
            }
            self.drawn += 1;
            if let Some(samples) = &mut self.samples {
                let start = samples.len();
                samples.extend(&self.template);
                for (&index, is_on) in model_indices.iter().zip(state) {
                    samples[start + index as usize] = self.domain.value(is_on);
                }
            }
        })?;
        if self.walkers.is_tempered() {
            self.rates = Some(self.walkers.tempering.rates());
        }
        if self.tracer.is_wanted() {
            let row = [self.walkers.sweeps as f64, self.energy().mean];
            self.tracer.push(&row)?;
        }
        Ok(())
    }

    /// The mean energy so far, in the model's units. Its error presumes equilibrium.
    pub fn energy(&self) -> Estimate {
        let graph = self.walkers.graph;
        let base = graph.energy(self.measurements.base_energy.unwrap_or(0));
        let above_base = self.measurements.energy.estimate(0, ErrorBars::Reported);
        above_base.scaled(graph.quantum, base)
    }

    /// The mean value of each of the model's variables. A held variable's is exact, and
    /// `error_bars` concerns only the others.
    pub fn marginals(&self, error_bars: ErrorBars) -> Vec<Estimate> {
        let exact = |&value: &i8| Estimate {
            mean: value.into(),
            error: Some(0.0),
        };
        let mut marginals: Vec<Estimate> = self.template.iter().map(exact).collect();

        let tally = &self.measurements.variables;
        let off = f64::from(self.domain.value(false));
        // A value that was never seen may still have a chance of about one in so many.
        let least_error = 1.0 / tally.samples();
        for (variable, &index) in self.walkers.graph.model_indices.iter().enumerate() {
            let mut share_on = tally.estimate(variable, error_bars);
            share_on.error = share_on.error.map(|error| error.max(least_error));
            marginals[index as usize] = share_on.scaled(1.0 - off, off);
        }
        marginals
    }

    /// How the ladder worked, if there is one.
    pub fn tempering_rates(&self) -> Option<TemperingRates> {
        if !self.walkers.is_tempered() {
            return None;
        }
        let present = || self.walkers.tempering.rates();
        Some(self.rates.clone().unwrap_or_else(present))
    }

    /// The samples, if they were kept.
    pub fn into_states(self) -> Result<Option<Array<i8>>> {
        let Some(samples) = self.samples else {
            return Ok(None);
        };
        let shape = vec![self.drawn as usize, self.template.len()];
        Array::new(shape, samples).map(Some)
    }
}

impl Chains for Collector<'_> {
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
        self.spacing
            .sweeps_for(self.spacing.measurements_in(done) + 1)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.walkers.advance(batch)
    }

    fn pause(&mut self, _done: u64) -> Result<Flow> {
        self.measure()?;
        // Sweeps that were planned at the speed of the burn-in take far longer with measurements.
        let is_out_of_time = self.budget.is_some_and(|budget| !budget.allows(0.0));
        Ok(if self.is_complete() || is_out_of_time {
            Flow::TargetReached
        } else {
            Flow::Continue
        })
    }

    fn save(&mut self, cursor: Cursor) -> Result<Option<Saved>> {
        self.saved(cursor)
    }
}
