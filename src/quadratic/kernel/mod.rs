//! Chains on a graph, 32 to a word, with the same bits on both backends.
//!
//! The host writes out each batch as a list of turns, so scan orders exist once, and not in the kernels.

mod cpu;
mod gpu;
mod graph;
mod turns;

pub(crate) use gpu::kernels;
pub(super) use graph::{BLURRED, Graph};

use crate::gpu::Gpu;
use crate::random::{self, Heat, Purpose};
use crate::run::{Origin, expect_fit};
use crate::{Device, Engine, Result, Rule, Scan, memory};
use bytemuck::{Pod, Zeroable};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use turns::Turns;

/// Chains in a word. Words hold chains by their numbers, whichever of them run.
pub(super) const LANES: usize = 32;
/// Shader loop turns after which the streams are seeded anew, so that a dispatch may end there.
const PART_COST: usize = 12_000;
/// The most steps, and the most temperatures, in a batch of several sweeps.
const BATCH_RECORDS: usize = 1 << 15;
const SAME_PART: u32 = u32::MAX;

/// A turn at some temperatures. Mirrored by `Step` in sweep.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Step {
    first_move: u32,
    moves: u32,
    /// The heat of rung 0. Those of the others follow it.
    heat: u32,
    /// The part of its sweep that this step begins, or [`SAME_PART`].
    part: u32,
}

struct Program {
    steps: Vec<Step>,
    heats: Vec<Heat>,
    /// What each part costs a shader.
    part_costs: Vec<usize>,
}

trait Backend: Send {
    /// `rungs` has an entry for each lane of each word.
    fn run(&mut self, program: &Program, rungs: &[u32]) -> Result<()>;

    /// Of each lane of each word.
    fn energies(&mut self) -> Result<Vec<i64>>;

    /// For each of these groups of 32 chains, a word for each variable.
    fn words(&self, groups: Range<usize>) -> Result<Vec<u32>>;

    /// Replaces the words of all groups.
    fn store(&mut self, words: &[u32]) -> Result<()>;
}

/// A graph made ready for chains, and where they run.
pub(super) struct Bench<'a> {
    pub graph: Graph,
    turns: Turns,
    /// Made when the CPU first needs it.
    matrix: OnceLock<Option<cpu::Matrix>>,
    engine: &'a Engine,
    gpu: Option<Arc<Gpu>>,
    pub origin: Origin,
    rule: Rule,
    scan: Scan,
}

impl<'a> Bench<'a> {
    pub fn new(
        graph: Graph,
        (engine, gpu): (&'a Engine, Option<Arc<Gpu>>),
        origin: Origin,
        (rule, scan): (Rule, Scan),
    ) -> Self {
        Self {
            turns: Turns::new(&graph),
            matrix: OnceLock::new(),
            graph,
            engine,
            gpu,
            origin,
            rule,
            scan,
        }
    }

    pub fn engine(&self) -> &Engine {
        self.engine
    }

    pub fn device(&self) -> Device {
        self.engine.device(self.gpu.as_deref())
    }

    /// Chains in states drawn uniformly from the feasible ones. Each `run` has its own random numbers.
    pub fn start(&self, chains: Range<u32>, run: u32) -> Result<Replicas<'_>> {
        let groups = chains.start as usize / LANES..(chains.end as usize).div_ceil(LANES);
        memory::reserve(
            groups.len() as u128 * (12 * self.graph.variables() + 64 * LANES) as u128,
            "the chains",
        )?;
        let seed = random::host_rng(
            random::key(self.origin.seed, 0),
            [run, 0, 0],
            Purpose::GraphRun,
        )
        .next_u64();
        let words: Vec<Vec<u32>> = groups
            .clone()
            .into_par_iter()
            .map(|group| self.uniform_state(seed, group))
            .collect();
        let (on_gpu, device) = self.engine.place(
            self.gpu.clone(),
            |gpu| gpu::Device::new(gpu, self, groups.start, &words).map(Some),
            || Ok(None),
        )?;
        let backend: Box<dyn Backend> = match on_gpu {
            Some(backend) => Box::new(backend),
            None => Box::new(cpu::Cpu::new(self, groups.start, words)),
        };
        let lanes = chains.start as usize % LANES..chains.start as usize % LANES + chains.len();
        Ok(Replicas {
            bench: self,
            backend,
            device,
            seed,
            lanes,
            rungs: vec![0; groups.len() * LANES],
            sweeps: 0,
        })
    }

