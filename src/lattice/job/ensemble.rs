//! The chains of one model at one temperature, or at several that trade states, with their averages.

use crate::files::output::Trace;
use crate::gpu::Gpu;
use crate::lattice::averages::Averages;
use crate::lattice::kernel::Packing;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::{Lattice, Measurement, Model, Start};
use crate::random::{self, Purpose};
use crate::run::{Pair, Tempering, expect_fit};
use crate::{Engine, Result};
use fearless_simd::{Level, dispatch};
use rand::Rng;
use rayon::prelude::*;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

pub(crate) const TRACE_HEADER: [&str; 5] = [
    "sweep",
    "temperature",
    "energy",
    "magnetization",
    "abs_magnetization",
];
/// Default sweeps between measurements that need the spins on the host.
pub(crate) const LOOK_EVERY: u64 = 8;

pub(crate) struct Ensemble {
    /// Coldest first. A tempered set is the chain of one number on every rung.
    pub rungs: Vec<Lattice>,
    pub averages: Vec<Averages>,
    pub tempering: Option<Tempering>,
    /// Of the coldest rung.
    pub trace: Option<Trace<5>>,
    pub burn_in: u64,
    pub measure_every: u64,
    /// Present if overlaps or swaps need the spins at each measurement.
    packing: Option<Packing>,
    level: Level,
    /// The sweep count and temperature of each measurement that is on its way.
    awaited: VecDeque<(u64, f64)>,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct SavedEnsemble {
    spins: Vec<Bits>,
    averages: Vec<Averages>,
    tempering: Option<Tempering>,
    sweeps: u64,
    burn_in: u64,
}

impl Ensemble {
    /// The model must have been validated and seeded. Spins are yet to be given their start.
    pub fn new(
        model: &Model,
        chains: Range<u32>,
        ladder: &[f64],
        seed: u64,
        (engine, gpu): (&Engine, &Option<Arc<Gpu>>),
    ) -> Result<Self> {
        let averages = vec![Averages::new(model, &chains)?; ladder.len()];
        let rung = |rung: u32| {
            let own = random::host_rng(random::key(seed, 0), [rung, 0, 0], Purpose::LatticeRun)
                .next_u64();
            Lattice::on(
                model,
                chains.clone(),
                if rung == 0 { seed } else { own },
                engine,
                gpu.clone(),
            )
        };
        let rungs: Vec<_> = (0..ladder.len() as u32).map(rung).collect::<Result<_>>()?;
        let tempering = (ladder.len() > 1).then(|| Tempering::new(ladder.into(), chains, seed));
        let packing = (tempering.is_some() || averages[0].needs_overlaps())
            .then(|| rungs[0].kernels.packing());
        let (measure_every, level) = (
            if packing.is_some() { LOOK_EVERY } else { 1 },
            engine.simd.level,
        );
        Ok(Self {
            rungs,
            averages,
            tempering,
            trace: None,
            burn_in: 0,
            measure_every,
            packing,
            level,
            awaited: VecDeque::new(),
        })
    }

    pub fn restart(&mut self, start: &Start, ladder: &[f64]) -> Result<()> {
        self.rungs
            .iter_mut()
            .zip(ladder)
            .try_for_each(|(rung, &temperature)| rung.restart(start, temperature))
    }

    pub fn model(&self) -> &Model {
        &self.rungs[0].model
    }

    pub fn sweeps(&self) -> u64 {
        self.rungs[0].sweeps
    }

    /// In all chains and rungs.
    pub fn spins(&self) -> f64 {
        self.model().size.spins() as f64 * (self.rungs[0].chains.len() * self.rungs.len()) as f64
    }

    /// Starts a sweep at each temperature, which a ladder overrules.
    pub fn advance(&mut self, mut temperatures: &[f64]) -> Result<()> {
        let unmeasured = if self.trace.is_some() || self.tempering.is_some() {
            0
        } else {
            self.burn_in
        };
        let (every, first) = (self.measure_every, self.sweeps());
        if self.packing.is_none() {
            self.rungs[0].advance(temperatures, |done| {
                let measures = done > unmeasured && done.is_multiple_of(every);
                self.awaited
                    .extend(measures.then(|| (done, temperatures[(done - first - 1) as usize])));
                measures
            })?;
            return self.take_measurements();
        }
        while !temperatures.is_empty() {
            let next = (self.sweeps().max(unmeasured) / every + 1).saturating_mul(every);
            let (leg, rest) = temperatures
                .split_at((next - self.sweeps()).min(temperatures.len() as u64) as usize);
            let ladder = self.tempering.as_ref().map(|tempering| &tempering.ladder);
            self.rungs
                .par_iter_mut()
                .enumerate()
                .try_for_each(|(index, rung)| {
                    let own =
                        ladder.map_or_else(|| leg.into(), |ladder| vec![ladder[index]; leg.len()]);
                    rung.advance(&own, |done| done == next)
                })?;
            if self.sweeps() == next {
                let measured: Vec<_> = self
                    .rungs
                    .iter_mut()
                    .map(Lattice::latest)
                    .collect::<Result<_>>()?;
                self.trace
                    .iter_mut()
                    .try_for_each(|trace| note(trace, next, leg[leg.len() - 1], &measured[0]))?;
                self.look(&measured, next > self.burn_in, true)?;
            }
            temperatures = rest;
        }
        Ok(())
    }

