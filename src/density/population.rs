//! The state of all chains, with the proposals that are fitted to them.
//!
//! Chains lie on the rungs of a ladder of temperatures. Without tempering there is one rung.

use super::moves::{Block, Goal, Moves};
use super::order::sorted;
use super::shape::Shape;
use crate::Result;
use crate::formula::{Grid, LANES};
use crate::run::expect_fit;
use crate::stats::quantile;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

pub(super) const MAX_CHAINS: usize = 1 << 20;

/// The jitter of a step's logarithm begins at the first of these, and is fitted between the other two.
const INITIAL_STEP_JITTER: f64 = 0.5;
const MIN_STEP_JITTER: f64 = 0.3;
const MAX_STEP_JITTER: f64 = 4.0;

/// How one block is moved on one rung. Checkpoints hold it as a pair.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(Shape, f64)", into = "(Shape, f64)")]
pub(super) struct Proposal {
    shape: Shape,
    /// The logarithm of each random walk's step is moved uniformly by up to this much either way.
    step_jitter: f64,
}

impl From<(Shape, f64)> for Proposal {
    fn from((shape, step_jitter): (Shape, f64)) -> Self {
        Self { shape, step_jitter }
    }
}

impl From<Proposal> for (Shape, f64) {
    fn from(proposal: Proposal) -> Self {
        (proposal.shape, proposal.step_jitter)
    }
}

/// One variable's part of the wide normal density that hot rungs tend to. Checkpoints hold it as a pair.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub(super) struct Reference {
    pub mean: f64,
    /// One over the standard deviation.
    pub inverse_width: f64,
}

impl From<[f64; 2]> for Reference {
    fn from([mean, inverse_width]: [f64; 2]) -> Self {
        Self {
            mean,
            inverse_width,
        }
    }
}

impl From<Reference> for [f64; 2] {
    fn from(reference: Reference) -> Self {
        [reference.mean, reference.inverse_width]
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rung {
    pub temperature: f64,
    /// There is a proposal for each block.
    pub proposals: Vec<Proposal>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Population {
    /// The slots of every chain. Each rung has an equal run of consecutive chains, coldest first.
    pub state: Grid,
    pub rungs: Vec<Rung>,
    /// The reference density of each variable. It is empty unless the chains are tempered.
    #[serde(rename = "wide")]
    pub reference: Vec<Reference>,
    /// How fast each chain's step sizes follow its acceptances. At 0 they stay as they are.
    #[serde(rename = "adaptation")]
    pub adaptation_rate: f64,
}

/// One chain in one snapshot of the population.
struct Point<'a> {
    snapshot: &'a Grid,
    chain: usize,
}

impl Point<'_> {
    fn slot(&self, slot: usize) -> f64 {
        self.snapshot[(self.chain, slot)]
    }
}

impl Population {
    /// Untempered chains whose slots are all zero. Their number is rounded up to whole blocks of lanes.
    pub fn new(moves: &Moves, chains: usize) -> Self {
        let initial_proposal = |block: &Block| Proposal {
            shape: Shape::standard(block.members.len()),
            step_jitter: INITIAL_STEP_JITTER,
        };
        let rung = Rung {
            temperature: 1.0,
            proposals: moves.blocks.iter().map(initial_proposal).collect(),
        };
        Self {
            state: Grid::new(chains, moves.slot_count()),
            rungs: vec![rung],
            reference: Vec::new(),
            adaptation_rate: 0.0,
        }
    }

    pub fn chains_per_rung(&self) -> usize {
        self.state.chains() / self.rungs.len()
    }

    /// One slot of each chain on the coldest rung.
    pub fn coldest(&self, slot: usize) -> impl Iterator<Item = f64> + Clone {
        self.on_rung(0, slot)
    }

    fn on_rung(&self, rung: usize, slot: usize) -> impl Iterator<Item = f64> + Clone {
        let chains = self.chains_per_rung();
        self.state.column(slot).skip(rung * chains).take(chains)
    }

    /// Changes the number of chains on each rung, by keeping the first ones or repeating them all.
    pub fn resize(&mut self, chains_per_rung: usize) {
        let old_count = self.chains_per_rung();
        let new_count = chains_per_rung.next_multiple_of(LANES);
        let parent = |chain: usize| {
            let rung = chain / new_count;
            let place = chain % new_count;
            rung * old_count + place % old_count
        };
        self.state = self.state.offspring(new_count * self.rungs.len(), parent);
    }

