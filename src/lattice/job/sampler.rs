//! A lattice job as the run loop sees it: sweeps, with pauses for pictures, correlations and the
//! test of the target.

use crate::files::output::{Destination, Movie, SavedTrace, Trace};
use crate::lattice::averages::correlation::{self, Profile, Profiles};
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::ensemble::{Ensemble, SavedEnsemble};
use crate::lattice::state::snapshot::View;
use crate::run::{Batch, Chains, Cursor, Flow, expect_fit};
use crate::{Control, Result};
use fearless_simd::Level;
use serde::{Deserialize, Serialize};

/// The part of a run that is burn-in by default.
pub(crate) const BURN_IN_SHARE: f64 = 0.2;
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

pub(crate) struct Sampler<'a> {
    pub ensemble: Ensemble,
    /// What the snapshots and the movie show.
    pub view: &'a View,
    pub snapshots: Option<Snapshots<'a>>,
    pub recording: Option<Recording>,
    /// The series of correlations, if they are wanted.
    pub profiles: Option<Profiles>,
    /// The size of domains against the sweep count, if it is wanted.
    pub domains: Option<Trace<2>>,
    /// The run stops when a chain's energy per spin is at most this.
    pub target: Option<f64>,
    /// The temperature of the latest sweep.
    pub temperature: f64,
    pub level: Level,
}

/// Pictures at regular intervals, each with the sweep count in its name.
pub(crate) struct Snapshots<'a> {
    pub destination: &'a Destination,
    /// The number of sweeps between pictures.
    pub every: u64,
    /// Sweep counts are padded to so many digits, so that the names sort.
    pub digits: usize,
}

/// A movie that is being made.
pub(crate) struct Recording {
    pub movie: Movie,
    /// The number of sweeps between frames.
    pub every: u64,
}

/// What a checkpoint holds of a lattice job.
#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    cursor: Cursor,
    ensemble: SavedEnsemble,
    temperature: f64,
    trace: Option<SavedTrace>,
    domains: Option<SavedTrace>,
    profiles: Option<Profiles>,
    /// The movie's frames so far, as they are spooled.
    #[serde(with = "serde_bytes")]
    frames: Vec<u8>,
}

impl Sampler<'_> {
    /// Takes up a saved run, and returns where that had got to.
    pub fn restore(&mut self, saved: Saved) -> Result<Cursor> {
        self.ensemble.restore(saved.ensemble)?;
        self.temperature = saved.temperature;
        restore_trace(&mut self.ensemble.trace, saved.trace)?;
        restore_trace(&mut self.domains, saved.domains)?;
        if let Some(profiles) = &mut self.profiles
            && let Some(saved_profiles) = saved.profiles
        {
            expect_fit(saved_profiles.is_like(profiles))?;
            *profiles = saved_profiles;
        }
        if let Some(recording) = &mut self.recording {
            recording.movie.spool.append(&saved.frames)?;
        }
        Ok(saved.cursor)
    }

    /// Adds the present state to the movie, if there is one.
    pub fn record_frame(&mut self) -> Result<()> {
        if let Some(recording) = &mut self.recording {
            let lattice = self.ensemble.coldest();
            recording.movie.add(|out| self.view.paint(lattice, out))?;
        }
        Ok(())
    }

    /// The present correlations of each chain.
    pub fn measure_profiles(&self) -> Result<Vec<Profile>> {
        correlation::measure(self.ensemble.coldest(), self.level)
    }

    fn snapshot_every(&self) -> Option<u64> {
        self.snapshots.as_ref().map(|snapshots| snapshots.every)
    }

    fn frame_every(&self) -> Option<u64> {
        self.recording.as_ref().map(|recording| recording.every)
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
        let sweeps = (seconds_per_spin / self.ensemble.model().update_seconds()).ceil();
        self.profiles.is_some().then_some(sweeps as u64)
    }

    fn write_snapshot(&self, done: u64) -> Result<()> {
        if let Some(snapshots) = &self.snapshots {
            let number = format!("{done:0digits$}", digits = snapshots.digits);
            let destination = snapshots.destination.numbered(&number);
            self.view.write(self.ensemble.coldest(), &destination)?;
        }
        Ok(())
    }

    fn average_profiles(&mut self) -> Result<()> {
        let present = self.measure_profiles()?;
        if let Some(profiles) = &mut self.profiles {
            profiles.push(present.into_iter());
        }
        Ok(())
    }

    fn trace_domain_size(&mut self, done: u64) -> Result<()> {
        let size = correlation::domain_size(self.ensemble.model(), &self.measure_profiles()?);
        if let Some(domains) = &mut self.domains {
            domains.push([done as f64, size])?;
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
}

impl Chains for Sampler<'_> {
    fn work(&self) -> (&'static str, f64) {
        ("updates", self.ensemble.spins())
    }

    fn batch_limit(&self) -> u64 {
        self.ensemble.batch_limit()
    }

    fn next_pause(&self, done: u64) -> u64 {
        let intervals = [
            self.snapshot_every(),
            self.frame_every(),
            self.target_test_every(),
            self.profile_every(),
        ];
        let mut next = u64::MAX;
        for every in intervals.into_iter().flatten() {
            next = next.min((done / every + 1).saturating_mul(every));
        }
        if self.domains.is_some() {
            next = next.min(next_domain_measurement(done));
        }
        next
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        if self.ensemble.burn_in == BurnIn::Undecided && batch.fraction >= BURN_IN_SHARE {
            self.ensemble.burn_in = BurnIn::Sweeps(batch.first);
        }
        self.temperature = batch.temperatures[batch.temperatures.len() - 1];
        self.ensemble.advance(batch.temperatures)
    }

    fn settle(&mut self) -> Result<()> {
        self.ensemble.settle()
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let is_due = |every: Option<u64>| every.is_some_and(|every| done.is_multiple_of(every));
        if is_due(self.snapshot_every()) {
            self.write_snapshot(done)?;
        }
        if is_due(self.frame_every()) {
            self.record_frame()?;
        }
        if is_due(self.profile_every()) && self.ensemble.burn_in.is_over(done) {
            self.average_profiles()?;
        }
        if self.domains.is_some() && next_domain_measurement(done - 1) == done {
            self.trace_domain_size(done)?;
        }
        if is_due(self.target_test_every()) && self.has_reached_target()? {
            return Ok(Flow::TargetReached);
        }
        Ok(Flow::Continue)
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&Saved {
            cursor,
            ensemble: self.ensemble.save()?,
            temperature: self.temperature,
            trace: save_trace(&mut self.ensemble.trace)?,
            domains: save_trace(&mut self.domains)?,
            profiles: self.profiles.clone(),
            frames: match &mut self.recording {
                Some(recording) => recording.movie.spool.contents()?,
                None => Vec::new(),
            },
        })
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

fn save_trace<const COLUMNS: usize>(
    trace: &mut Option<Trace<COLUMNS>>,
) -> Result<Option<SavedTrace>> {
    match trace {
        Some(trace) => Ok(Some(trace.save()?)),
        None => Ok(None),
    }
}

/// Restores a trace if both the saved run and this one keep it.
fn restore_trace<const COLUMNS: usize>(
    trace: &mut Option<Trace<COLUMNS>>,
    saved: Option<SavedTrace>,
) -> Result<()> {
    match (trace, saved) {
        (Some(trace), Some(saved)) => trace.restore(saved),
        _ => Ok(()),
    }
}
