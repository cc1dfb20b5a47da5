//! A lattice job as the run loop sees it: sweeps, with pauses for the observer, for correlations and
//! for the test of the target.

use crate::lattice::averages::correlation::{self, Correlations, DomainSize, Profile, Profiles};
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::ensemble::{Ensemble, SavedEnsemble, TRACE_HEADER};
use crate::lattice::job::format1;
use crate::lattice::job::options::Job;
use crate::lattice::job::results::Event;
use crate::run::{Batch, Chains, Cursor, Flow, Session, SharedObserver, Tracer, expect_fit};
use crate::stats::ErrorBars;
use crate::{Result, Saved};
use fearless_simd::Level;
use serde::{Deserialize, Serialize};

/// The part of a run that is burn-in by default.
pub(super) const BURN_IN_SHARE: f64 = 0.2;
/// Spin updates between tests of whether the target is reached, which is a millisecond's worth.
const UPDATES_PER_TARGET_TEST: f64 = 4e7;
const MIN_SWEEPS_PER_TARGET_TEST: f64 = 10.0;
const MAX_SWEEPS_PER_TARGET_TEST: f64 = 100.0;
/// Sweeps are given this many times as long as correlations, which so take a third of a run.
const SWEEP_TIME_PER_PROFILE_TIME: f64 = 2.0;
/// The size of domains is measured at sweep counts that are evenly spaced in their logarithm.
const DOMAIN_POINTS_PER_DECADE: u32 = 10;
/// No run makes 10^16 sweeps.
const DOMAIN_DECADES: u32 = 16;

pub(super) struct Sampler<'a, 'o> {
    pub ensemble: Ensemble,
    /// The temperature of the latest sweep.
    pub temperature: f64,
    /// The size of domains over time, if it is wanted.
    pub domain_sizes: Option<Vec<DomainSize>>,
    /// The series of correlations, if they are wanted.
    profiles: Option<Profiles>,
    /// The run stops when a chain's energy per spin is at most this.
    target: Option<f64>,
    observer: &'a SharedObserver<'o, Job>,
    tracer: Tracer<'a>,
    level: Level,
}

/// What a checkpoint holds of a lattice job.
#[derive(Serialize, Deserialize)]
struct State {
    cursor: Cursor,
    ensemble: SavedEnsemble,
    temperature: f64,
    profiles: Option<Profiles>,
    domain_sizes: Option<Vec<DomainSize>>,
}

impl<'a, 'o> Sampler<'a, 'o> {
    /// Prepares the measurements that the observer wants. `temperature` is that of the first sweep.
    pub fn new(
        mut ensemble: Ensemble,
        temperature: f64,
        target: Option<f64>,
        session: &Session<'a>,
        observer: &'a SharedObserver<'o, Job>,
    ) -> Result<Self> {
        let wants = session.wants();
        let tracer = session.start_trace(&TRACE_HEADER)?;
        ensemble.trace = tracer.is_wanted().then(Vec::new);
        let chains = ensemble.coldest().chains.len();
        Ok(Self {
            ensemble,
            temperature,
            domain_sizes: wants.domains.then(Vec::new),
            profiles: wants.correlations.then(|| Profiles::new(chains)),
            target,
            observer,
            tracer,
            level: session.engine.simd.level,
        })
    }

    /// Takes up a saved run, and returns where that had got to.
    pub fn restore(&mut self, saved: &Saved) -> Result<Cursor> {
        let mut state: State = saved.decode()?;
        if saved.format() == 1 {
            state.domain_sizes = format1::domain_sizes(saved)?;
        }
        self.ensemble.restore(state.ensemble)?;
        expect_fit(self.ensemble.sweeps() == state.cursor.done && state.temperature >= 0.0)?;
        self.temperature = state.temperature;
        if let Some(sizes) = &mut self.domain_sizes {
            *sizes = state.domain_sizes.unwrap_or_default();
        }
        if let Some(profiles) = &mut self.profiles
            && let Some(saved_profiles) = state.profiles
        {
            expect_fit(saved_profiles.has_shape_of(profiles))?;
            *profiles = saved_profiles;
        }
        Ok(state.cursor)
    }

    /// Makes one more sweep at the same temperature, outside the run loop.
    pub fn sweep_once(&mut self) -> Result<Flow> {
        self.ensemble.advance(&[self.temperature])?;
        self.settle()?;
        self.pause(self.ensemble.sweeps())
    }

    /// The correlations, if they are wanted. Where none were averaged, the last state's stand in.
    pub fn take_correlations(&mut self, error_bars: ErrorBars) -> Result<Option<Correlations>> {
        let Some(mut series) = self.profiles.take() else {
            return Ok(None);
        };
        let last = self.measure_profiles()?;
        if series.samples() == 0 {
            series.push(last.iter().copied());
        }
        let model = self.ensemble.model();
        let correlations = correlation::summarise(model, &series, &last, error_bars);
        Ok(Some(correlations))
    }

    /// The present correlations of each chain.
    fn measure_profiles(&self) -> Result<Vec<Profile>> {
        correlation::measure(self.ensemble.coldest(), self.level)
    }

