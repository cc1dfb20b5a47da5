//! The chains of one model with their averages, at one temperature or on a ladder of several.
//!
//! On a ladder, neighbouring rungs trade states after each measurement (parallel tempering). Swaps
//! and overlaps need the spins on the host, so the sweeps then stop at each measurement. Otherwise
//! the device runs ahead, and its measurements are collected as they arrive.

pub(crate) mod burn_in;
pub(crate) mod footprint;

use crate::gpu::Gpu;
use crate::lattice::averages::Averages;
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::kernel::Packing;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::model::Model;
use crate::lattice::state::Lattice;
use crate::lattice::state::measurement::Measurement;
use crate::lattice::state::start::Start;
use crate::random::{self, Purpose};
use crate::run::{Pair, Tempering, expect_fit};
use crate::{Engine, Result, Rule};
use fearless_simd::{Level, dispatch};
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

const TRACE_COLUMNS: usize = 5;
pub(crate) const TRACE_HEADER: [&str; TRACE_COLUMNS] = [
    "sweep",
    "temperature",
    "energy",
    "magnetization",
    "abs_magnetization",
];
/// The default number of sweeps between measurements that need the spins on the host.
const SWEEPS_PER_FETCH: u64 = 8;

/// All spins of one rung, in the kernels' own [`Packing`].
type Words = Vec<u32>;

pub(crate) struct Ensemble {
    /// The chains at each temperature, coldest first. Chains with the same number trade states.
    pub rungs: Vec<Lattice>,
    /// The averages of each rung.
    pub averages: Vec<Averages>,
    /// This is present if there is more than one rung.
    pub tempering: Option<Tempering>,
    /// If a trace is wanted, its rows that the owner has yet to take. There is one for every
    /// measurement of the coldest rung, burn-in included, averaged over its chains.
    pub trace: Option<Vec<[f64; TRACE_COLUMNS]>>,
    pub burn_in: BurnIn,
    /// The number of sweeps between measurements.
    pub measure_every: u64,
    /// This is present if overlaps or swaps need the spins at each measurement.
    packing: Option<Packing>,
    level: Level,
    /// The measurements that were asked for and have not been collected, oldest first.
    pending: VecDeque<SweepEnd>,
}

/// The moment at which a measurement is taken.
#[derive(Clone, Copy)]
struct SweepEnd {
    /// The number of sweeps that are then done.
    done: u64,
    /// The temperature of the last of them.
    temperature: f64,
}

/// What a checkpoint holds of an ensemble.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedEnsemble {
    spins: Vec<Bits>,
    averages: Vec<Averages>,
    tempering: Option<Tempering>,
    sweeps: u64,
    burn_in: BurnIn,
}

impl Ensemble {
    /// A rung for each temperature of the ladder, to be given its spins by [`Self::restart`] or
    /// [`Self::restore`]. The model must have been validated and seeded.
    pub fn new(
        model: &Model,
        rule: Rule,
        chains: Range<u32>,
        ladder: &[f64],
        seed: u64,
        engine: &Engine,
        gpu: Option<&Arc<Gpu>>,
    ) -> Result<Self> {
        let averages = vec![Averages::new(model, &chains)?; ladder.len()];
        let mut rungs = Vec::with_capacity(ladder.len());
        for rung in 0..ladder.len() {
            let seed = rung_seed(seed, rung);
            let lattice =
                Lattice::with_gpu(model, rule, chains.clone(), seed, engine, gpu.cloned())?;
            rungs.push(lattice);
        }
        let tempering = (ladder.len() > 1).then(|| Tempering::new(ladder.into(), chains, seed));

        let needs_spins = tempering.is_some() || averages[0].needs_overlaps();
        let packing = needs_spins.then(|| rungs[0].kernels.packing());
        Ok(Self {
            rungs,
            averages,
            tempering,
            trace: None,
            burn_in: BurnIn::Sweeps(0),
            measure_every: if needs_spins { SWEEPS_PER_FETCH } else { 1 },
            packing,
            level: engine.simd.level,
            pending: VecDeque::new(),
        })
    }

    /// Gives each rung the first state that suits its temperature.
    pub fn restart(&mut self, start: &Start, ladder: &[f64]) -> Result<()> {
        for (rung, &temperature) in self.rungs.iter_mut().zip(ladder) {
            rung.restart(start, temperature)?;
        }
        Ok(())
    }

    /// The chains at the lowest temperature, which is the one that a job reports.
    pub fn coldest(&self) -> &Lattice {
        &self.rungs[0]
    }

    pub fn model(&self) -> &Model {
        &self.coldest().model
    }

    pub fn rule(&self) -> Rule {
        self.coldest().rule
    }

    /// The number of sweeps that have been started.
    pub fn sweeps(&self) -> u64 {
        self.coldest().sweeps
    }

    /// The most sweeps that one batch may hold.
    pub fn batch_limit(&self) -> u64 {
        self.coldest().kernels.batch_limit() as u64
    }

