//! A lattice job as the run loop sees it: what is looked at when.

use crate::files::output::{Destination, Movie, SavedTrace, Trace};
use crate::lattice::View;
use crate::lattice::averages::correlation::{self, Profile, Profiles};
use crate::lattice::job::ensemble::{Ensemble, SavedEnsemble};
use crate::run::{Batch, Chains, Cursor, Flow, expect_fit};
use crate::{Control, Result};
use fearless_simd::Level;

/// The part of a run that is burn-in by default.
pub(crate) const BURN_IN_SHARE: f64 = 0.2;
/// The burn-in of a timed run, until it has used that share of its time.
pub(crate) const UNDECIDED: u64 = u64::MAX - 1;
/// Spin updates between looks at whether the target is reached, a millisecond's worth.
const TARGET_UPDATES: f64 = 4e7;

pub(crate) struct Sampler<'a> {
    pub ensemble: Ensemble,
    pub view: &'a View,
    /// Each with the sweeps between its frames. Names of snapshots have so many digits, so that they sort.
    pub snapshots: Option<(&'a Destination, u64, usize)>,
    pub movie: Option<(Movie, u64)>,
    pub profiles: Option<Profiles>,
    pub domains: Option<Trace<2>>,
    pub target: Option<f64>,
    /// Of the latest sweep.
    pub temperature: f64,
    pub level: Level,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Saved {
    cursor: Cursor,
    ensemble: SavedEnsemble,
    temperature: f64,
    trace: Option<SavedTrace>,
    domains: Option<SavedTrace>,
    profiles: Option<Profiles>,
    #[serde(with = "serde_bytes")]
    frames: Vec<u8>,
}

/// The next of 1, 2, 3, 4, 5, 6, 8, 10, 13, ...: ten sweep counts for each tenfold.
fn next_by_tenths(done: u64) -> u64 {
    (0..160)
        .map(|tenths| libm::round(libm::exp10(f64::from(tenths) / 10.0)) as u64)
        .find(|&next| next > done)
        .unwrap_or(u64::MAX)
}

impl Sampler<'_> {
    pub fn restore(&mut self, saved: Saved) -> Result<Cursor> {
        self.ensemble.restore(saved.ensemble)?;
        self.temperature = saved.temperature;
        self.ensemble
            .trace
            .iter_mut()
            .zip(saved.trace)
            .try_for_each(|(trace, saved)| trace.restore(saved))?;
        self.domains
            .iter_mut()
            .zip(saved.domains)
            .try_for_each(|(trace, saved)| trace.restore(saved))?;
        for (own, saved) in self.profiles.iter_mut().zip(saved.profiles) {
            expect_fit(saved.is_like(own))?;
            *own = saved;
        }
        self.movie
            .iter_mut()
            .try_for_each(|(movie, _)| movie.spool.append(&saved.frames))?;
        Ok(saved.cursor)
    }

    pub fn film(&mut self) -> Result<()> {
        self.movie.iter_mut().try_for_each(|(movie, _)| {
            movie.add(|out| self.view.paint(&self.ensemble.rungs[0], out))
        })
    }

    pub fn profile(&self) -> Result<Vec<Profile>> {
        correlation::measure(&self.ensemble.rungs[0], self.level)
    }

    /// Follows from the lattice's size alone, so that a run stops at the same sweep on every backend.
    fn target_every(&self) -> Option<u64> {
        self.target
            .map(|_| (TARGET_UPDATES / self.work().1).clamp(10.0, 100.0) as u64)
    }

    /// Correlations are given about a third of the time.
    fn profile_every(&self) -> Option<u64> {
        self.profiles.as_ref().map(|_| {
            (2.0 * correlation::SECONDS_PER_SPIN / self.ensemble.model().update_seconds()).ceil()
                as u64
        })
    }
}

impl Chains for Sampler<'_> {
    fn work(&self) -> (&'static str, f64) {
        ("updates", self.ensemble.spins())
    }

    fn batch_limit(&self) -> u64 {
        self.ensemble.rungs[0].kernels.batch_limit() as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        let intervals = [
            self.snapshots.map(|own| own.1),
            self.movie.as_ref().map(|own| own.1),
            self.target_every(),
            self.profile_every(),
        ];
        let next = intervals
            .into_iter()
            .flatten()
            .map(|every| (done / every + 1).saturating_mul(every));
        next.chain(self.domains.as_ref().map(|_| next_by_tenths(done)))
            .min()
            .unwrap_or(u64::MAX)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        if self.ensemble.burn_in == UNDECIDED && batch.fraction >= BURN_IN_SHARE {
            self.ensemble.burn_in = batch.first;
        }
        self.temperature = batch.temperatures[batch.temperatures.len() - 1];
        self.ensemble.advance(batch.temperatures)
    }

    fn settle(&mut self) -> Result<()> {
        self.ensemble.settle()
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let is_due = |every: Option<u64>| every.is_some_and(|every| done.is_multiple_of(every));
        if let Some((destination, _, digits)) = self.snapshots.filter(|own| is_due(Some(own.1))) {
            self.view.write(
                &self.ensemble.rungs[0],
                &destination.numbered(&format!("{done:0digits$}")),
            )?;
        }
        if is_due(self.movie.as_ref().map(|own| own.1)) {
            self.film()?;
        }
        if is_due(self.profile_every()) && done > self.ensemble.burn_in {
            let profiles = self.profile()?;
            self.profiles
                .iter_mut()
                .for_each(|series| series.push(profiles.iter().copied()));
        }
        if self.domains.is_some() && next_by_tenths(done - 1) == done {
            let size = correlation::domain_size(self.ensemble.model(), &self.profile()?);
            self.domains
                .iter_mut()
                .try_for_each(|trace| trace.push([done as f64, size]))?;
        }
        let reaches = |chain: &crate::lattice::Measurement| {
            self.target.is_some_and(|target| chain.energy <= target)
        };
        let is_reached =
            is_due(self.target_every()) && self.ensemble.rungs[0].measure()?.iter().any(reaches);
        Ok(if is_reached {
            Flow::TargetReached
        } else {
            Flow::Continue
        })
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&Saved {
            cursor,
            ensemble: self.ensemble.save()?,
            temperature: self.temperature,
            trace: self.ensemble.trace.as_mut().map(Trace::save).transpose()?,
            domains: self.domains.as_mut().map(Trace::save).transpose()?,
            profiles: self.profiles.clone(),
            frames: self
                .movie
                .as_mut()
                .map_or(Ok(Vec::new()), |(movie, _)| movie.spool.contents())?,
        })
    }
}