    pub fn settle(&mut self) -> Result<()> {
        self.rungs.iter_mut().try_for_each(Lattice::settle)?;
        self.take_measurements()
    }

    fn take_measurements(&mut self) -> Result<()> {
        let model = self.model().clone();
        self.rungs[0].take_measurements(|chains| {
            let Some((sweep, temperature)) = self.awaited.pop_front() else {
                return Ok(());
            };
            if sweep > self.burn_in {
                self.averages[0].push(&model, chains, &[]);
            }
            self.trace
                .iter_mut()
                .try_for_each(|trace| note(trace, sweep, temperature, chains))
        })
    }

    /// Where nothing has been averaged, the present state stands in.
    pub fn fill_averages(&mut self) -> Result<()> {
        if !self.averages[0].is_empty() {
            return Ok(());
        }
        let measured: Vec<_> = self
            .rungs
            .iter_mut()
            .map(Lattice::measure)
            .collect::<Result<_>>()?;
        self.look(&measured, true, false)
    }

    fn look(&mut self, measured: &[Vec<Measurement>], counts: bool, swaps: bool) -> Result<()> {
        let (chains, sites, level) = (
            self.rungs[0].chains.clone(),
            self.model().size.spins() as f64,
            self.level,
        );
        let packing = self.packing.as_ref();
        let look =
            |((rung, averages), measured): ((&mut Lattice, &mut Averages), &Vec<Measurement>)| {
                let words = packing.map_or(Ok(Vec::new()), |_| rung.kernels.words())?;
                if counts {
                    let unlike = packing
                        .filter(|_| averages.needs_overlaps())
                        .map(|packing| packing.unlike(level, &words, &chains));
                    averages.push(&rung.model, measured, &unlike.unwrap_or_default());
                }
                Ok(words)
            };
        let mut words: Vec<Vec<u32>> = self
            .rungs
            .par_iter_mut()
            .zip(&mut self.averages)
            .zip(measured)
            .map(look)
            .collect::<Result<_>>()?;
        let Some((tempering, packing)) = self.tempering.as_mut().zip(packing).filter(|_| swaps)
        else {
            return Ok(());
        };
        let gap = |Pair { set, cold, .. }| {
            sites * (measured[cold][set].energy - measured[cold + 1][set].energy)
        };
        for Pair { set, cold, .. } in tempering.exchange(gap) {
            let (colder, hotter) = words.split_at_mut(cold + 1);
            dispatch!(level, _ => packing.swap(&mut colder[cold], &mut hotter[0], chains.start as usize % packing.members + set));
        }
        self.rungs
            .par_iter_mut()
            .zip(&words)
            .try_for_each(|(rung, words)| rung.kernels.set_words(words))
    }

    pub fn save(&self) -> Result<SavedEnsemble> {
        let (spins, averages) = (
            self.rungs
                .iter()
                .map(Lattice::bits)
                .collect::<Result<_>>()?,
            self.averages.clone(),
        );
        Ok(SavedEnsemble {
            spins,
            averages,
            tempering: self.tempering.clone(),
            sweeps: self.sweeps(),
            burn_in: self.burn_in,
        })
    }

    pub fn restore(&mut self, saved: SavedEnsemble) -> Result<()> {
        let SavedEnsemble {
            spins,
            averages,
            tempering,
            sweeps,
            burn_in,
        } = saved;
        let has_ladder = self
            .tempering
            .as_ref()
            .is_none_or(|own| tempering.as_ref().is_some_and(|saved| saved.is_like(own)));
        let has_averages = averages.len() == self.rungs.len()
            && averages
                .iter()
                .all(|saved| saved.is_like(&self.averages[0]));
        expect_fit(has_ladder && has_averages && spins.len() == self.rungs.len())?;
        (self.averages, self.tempering, self.burn_in) =
            (averages, self.tempering.take().and(tempering), burn_in);
        self.rungs
            .iter_mut()
            .zip(&spins)
            .try_for_each(|(rung, bits)| rung.restore(bits, sweeps))
    }
}

fn note(trace: &mut Trace<5>, sweep: u64, temperature: f64, chains: &[Measurement]) -> Result<()> {
    let mean =
        |of: fn(&Measurement) -> f64| chains.iter().map(of).sum::<f64>() / chains.len() as f64;
    trace.push([
        sweep as f64,
        temperature,
        mean(|m| m.energy),
        mean(|m| m.magnetization),
        mean(|m| m.magnetization.abs()),
    ])
}
