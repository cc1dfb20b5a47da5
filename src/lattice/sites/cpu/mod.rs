//! The CPU backend of the site kernels. Each chain runs a whole batch on one thread, and other
//! threads help with the local sweeps of a large one.

mod cluster;
mod lanes;
mod local;
mod measure;
mod neighbours;

use super::backend::{Backend, StepRecord};
use super::system::System;
use crate::Rule;
use crate::lattice::kernel::{Counts, Step, cpu_batch_limit};
use crate::{Engine, Result};
use fearless_simd::{Level, dispatch};
use neighbours::{Chain, MARGIN};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

pub(super) struct CpuBackend {
    engine: Engine,
    /// The words of each chain, padded to whole spans and with a margin on both sides.
    spins: Vec<u32>,
    /// The words from one chain to the next.
    stride: usize,
    /// The words that hold the sites of one chain.
    chain_words: usize,
    /// Scratch arrays are kept between batches, since mapping their memory takes longer than a
    /// sweep.
    idle_scratch: Mutex<Vec<Scratch>>,
}

/// The working arrays of one thread. Only those of the model's rule ever grow.
#[derive(Default)]
struct Scratch {
    local: local::Scratch,
    labels: cluster::Labels,
}

/// What every chain is to do in one batch.
struct Batch<'a> {
    level: Level,
    system: &'a System,
    steps: &'a [Step],
    records: Vec<StepRecord>,
}

impl CpuBackend {
    pub fn new(system: &System, engine: &Engine) -> Self {
        let stride = system.stencil.padded_words + 2 * MARGIN;
        Self {
            engine: engine.clone(),
            spins: vec![0; stride * system.chains.len()],
            stride,
            chain_words: system.stencil.words,
            idle_scratch: Mutex::default(),
        }
    }
}

impl Batch<'_> {
    /// Runs all steps on one chain, and writes the result of each measurement to `counts`.
    fn run(&self, number: u32, spins: &mut [u32], counts: &mut [Counts], scratch: &mut Scratch) {
        let level = self.level;
        let chain = Chain {
            system: self.system,
            weights: self.system.weights_of(number),
            number,
        };
        for (step, record) in self.steps.iter().zip(&self.records) {
            if step.temperature.is_some() {
                if self.system.rule == Rule::Cluster {
                    cluster::sweep(level, &chain, record, spins, &mut scratch.labels);
                } else {
                    local::sweep(level, &chain, &record.params, spins, &mut scratch.local);
                }
            }
            if step.measure {
                counts[record.measurement as usize] =
                    dispatch!(level, simd => measure::count(simd, &chain, spins));
            }
        }
    }
}

impl Backend for CpuBackend {
    fn batch_limit(&self) -> usize {
        cpu_batch_limit(self.spins.len() / self.stride)
    }

    fn advance(&mut self, system: &System, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()> {
        let batch = Batch {
            level: self.engine.simd.level,
            system,
            steps,
            records: StepRecord::list(system, steps),
        };
        let measurements = steps.iter().filter(|step| step.measure).count();
        // Every chain needs a chunk of the counts, even in a batch that measures nothing.
        let chunk = measurements.max(1);
        let mut counts_by_chain = vec![Counts::default(); system.chains.len() * chunk];

        let chains = self
            .spins
            .par_chunks_mut(self.stride)
            .zip(counts_by_chain.par_chunks_mut(chunk))
            .zip(system.chains.clone());
        let idle_scratch = &self.idle_scratch;
        let lock_idle = || idle_scratch.lock().unwrap_or_else(PoisonError::into_inner);
        self.engine.install(|| {
            // A run of chains on one thread takes one scratch, and returns it at the end.
            chains
                .fold(
                    || lock_idle().pop().unwrap_or_default(),
                    |mut scratch, ((spins, counts), number)| {
                        batch.run(number, spins, counts, &mut scratch);
                        scratch
                    },
                )
                .for_each(|scratch| lock_idle().push(scratch));
        });

        for measurement in 0..measurements {
            counts.extend(counts_by_chain[measurement..].iter().step_by(measurements));
        }
        Ok(())
    }

    /// Nothing is ever pending, since `advance` returns only when its batch has finished.
    fn settle(&mut self, _: &mut Vec<Counts>) -> Result<()> {
        Ok(())
    }

    fn fetch(&self, chains: Range<usize>) -> Result<Vec<u32>> {
        let mut words = Vec::with_capacity(chains.len() * self.chain_words);
        for chain in chains {
            let start = chain * self.stride + MARGIN;
            words.extend_from_slice(&self.spins[start..start + self.chain_words]);
        }
        Ok(words)
    }

    fn store(&mut self, words: &[u32]) -> Result<()> {
        let chains = self.spins.chunks_mut(self.stride);
        for (spins, words) in chains.zip(words.chunks(self.chain_words)) {
            spins[MARGIN..][..words.len()].copy_from_slice(words);
        }
        Ok(())
    }
}