    /// The number of sweeps between tests of the target. It follows from the number of spins alone,
    /// so that a run stops at the same sweep on every backend.
    fn target_test_every(&self) -> Option<u64> {
        let sweeps = (UPDATES_PER_TARGET_TEST / self.ensemble.spins())
            .clamp(MIN_SWEEPS_PER_TARGET_TEST, MAX_SWEEPS_PER_TARGET_TEST);
        self.target.is_some().then_some(sweeps as u64)
    }

    /// The number of sweeps between measurements of the correlations.
    fn profile_every(&self) -> Option<u64> {
        let seconds_per_spin = SWEEP_TIME_PER_PROFILE_TIME * correlation::SECONDS_PER_SPIN;
        let update_seconds = self.ensemble.model().update_seconds(self.ensemble.rule());
        let sweeps = (seconds_per_spin / update_seconds).ceil();
        self.profiles.is_some().then_some(sweeps as u64)
    }

    /// The first sweep count after `done` at which the observer is to see the chains.
    fn next_look(&self, done: u64) -> Option<u64> {
        self.observer.next_look(done).filter(|&next| next > done)
    }

    fn average_profiles(&mut self) -> Result<()> {
        let present = self.measure_profiles()?;
        if let Some(profiles) = &mut self.profiles {
            profiles.push(present.into_iter());
        }
        Ok(())
    }

    fn record_domain_size(&mut self, sweep: u64) -> Result<()> {
        let profiles = self.measure_profiles()?;
        let domain_size = correlation::domain_size(self.ensemble.model(), &profiles);
        if let Some(sizes) = &mut self.domain_sizes {
            sizes.push(DomainSize { sweep, domain_size });
        }
        Ok(())
    }

    fn has_reached_target(&mut self) -> Result<bool> {
        let Some(target) = self.target else {
            return Ok(false);
        };
        let chains = self.ensemble.rungs[0].measure()?;
        Ok(chains.iter().any(|chain| chain.energy <= target))
    }

    /// Hands the observer the rows of the trace that have arrived.
    fn flush_trace(&mut self) -> Result<()> {
        if let Some(rows) = &mut self.ensemble.trace {
            for row in rows.drain(..) {
                self.tracer.push(&row)?;
            }
        }
        Ok(())
    }
}

impl Chains for Sampler<'_, '_> {
    fn unit(&self) -> &'static str {
        "updates"
    }

    fn work_per_sweep(&self) -> f64 {
        self.ensemble.spins()
    }

    fn batch_limit(&self) -> u64 {
        self.ensemble.batch_limit()
    }

    fn next_pause(&self, done: u64) -> u64 {
        let mut next = self.next_look(done).unwrap_or(u64::MAX);
        let intervals = [self.target_test_every(), self.profile_every()];
        for every in intervals.into_iter().flatten() {
            next = next.min((done / every + 1).saturating_mul(every));
        }
        if self.domain_sizes.is_some() {
            next = next.min(next_domain_measurement(done));
        }
        next
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        if self.ensemble.burn_in == BurnIn::Undecided && batch.fraction >= BURN_IN_SHARE {
            self.ensemble.burn_in = BurnIn::Sweeps(batch.first);
        }
        self.temperature = batch.temperatures[batch.temperatures.len() - 1];
        self.ensemble.advance(batch.temperatures)?;
        self.flush_trace()
    }

    fn settle(&mut self) -> Result<()> {
        self.ensemble.settle()?;
        self.flush_trace()
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let is_due = |every: Option<u64>| every.is_some_and(|every| done.is_multiple_of(every));
        if self.next_look(done - 1) == Some(done) {
            self.observer
                .observe(Event::Swept(self.ensemble.coldest()))?;
        }
        if is_due(self.profile_every()) && self.ensemble.burn_in.is_over(done) {
            self.average_profiles()?;
        }
        if self.domain_sizes.is_some() && next_domain_measurement(done - 1) == done {
            self.record_domain_size(done)?;
        }
        if is_due(self.target_test_every()) && self.has_reached_target()? {
            return Ok(Flow::TargetReached);
        }
        Ok(Flow::Continue)
    }

    fn save(&mut self, cursor: Cursor) -> Result<Option<Saved>> {
        let state = State {
            cursor,
            ensemble: self.ensemble.save()?,
            temperature: self.temperature,
            profiles: self.profiles.clone(),
            domain_sizes: self.domain_sizes.clone(),
        };
        Saved::new(&state).map(Some)
    }
}

/// The first sweep count after `done` in the sequence 1, 2, 3, 4, 5, 6, 8, 10, 13, ...
fn next_domain_measurement(done: u64) -> u64 {
    (0..DOMAIN_DECADES * DOMAIN_POINTS_PER_DECADE)
        .map(|point| f64::from(point) / f64::from(DOMAIN_POINTS_PER_DECADE))
        .map(|exponent| libm::round(libm::exp10(exponent)) as u64)
        .find(|&sweeps| sweeps > done)
        .unwrap_or(u64::MAX)
}