    /// The number of spins in all chains of all rungs.
    pub fn spins(&self) -> f64 {
        let chains = self.coldest().chains.len() * self.rungs.len();
        self.model().size.spins() as f64 * chains as f64
    }

    /// Whether each measurement brings the spins to the host, for overlaps or swaps.
    pub fn fetches_spins(&self) -> bool {
        self.packing.is_some()
    }

    /// Starts a sweep at each temperature. With a ladder, each rung has its own instead.
    pub fn advance(&mut self, temperatures: &[f64]) -> Result<()> {
        if self.fetches_spins() {
            self.advance_in_lockstep(temperatures)
        } else {
            self.advance_ahead(temperatures)
        }
    }

    /// The sweeps in which nothing is measured. A trace and swaps need measurements from the start.
    fn unmeasured_sweeps(&self) -> u64 {
        if self.trace.is_some() || self.tempering.is_some() {
            0
        } else {
            self.burn_in.sweeps()
        }
    }

    /// Queues the only rung's sweeps and measurements, without waiting for them.
    fn advance_ahead(&mut self, temperatures: &[f64]) -> Result<()> {
        let unmeasured = self.unmeasured_sweeps();
        let measure_every = self.measure_every;
        let done_before = self.sweeps();
        self.rungs[0].advance(temperatures, |done| {
            let is_measured = done > unmeasured && done.is_multiple_of(measure_every);
            if is_measured {
                let temperature = temperatures[(done - done_before - 1) as usize];
                self.pending.push_back(SweepEnd { done, temperature });
            }
            is_measured
        })?;
        self.collect_measurements()
    }

    /// Averages and traces the pending measurements that have arrived.
    fn collect_measurements(&mut self) -> Result<()> {
        let model = self.model().clone();
        self.rungs[0].take_measurements(|chains| {
            let Some(moment) = self.pending.pop_front() else {
                return Ok(());
            };
            if self.burn_in.is_over(moment.done) {
                self.averages[0].push(&model, chains, &[]);
            }
            if let Some(trace) = &mut self.trace {
                trace.push(trace_row(moment, chains));
            }
            Ok(())
        })
    }

    /// Sweeps all rungs from one measurement to the next, and waits for each measurement.
    fn advance_in_lockstep(&mut self, mut temperatures: &[f64]) -> Result<()> {
        while !temperatures.is_empty() {
            let measure_at = self.next_measurement();
            let sweeps = (measure_at - self.sweeps()).min(temperatures.len() as u64);
            let (batch, rest) = temperatures.split_at(sweeps as usize);
            self.sweep_rungs(batch, measure_at)?;
            if self.sweeps() == measure_at {
                self.finish_measurement(SweepEnd {
                    done: measure_at,
                    temperature: batch[batch.len() - 1],
                })?;
            }
            temperatures = rest;
        }
        Ok(())
    }

    /// The sweep count at which the next measurement is due. It saturates if there is to be none.
    fn next_measurement(&self) -> u64 {
        let after = self.sweeps().max(self.unmeasured_sweeps());
        (after / self.measure_every)
            .saturating_add(1)
            .saturating_mul(self.measure_every)
    }

    /// Starts a batch on every rung, with a measurement if the sweep count reaches `measure_at`.
    fn sweep_rungs(&mut self, temperatures: &[f64], measure_at: u64) -> Result<()> {
        let is_measured = |done| done == measure_at;
        let tempering = self.tempering.as_ref();
        let rungs = self.rungs.par_iter_mut().enumerate();
        rungs.try_for_each(|(index, rung)| match tempering {
            Some(tempering) => {
                let constant = vec![tempering.ladder[index]; temperatures.len()];
                rung.advance(&constant, is_measured)
            }
            None => rung.advance(temperatures, is_measured),
        })
    }

    /// Waits for a measurement of every rung, records it, and lets the rungs trade states.
    fn finish_measurement(&mut self, moment: SweepEnd) -> Result<()> {
        let measured: Vec<_> = self
            .rungs
            .iter_mut()
            .map(Lattice::latest_measurement)
            .collect::<Result<_>>()?;
        if let Some(trace) = &mut self.trace {
            trace.push(trace_row(moment, &measured[0]));
        }
        let words = if self.burn_in.is_over(moment.done) {
            self.fetch_and_average(&measured)?
        } else {
            self.fetch()?
        };
        self.exchange(&measured, words)
    }

    /// Brings each rung's spins to the host.
    fn fetch(&mut self) -> Result<Vec<Words>> {
        self.rungs
            .par_iter_mut()
            .map(|rung| rung.kernels.words())
            .collect()
    }

    /// Adds a measurement to each rung's averages. Overlaps and swaps need the same spins, so they
    /// are fetched once and returned. If neither needs them, each rung's are empty.
    fn fetch_and_average(&mut self, measured: &[Vec<Measurement>]) -> Result<Vec<Words>> {
        let packing = self.packing.as_ref();
        let level = self.level;
        let rungs = self.rungs.par_iter_mut().zip(&mut self.averages);
        rungs
            .zip(measured)
            .map(|((rung, averages), chains)| average_rung(rung, averages, chains, packing, level))
            .collect()
    }

