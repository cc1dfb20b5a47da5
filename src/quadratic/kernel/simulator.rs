//! Starts chains on a graph: draws their first states, and places them on a backend.

use super::backend::{Backend, LANES};
use super::cpu::{CpuBackend, DenseWeights};
use super::gpu::GpuBackend;
use super::graph::Graph;
use super::moves::MoveTable;
use super::program::{Dynamics, LocalRule};
use super::replicas::Replicas;
use crate::gpu::Gpu;
use crate::random::{self, HostRng, Purpose};
use crate::run::Launch;
use crate::{Device, Engine, Result, Rule, Scan, memory};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The host memory that a pack needs for each variable: its word, and two copies of it in transit.
const BYTES_PER_WORD: usize = 12;
/// The host memory that a chain needs beside its state, for its rung, temperature and energy.
const BYTES_PER_CHAIN: usize = 64;

/// A graph with its moves, and the hardware that its chains run on. One serves all runs of a job.
pub(in crate::quadratic) struct Simulator<'a> {
    pub graph: Graph,
    /// The job's seed, and the kind of adapter that its defaults follow.
    pub launch: Launch,
    table: MoveTable,
    rule: LocalRule,
    scan: Scan,
    engine: &'a Engine,
    gpu: Option<Arc<Gpu>>,
    /// Built when the CPU backend first runs, and `None` if the graph is sparse.
    dense_weights: OnceLock<Option<DenseWeights>>,
}

impl<'a> Simulator<'a> {
    /// Chains will run on `gpu` if there is one and they fit, and otherwise on the CPU.
    pub fn new(
        graph: Graph,
        engine: &'a Engine,
        gpu: Option<Arc<Gpu>>,
        launch: Launch,
        rule: Rule,
        scan: Scan,
    ) -> Result<Self> {
        Ok(Self {
            table: MoveTable::new(&graph),
            graph,
            launch,
            rule: LocalRule::new(rule)?,
            scan,
            engine,
            gpu,
            dense_weights: OnceLock::new(),
        })
    }

    pub fn device(&self) -> Device {
        self.engine.device(self.gpu.as_deref())
    }

    /// Starts these chains in states drawn uniformly from the feasible ones. Each `run` has its
    /// own random numbers.
    pub fn start(&self, chains: Range<u32>, run: u32) -> Result<Replicas<'_>> {
        let first_pack = chains.start as usize / LANES;
        let packs = first_pack..(chains.end as usize).div_ceil(LANES);
        let pack_bytes = BYTES_PER_WORD * self.graph.variables() + BYTES_PER_CHAIN * LANES;
        memory::ensure_fits(packs.len() as u128 * pack_bytes as u128, "the chains")?;

        let seed = run_seed(self.launch.seed, run);
        let states: Vec<Vec<u32>> = packs
            .into_par_iter()
            .map(|pack| random_state(&self.graph, seed, pack))
            .collect();
        let (backend, device) = self.place(first_pack, states)?;
        Ok(Replicas::new(
            self.dynamics(),
            backend,
            device,
            seed,
            chains,
        ))
    }

    fn dynamics(&self) -> Dynamics<'_> {
        Dynamics {
            graph: &self.graph,
            table: &self.table,
            rule: self.rule,
            scan: self.scan,
        }
    }

    /// Makes a backend that holds these packs, and says which device it is on.
    fn place(
        &self,
        first_pack: usize,
        states: Vec<Vec<u32>>,
    ) -> Result<(Box<dyn Backend + '_>, Device)> {
        // The CPU backend consumes the states, so it is made only after the GPU has had its chance.
        let (gpu_backend, device) = self.engine.place(
            self.gpu.clone(),
            |gpu| GpuBackend::new(gpu, self.dynamics(), first_pack, &states).map(Some),
            || Ok(None),
        )?;
        if let Some(backend) = gpu_backend {
            return Ok((Box::new(backend), device));
        }
        let dense_weights = self
            .dense_weights
            .get_or_init(|| DenseWeights::if_faster(&self.graph));
        let backend = CpuBackend::new(
            self.engine.simd.level,
            self.dynamics(),
            dense_weights.as_ref(),
            first_pack,
            states,
        );
        Ok((Box::new(backend), device))
    }
}

/// Derives the seed of one run from that of its job.
fn run_seed(job_seed: u64, run: u32) -> u64 {
    let key = random::key(job_seed, 0);
    random::host_rng(key, [run, 0, 0], Purpose::GraphRun).next_u64()
}

/// Draws a pack's words, so that each lane is uniform over the feasible states.
fn random_state(graph: &Graph, seed: u64, pack: usize) -> Vec<u32> {
    let key = random::key(seed, 0);
    let mut rng = random::host_rng(key, [pack as u32, 1, 0], Purpose::GraphRun);
    let mut words: Vec<u32> = (0..graph.variables()).map(|_| rng.next_u32()).collect();
    for variable in graph.grouped_variables() {
        words[variable] = 0;
    }
    for lane in 0..LANES {
        draw_groups(graph, &mut rng, &mut words, lane);
    }
    words
}

/// In one lane, turns on a random member of each one-hot group, and a random matching of each
/// permutation's rows and columns.
fn draw_groups(graph: &Graph, rng: &mut HostRng, words: &mut [u32], lane: usize) {
    for group in &graph.one_hot {
        let chosen = rng.random_range(0..group.len() as u32) as usize;
        words[group[chosen] as usize] |= 1 << lane;
    }
    for square in &graph.permutations {
        let side = square.len().isqrt();
        let mut columns: Vec<usize> = (0..side).collect();
        columns.shuffle(rng);
        for (row, column) in square.chunks(side).zip(columns) {
            words[row[column] as usize] |= 1 << lane;
        }
    }
}
