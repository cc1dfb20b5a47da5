//! Builds a model's moves as formulas, so that each is written once and runs on both backends.
//!
//! A chain is a row of slots: the position of each variable, then the energy, and then for each block
//! the logarithm of its random walk's step size.
//!
//! The order in which graph nodes are made is the order in which they are computed, summed and given
//! their random numbers. Reordering the statements that make them changes every seeded result.

mod conditional;
mod metropolis;
mod recipe;

pub(super) use recipe::{Goal, Recipe};

use super::coordinate::{Coordinate, Form, Side};
use super::model::Model;
use crate::Result;
use crate::error::require;
use crate::formula::{Expr, Graph, Id, Move, Program};
use conditional::Conditionals;
use metropolis::MetropolisBuilder;
use std::collections::BTreeSet;

/// The most operations that all moves together may have.
const MAX_NODES: usize = 8_000_000;
/// What a move costs a chain besides its operations, in additions.
const MOVE_OVERHEAD: f64 = 30.0;

/// The moves that draw no random numbers. Every program begins with them, in this order.
#[derive(Clone, Copy)]
pub(super) enum FixedMove {
    /// Computes the energy anew and stores it in its slot.
    RefreshEnergy,
    /// Records the value of each variable.
    Measure,
    /// Records the numbers that [`AuditColumn`] lists.
    Audit,
}

/// The columns that [`FixedMove::Audit`] records.
#[derive(Clone, Copy)]
pub(super) enum AuditColumn {
    Energy,
    /// The sum of the conditionals' log densities.
    ConditionalLogDensity,
    /// This is 1 if all conditionals are defined at the chain's values, and otherwise 0.
    ConditionalsAreDefined,
}

/// Which of each block's moves a sweep has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Proposals {
    RandomWalks,
    All,
}

/// Variables that move together.
pub(super) struct Block {
    /// Their slots, in rising order.
    pub members: Vec<usize>,
    /// The slot that holds the logarithm of the random walk's step size.
    pub step_slot: usize,
    /// The index of the random walk in the program. The independence proposal is the next move.
    random_walk: usize,
}

/// A model's moves, and the layout of the chains that they work on.
pub(super) struct Moves {
    pub recipe: Recipe,
    pub program: Program,
    pub coordinates: Vec<Coordinate>,
    pub blocks: Vec<Block>,
    /// The indices in the program of the moves that update a variable by its conditional.
    pub conditional_moves: Vec<usize>,
    /// The number of parameters that each rung must supply.
    pub parameter_count: usize,
    /// Whether every move keeps the energy's slot right. That is so when one block holds all variables.
    pub tracks_energy: bool,
}

impl Moves {
    pub fn new(model: &Model, recipe: Recipe) -> Result<Self> {
        let coordinates: Vec<Coordinate> = model
            .variables
            .iter()
            .map(|variable| recipe.coordinate(variable))
            .collect();
        let variable_count = coordinates.len();
        let energy_slot = variable_count;
        let block_members = recipe.block_members(model, &coordinates);
        let tracks_energy = matches!(&block_members[..], [only] if only.len() == variable_count);

        let graph = Graph::new(model.nodes.clone());
        let transform = Transform::new(&graph, &coordinates);
        let energy = transform.energy(model);
        let conditionals = transform.conditionals(model);
        let mut moves = fixed_moves(energy, energy_slot, &transform.values, &conditionals);

        let energy_terms = (!tracks_energy).then(|| EnergyTerms::new(energy, variable_count));
        let tracked_slot = tracks_energy.then_some(energy_slot);
        let mut builder = MetropolisBuilder::new(&graph, recipe.goal, variable_count, tracked_slot);
        let mut blocks = Vec::new();
        for members in block_members {
            let block_energy = match &energy_terms {
                Some(terms) => terms.part_with(&members),
                None => energy,
            };
            let step_slot = energy_slot + 1 + blocks.len();
            let block_moves = builder.block(&members, step_slot, block_energy);
            blocks.push(Block {
                members,
                step_slot,
                random_walk: moves.len(),
            });
            moves.push(block_moves.random_walk);
            moves.push(block_moves.independence);

            let (node_count, _) = graph.size();
            require!(
                node_count <= MAX_NODES,
                "the model's moves take more than {MAX_NODES} operations; fewer, larger blocks take less"
            );
        }
        let parameter_count = builder.parameter_count;

        let first_conditional = moves.len();
        moves.extend(conditionals.moves);
        let conditional_moves = (first_conditional..moves.len()).collect();

        Ok(Self {
            recipe,
            program: Program::new(&graph.take(), moves),
            coordinates,
            blocks,
            conditional_moves,
            parameter_count,
            tracks_energy,
        })
    }

    pub fn variable_count(&self) -> usize {
        self.coordinates.len()
    }

    pub fn energy_slot(&self) -> usize {
        self.variable_count()
    }

    pub fn slot_count(&self) -> usize {
        self.variable_count() + 1 + self.blocks.len()
    }