    /// Overwrites chains with copies of the `parents`, which are taken in rotation.
    pub fn replace_chains(&mut self, chains: &[usize], parents: &[usize]) {
        for (&chain, &parent) in chains.iter().zip(parents.iter().cycle()) {
            let slots = self.state.row(parent);
            self.state.set_row(chain, &slots);
        }
    }

    /// Fits the coldest rung's shapes to the `share` of its chains that have the least energy.
    pub fn fit_shapes(&mut self, moves: &Moves, share: f64) {
        let snapshot = self.state.clone();
        self.fit_shapes_to(&[&snapshot], moves, 0, share);
    }

    /// Fits a rung's shapes to the `share` of its chains in these snapshots that have the least energy.
    /// A shape that cannot be fitted stays as it is.
    pub fn fit_shapes_to(&mut self, snapshots: &[&Grid], moves: &Moves, rung: usize, share: f64) {
        let chains = self.chains_per_rung();
        let mut points = Vec::with_capacity(snapshots.len() * chains);
        for &snapshot in snapshots {
            for chain in rung * chains..(rung + 1) * chains {
                points.push(Point { snapshot, chain });
            }
        }
        let energy_slot = moves.energy_slot();
        points.sort_by(|a, b| a.slot(energy_slot).total_cmp(&b.slot(energy_slot)));
        points.truncate((share * points.len() as f64) as usize);

        for (block, proposal) in moves.blocks.iter().zip(&mut self.rungs[rung].proposals) {
            let positions = DMatrix::from_fn(block.members.len(), points.len(), |member, point| {
                points[point].slot(block.members[member])
            });
            if let Some(shape) = Shape::fit(positions) {
                proposal.shape = shape;
            }
        }
    }

    /// Gives all chains of a rung their median step size, with a jitter that spans the central 96% of
    /// the sizes that they had.
    pub fn pool_steps(&mut self, moves: &Moves) {
        let chains = self.chains_per_rung();
        for rung in 0..self.rungs.len() {
            for (index, block) in moves.blocks.iter().enumerate() {
                let log_steps = sorted(self.on_rung(rung, block.step_slot));
                let span = quantile(&log_steps, 0.98) - quantile(&log_steps, 0.02);
                self.rungs[rung].proposals[index].step_jitter =
                    (span / 2.0).clamp(MIN_STEP_JITTER, MAX_STEP_JITTER);

                let median = quantile(&log_steps, 0.5);
                for chain in rung * chains..(rung + 1) * chains {
                    self.state[(chain, block.step_slot)] = median;
                }
            }
        }
    }

    /// Each rung's parameters, in the order in which the Metropolis-Hastings moves read them.
    pub fn parameters(&self) -> Vec<Vec<f64>> {
        self.rungs
            .iter()
            .map(|rung| self.rung_parameters(rung))
            .collect()
    }

    fn rung_parameters(&self, rung: &Rung) -> Vec<f64> {
        let mut parameters = vec![rung.temperature, self.adaptation_rate];
        for reference in &self.reference {
            parameters.push(reference.mean);
            parameters.push(reference.inverse_width);
        }
        for proposal in &rung.proposals {
            parameters.push(proposal.step_jitter);
            parameters.extend(&proposal.shape.mean);
            parameters.extend(&proposal.shape.factor);
            parameters.extend(&proposal.shape.inverse);
        }
        parameters
    }

    /// Checks that a population from a checkpoint has the sizes that these moves need.
    pub fn expect_fit(&self, moves: &Moves) -> Result<()> {
        let reference_len = match moves.recipe.goal {
            Goal::SampleTempered => moves.variable_count(),
            Goal::Sample | Goal::Minimize => 0,
        };
        let chains = self.state.chains();
        let fills_rungs = chains > 0 && chains.is_multiple_of(LANES * self.rungs.len());
        expect_fit(
            fills_rungs
                && self.state.has_width(moves.slot_count())
                && self.reference.len() == reference_len
                && self.rungs.iter().all(|rung| rung.fits(&moves.blocks)),
        )
    }
}

impl Rung {
    fn fits(&self, blocks: &[Block]) -> bool {
        let mut pairs = self.proposals.iter().zip(blocks);
        self.proposals.len() == blocks.len()
            && pairs.all(|(proposal, block)| proposal.shape.has_size(block.members.len()))
    }
}