    /// Offers neighbouring rungs a swap of states, if there is a ladder.
    fn exchange(&mut self, measured: &[Vec<Measurement>], mut words: Vec<Words>) -> Result<()> {
        let sites = self.model().size.spins() as f64;
        let first_chain = self.coldest().chains.start as usize;
        let (Some(tempering), Some(packing)) = (&mut self.tempering, &self.packing) else {
            return Ok(());
        };

        let energy_gap = |Pair { set, cold, .. }| {
            sites * (measured[cold][set].energy - measured[cold + 1][set].energy)
        };
        for Pair { set, cold, .. } in tempering.exchange(energy_gap) {
            // A packing counts chains from the start of the first chain's group.
            let chain = first_chain % packing.members + set;
            let (colder, hotter) = words.split_at_mut(cold + 1);
            dispatch!(self.level, _ => packing.swap(&mut colder[cold], &mut hotter[0], chain));
        }
        self.rungs
            .par_iter_mut()
            .zip(&words)
            .try_for_each(|(rung, words)| rung.kernels.set_words(words))
    }

    /// Waits for all sweeps, and collects their measurements.
    pub fn settle(&mut self) -> Result<()> {
        for rung in &mut self.rungs {
            rung.settle()?;
        }
        self.collect_measurements()
    }

    /// Averages the present state if nothing has been averaged, so that there is a result.
    pub fn ensure_averages(&mut self) -> Result<()> {
        if !self.averages[0].is_empty() {
            return Ok(());
        }
        let measured: Vec<_> = self
            .rungs
            .iter_mut()
            .map(Lattice::measure)
            .collect::<Result<_>>()?;
        self.fetch_and_average(&measured)?;
        Ok(())
    }

    /// The memory that the averages of all rungs take now.
    pub fn averages_bytes(&self) -> u128 {
        self.averages.iter().map(Averages::bytes).sum()
    }

    pub fn save(&self) -> Result<SavedEnsemble> {
        footprint::check_room_to_save(self.averages_bytes())?;
        let spins = self.rungs.iter().map(Lattice::bits);
        Ok(SavedEnsemble {
            spins: spins.collect::<Result<_>>()?,
            averages: self.averages.clone(),
            tempering: self.tempering.clone(),
            sweeps: self.sweeps(),
            burn_in: self.burn_in,
        })
    }

    pub fn restore(&mut self, saved: SavedEnsemble) -> Result<()> {
        expect_fit(self.fits(&saved))?;
        self.averages = saved.averages;
        self.burn_in = saved.burn_in;
        if self.tempering.is_some() {
            self.tempering = saved.tempering;
        }
        for (rung, bits) in self.rungs.iter_mut().zip(&saved.spins) {
            rung.restore(bits, saved.sweeps)?;
        }
        Ok(())
    }

    /// Whether a saved ensemble has this one's ladder and its kind of averages.
    fn fits(&self, saved: &SavedEnsemble) -> bool {
        let ladder_fits = match (&self.tempering, &saved.tempering) {
            (Some(own), Some(saved)) => saved.has_shape_of(own),
            (Some(_), None) => false,
            (None, _) => true,
        };
        let averages_fit = saved
            .averages
            .iter()
            .all(|averages| averages.has_shape_of(&self.averages[0]));
        ladder_fits
            && averages_fit
            && saved.averages.len() == self.rungs.len()
            && saved.spins.len() == self.rungs.len()
    }
}

/// The coldest rung has the run's own seed, and each other rung one that is drawn from it.
fn rung_seed(run_seed: u64, rung: usize) -> u64 {
    if rung == 0 {
        return run_seed;
    }
    let key = random::key(run_seed, 0);
    random::host_rng(key, [rung as u32, 0, 0], Purpose::LatticeRun).next_u64()
}

/// Adds a measurement to one rung's averages. With a packing, it fetches the spins and returns them.
fn average_rung(
    rung: &Lattice,
    averages: &mut Averages,
    chains: &[Measurement],
    packing: Option<&Packing>,
    level: Level,
) -> Result<Words> {
    let mut words = Vec::new();
    let mut differing_sites = Vec::new();
    if let Some(packing) = packing {
        words = rung.kernels.words()?;
        if averages.needs_overlaps() {
            differing_sites = packing.pair_distances(level, &words, &rung.chains);
        }
    }
    averages.push(&rung.model, chains, &differing_sites);
    Ok(words)
}

/// A measurement's means over the chains, in the order of [`TRACE_HEADER`].
fn trace_row(moment: SweepEnd, chains: &[Measurement]) -> [f64; TRACE_COLUMNS] {
    let mean = |quantity: fn(&Measurement) -> f64| {
        chains.iter().map(quantity).sum::<f64>() / chains.len() as f64
    };
    [
        moment.done as f64,
        moment.temperature,
        mean(|chain| chain.energy),
        mean(|chain| chain.magnetization),
        mean(|chain| chain.magnetization.abs()),
    ]
}
