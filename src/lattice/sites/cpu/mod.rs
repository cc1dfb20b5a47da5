//! The CPU backend. A vector is 16 words of spins, or the 16 sites of half a word.

mod around;
mod cluster;
mod local;
mod measure;

use super::stencil::SPAN;
use super::{Backend, Fabric, Sweep};
use crate::lattice::Update;
use crate::lattice::kernel::{Counts, Step, measurements_that_fit};
use crate::{Engine, Result};
use around::Chain;
use fearless_simd::dispatch;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

pub(super) struct Cpu {
    engine: Engine,
    /// Each chain's words, with a span before and after for loads that are then masked away.
    spins: Vec<u32>,
    stride: usize,
    words: usize,
    /// Kept between batches, since the system takes longer to map one than a sweep takes.
    spare: Mutex<Vec<(local::Scratch, cluster::Scratch)>>,
}

impl Cpu {
    pub fn new(fabric: &Fabric, engine: &Engine) -> Self {
        let stride = fabric.stencil.padded + 2 * SPAN;
        Self {
            engine: engine.clone(),
            spins: vec![0; stride * fabric.chains.len()],
            stride,
            words: fabric.stencil.words,
            spare: Mutex::default(),
        }
    }
}

impl Backend for Cpu {
    fn batch_limit(&self) -> usize {
        measurements_that_fit(self.spins.len() / self.stride).min(4096)
    }

    fn advance(
        &mut self,
        fabric: &Fabric,
        steps: &[Step],
        sweeps: &[Sweep],
        counts: &mut Vec<Counts>,
    ) -> Result<()> {
        let (level, measurements) = (
            self.engine.simd.level,
            steps.iter().filter(|step| step.measure).count(),
        );
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let run = |(local, cluster): &mut (local::Scratch, cluster::Scratch),
                   (spins, own): (&mut [u32], &mut [Counts]),
                   number: u32| {
            let chain = Chain {
                fabric,
                weights: fabric.weights_of(number),
                number,
            };
            for (step, sweep) in steps.iter().zip(sweeps) {
                match (step.temperature, fabric.model.rule) {
                    (None, _) => {}
                    (_, Update::Cluster) => cluster.sweep(level, &chain, sweep, spins),
                    _ => local.sweep(level, &chain, &sweep.heat, spins),
                }
                if step.measure {
                    own[sweep.measurement as usize] =
                        dispatch!(level, simd => measure::count(simd, &chain, spins));
                }
            }
        };
        let mut all = vec![Counts::default(); fabric.chains.len() * measurements.max(1)];
        self.engine.install(|| {
            let chains = self
                .spins
                .par_chunks_mut(self.stride)
                .zip(all.par_chunks_mut(measurements.max(1)));
            let lend = |lent: Option<_>, (chain, number)| {
                let mut scratch = lent.or_else(|| spare().pop()).unwrap_or_default();
                run(&mut scratch, chain, number);
                Some(scratch)
            };
            chains
                .zip(fabric.chains.clone())
                .fold(|| None, lend)
                .for_each(|lent| spare().extend(lent));
        });
        (0..measurements)
            .for_each(|measurement| counts.extend(all[measurement..].iter().step_by(measurements)));
        Ok(())
    }

    fn settle(&mut self, _: &mut Vec<Counts>) -> Result<()> {
        Ok(())
    }

    fn fetch(&self, chains: Range<usize>) -> Result<Vec<u32>> {
        Ok(chains
            .flat_map(|chain| &self.spins[chain * self.stride + SPAN..][..self.words])
            .copied()
            .collect())
    }

    fn store(&mut self, words: &[u32]) -> Result<()> {
        for (spins, words) in self
            .spins
            .chunks_mut(self.stride)
            .zip(words.chunks(self.words))
        {
            spins[SPAN..][..words.len()].copy_from_slice(words);
        }
        Ok(())
    }
}