    fn uniform_state(&self, seed: u64, group: usize) -> Vec<u32> {
        let mut rng = random::host_rng(
            random::key(seed, 0),
            [group as u32, 1, 0],
            Purpose::GraphRun,
        );
        let mut words: Vec<u32> = (0..self.graph.variables())
            .map(|_| rng.next_u32())
            .collect();
        self.graph
            .one_hot
            .iter()
            .chain(&self.graph.permutations)
            .flatten()
            .for_each(|&variable| words[variable as usize] = 0);
        for lane in 0..LANES {
            for group in &self.graph.one_hot {
                words[group[rng.random_range(0..group.len() as u32) as usize] as usize] |=
                    1 << lane;
            }
            for square in &self.graph.permutations {
                let mut columns: Vec<usize> = (0..square.len().isqrt()).collect();
                columns.shuffle(&mut rng);
                square
                    .chunks(columns.len())
                    .zip(&columns)
                    .for_each(|(row, &column)| words[row[column] as usize] |= 1 << lane);
            }
        }
        words
    }
}

pub(super) struct Replicas<'a> {
    bench: &'a Bench<'a>,
    backend: Box<dyn Backend + 'a>,
    pub device: Device,
    pub seed: u64,
    /// The lanes that are wanted, counted through all words.
    lanes: Range<usize>,
    rungs: Vec<u32>,
    pub sweeps: u64,
}

/// The states of some chains.
pub(super) struct States {
    words: Vec<u32>,
    variables: usize,
    /// The lane of chain 0, counted from the first of `words`. It may lie before them.
    first_lane: isize,
}

/// Chains in a checkpoint: for each 32 of them, a word for each variable.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedReplicas {
    #[serde(with = "crate::bytes")]
    words: Vec<u32>,
    sweeps: u64,
}

impl States {
    pub fn of(&self, chain: usize) -> impl Iterator<Item = bool> {
        let lane = chain.wrapping_add_signed(self.first_lane);
        self.words[lane / LANES * self.variables..][..self.variables]
            .iter()
            .map(move |word| word >> (lane % LANES) & 1 == 1)
    }
}