    pub fn largest_block_size(&self) -> usize {
        let sizes = self.blocks.iter().map(|block| block.members.len());
        sizes.max().unwrap_or(0)
    }

    /// The indices of a sweep's moves, in the order of a systematic scan.
    pub fn sweep(&self, proposals: Proposals) -> Vec<usize> {
        let mut actions = self.conditional_moves.clone();
        for block in &self.blocks {
            actions.push(block.random_walk);
            if proposals == Proposals::All {
                actions.push(block.random_walk + 1);
            }
        }
        actions
    }

    /// What a full sweep costs one chain, in additions.
    pub fn sweep_cost(&self) -> f64 {
        self.sweep(Proposals::All)
            .into_iter()
            .map(|action| self.program.cost(action) + MOVE_OVERHEAD)
            .sum()
    }
}

/// Turns a model's formulas, whose slots are values, into formulas whose slots are a chain's positions.
struct Transform<'g> {
    graph: &'g Graph,
    coordinates: &'g [Coordinate],
    /// Each variable's value as a formula of its position.
    values: Vec<Expr<'g>>,
}

impl<'g> Transform<'g> {
    fn new(graph: &'g Graph, coordinates: &'g [Coordinate]) -> Self {
        let values = coordinates
            .iter()
            .enumerate()
            .map(|(slot, coordinate)| coordinate.value(graph.slot(slot)))
            .collect();
        Self {
            graph,
            coordinates,
            values,
        }
    }

    fn apply(&self, formula: Id) -> Expr<'g> {
        let value = |slot: usize| self.values[slot];
        let distance = |slot: usize, bound: f64, is_above: bool| {
            let side = if is_above { Side::Above } else { Side::Below };
            self.coordinates[slot].distance(self.graph.slot(slot), bound, side)
        };
        self.graph.at(formula).given_with(value, distance)
    }

    /// The model's energy, with the terms that the bounds and the changes of variable add.
    fn energy(&self, model: &Model) -> Expr<'g> {
        let zero = self.graph.constant(0.0);
        let model_energy = model.energy.map_or(zero, |energy| self.apply(energy));
        let mut added = zero;
        for (slot, coordinate) in self.coordinates.iter().enumerate() {
            added = added + coordinate.energy(self.graph.slot(slot));
        }
        model_energy + added
    }

    /// The moves of the variables that are drawn from their conditionals.
    fn conditionals(&self, model: &Model) -> Conditionals<'g> {
        let mut conditionals = Conditionals::new(self.graph);
        for (slot, variable) in model.variables.iter().enumerate() {
            if let Some(conditional) = &variable.conditional
                && self.coordinates[slot].form == Form::Drawn
            {
                let parameters: Vec<Expr> = conditional
                    .parameters
                    .iter()
                    .map(|&parameter| self.apply(parameter))
                    .collect();
                conditionals.add(slot, variable, conditional.law, &parameters);
            }
        }
        conditionals
    }
}

/// Builds the moves of [`FixedMove`], in its order.
fn fixed_moves(
    energy: Expr,
    energy_slot: usize,
    values: &[Expr],
    conditionals: &Conditionals,
) -> Vec<Move> {
    let energy = finite_or_infinity(energy);
    let conditional_log_density = finite_or_infinity(conditionals.log_density);
    let refresh_energy = Move {
        values: vec![energy.id],
        slots: vec![energy_slot],
        until: None,
    };
    let measure = Move {
        values: values.iter().map(|value| value.id).collect(),
        ..Default::default()
    };
    let audit = Move {
        values: vec![
            energy.id,
            conditional_log_density.id,
            conditionals.are_defined.id,
        ],
        ..Default::default()
    };
    vec![refresh_energy, measure, audit]
}

/// Replaces NaN and minus infinity by infinity, so that undefined points sort as the worst.
fn finite_or_infinity(value: Expr) -> Expr {
    value.finite().select(value, f64::INFINITY)
}

/// The energy as a sum of terms, so that a block's moves compute only those that they change.
struct EnergyTerms<'g> {
    graph: &'g Graph,
    terms: Vec<Expr<'g>>,
    /// For each variable, the indices of the terms that depend on it.
    terms_by_slot: Vec<Vec<usize>>,
}

impl<'g> EnergyTerms<'g> {
    fn new(energy: Expr<'g>, variable_count: usize) -> Self {
        let terms = energy.terms();
        let mut terms_by_slot = vec![Vec::new(); variable_count];
        for (index, term) in terms.iter().enumerate() {
            for slot in term.slots() {
                terms_by_slot[slot].push(index);
            }
        }
        Self {
            graph: energy.graph,
            terms,
            terms_by_slot,
        }
    }

    /// The part of the energy that depends on these slots, which are in rising order.
    fn part_with(&self, slots: &[usize]) -> Expr<'g> {
        let indices: BTreeSet<&usize> = slots
            .iter()
            .flat_map(|&slot| &self.terms_by_slot[slot])
            .collect();
        let terms = indices.into_iter().map(|&index| self.terms[index]);
        self.graph.sum(terms).part_with(slots)
    }
}
