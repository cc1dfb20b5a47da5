//! The interface that the CPU and GPU backends of the site kernels both implement.

use super::system::System;
use crate::Result;
use crate::Rule;
use crate::lattice::kernel::{Counts, Step};
use crate::random::SweepParams;
use std::ops::Range;

pub(super) trait Backend: Send {
    /// The most steps in one batch.
    fn batch_limit(&self) -> usize;

    /// Starts a batch, and appends the counts of whatever batches have finished.
    fn advance(&mut self, system: &System, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()>;

    /// Waits for all batches, and appends their counts.
    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()>;

    /// Returns the spins of some chains, which are counted from the first that runs.
    fn fetch(&self, chains: Range<usize>) -> Result<Vec<u32>>;

    /// Replaces the spins of all chains.
    fn store(&mut self, words: &[u32]) -> Result<()>;
}

/// A step in the integers that the kernels decide with. Mirrored by `Step` in neighbours.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct StepRecord {
    pub params: SweepParams,
    /// In a cluster update with no disorder, a satisfied bond holds if its random word is at least
    /// this.
    pub bond_threshold: u32,
    /// The same threshold for the bond between a site and the field.
    pub field_threshold: u32,
    /// The number of measurements before this step in its batch.
    pub measurement: u32,
    padding: u32,
}

impl StepRecord {
    /// Makes a record for each step of a batch.
    pub fn list(system: &System, steps: &[Step]) -> Vec<Self> {
        let model = &system.model;
        let mut records = Vec::with_capacity(steps.len());
        let mut measurement = 0;
        for step in steps {
            let temperature = step.temperature.unwrap_or(0.0);
            records.push(Self {
                params: SweepParams::new(step.key, temperature / system.weights.quantum),
                bond_threshold: cluster_threshold(system.rule, model.coupling, temperature),
                field_threshold: cluster_threshold(system.rule, model.field, temperature),
                measurement,
                padding: 0,
            });
            if step.measure {
                measurement += 1;
            }
        }
        records
    }
}

/// The probability exp(-2|weight| / T) that a satisfied bond breaks, in units of 2^-32.
fn cluster_threshold(rule: Rule, weight: f64, temperature: f64) -> u32 {
    if rule != Rule::Cluster || weight == 0.0 {
        return u32::MAX;
    }
    let probability = libm::exp(-2.0 * weight.abs() / temperature);
    (probability * 2f64.powi(32) + 0.5) as u32
}