impl Replicas<'_> {
    pub fn chains(&self) -> usize {
        self.lanes.len()
    }

    /// Each chain's place among the temperatures of a sweep.
    pub fn rungs_mut(&mut self) -> &mut [u32] {
        &mut self.rungs[self.lanes.clone()]
    }

    /// Makes a sweep for each run of `rungs` temperatures.
    pub fn sweep(&mut self, temperatures: &[f64], rungs: usize) -> Result<()> {
        let per_batch = (BATCH_RECORDS / self.bench.turns.turns.len().max(rungs)).max(1);
        for batch in temperatures
            .chunks(per_batch * rungs)
            .filter(|_| self.bench.graph.variables() > 0)
        {
            let mut program = Program {
                steps: Vec::new(),
                heats: Vec::new(),
                part_costs: Vec::new(),
            };
            for ladder in batch.chunks(rungs) {
                self.write_sweep(&mut program, ladder);
                self.sweeps += 1;
            }
            self.backend.run(&program, &self.rungs)?;
        }
        Ok(())
    }

    fn write_sweep(&self, program: &mut Program, ladder: &[f64]) {
        let (key, heat, turns) = (
            random::key(self.seed, self.sweeps),
            program.heats.len() as u32,
            &self.bench.turns.turns,
        );
        program.heats.extend(
            ladder
                .iter()
                .map(|temperature| Heat::new(key, temperature / self.bench.graph.quantum)),
        );
        let mut rng = (self.bench.scan == Scan::Random)
            .then(|| random::host_rng(key, [0, 2, 0], Purpose::GraphRun));
        let (mut parts, mut cost) = (0, usize::MAX);
        for next in 0..turns.len() {
            let turn = turns[rng
                .as_mut()
                .map_or(next, |rng| rng.random_range(0..turns.len() as u32) as usize)];
            let mut part = SAME_PART;
            if cost.saturating_add(turn.cost) > PART_COST {
                (part, parts, cost) = (parts, parts + 1, 0);
                program.part_costs.push(0);
            }
            cost += turn.cost;
            program
                .part_costs
                .last_mut()
                .into_iter()
                .for_each(|last| *last = cost);
            program.steps.push(Step {
                first_move: turn.first_move,
                moves: turn.moves,
                heat,
                part,
            });
        }
    }

    /// Each chain's energy, in the graph's units.
    pub fn energies(&mut self) -> Result<Vec<i64>> {
        Ok(self.backend.energies()?[self.lanes.clone()].into())
    }

    /// In each word of chains, the `kept` with the least energies are copied over the others.
    pub fn select(&mut self, kept: usize) -> Result<()> {
        let (energies, variables) = (
            self.backend.energies()?,
            self.bench.graph.variables().max(1),
        );
        let mut words = self.backend.words(0..energies.len() / LANES)?;
        words
            .par_chunks_mut(variables)
            .zip(energies.par_chunks(LANES))
            .for_each(|(words, energies)| {
                let mut ranking: [usize; LANES] = std::array::from_fn(|lane| lane);
                ranking.sort_by_key(|&lane| energies[lane]);
                for (rank, &parent) in ranking[..kept].iter().enumerate().take(LANES - kept) {
                    let heirs = ranking[kept..]
                        .iter()
                        .skip(rank)
                        .step_by(kept)
                        .fold(0, |heirs, lane| heirs | 1 << lane);
                    words.iter_mut().for_each(|word| {
                        *word ^= heirs & (*word ^ (*word >> parent & 1).wrapping_neg())
                    });
                }
            });
        self.backend.store(&words)
    }

    /// Puts each chain that is given a state into it.
    pub fn plant<I: Iterator<Item = bool>>(
        &mut self,
        state_of: impl Fn(usize) -> Option<I>,
    ) -> Result<()> {
        let (mut words, variables) = (
            self.backend.words(0..self.rungs.len() / LANES)?,
            self.bench.graph.variables(),
        );
        for (chain, lane) in self.lanes.clone().enumerate() {
            let (words, bit, Some(state)) = (
                &mut words[lane / LANES * variables..],
                lane % LANES,
                state_of(chain),
            ) else {
                continue;
            };
            words.iter_mut().zip(state).for_each(|(word, is_on)| {
                *word = (*word & !(1 << bit)) | (u32::from(is_on) << bit)
            });
        }
        self.backend.store(&words)
    }

    pub fn save(&self) -> Result<SavedReplicas> {
        Ok(SavedReplicas {
            words: self.backend.words(0..self.rungs.len() / LANES)?,
            sweeps: self.sweeps,
        })
    }

    pub fn restore(&mut self, saved: &SavedReplicas) -> Result<()> {
        expect_fit(saved.words.len() == self.rungs.len() / LANES * self.bench.graph.variables())?;
        self.sweeps = saved.sweeps;
        self.backend.store(&saved.words)
    }

    pub fn states(&self, chains: Range<usize>) -> Result<States> {
        let groups = (self.lanes.start + chains.start) / LANES
            ..(self.lanes.start + chains.end).div_ceil(LANES);
        let first_lane = self.lanes.start as isize - (groups.start * LANES) as isize;
        Ok(States {
            words: self.backend.words(groups)?,
            variables: self.bench.graph.variables(),
            first_lane,
        })
    }
}
