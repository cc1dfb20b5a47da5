//! The choices that decide which moves a model gets.

use crate::density::coordinate::{Coordinate, Form};
use crate::density::model::{MAX_BLOCK_SIZE, Model, Variable};
use crate::{Rule, Scan};

/// Under the Metropolis rule, each variable also moves alone if there are more than this many.
const FEW_VARIABLES: usize = 24;

/// What the chains are for.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::density) enum Goal {
    Sample,
    /// Hot rungs lie between the density and a wide normal *reference* density, so that they are proper
    /// whatever the density's tails.
    SampleTempered,
    Minimize,
}

#[derive(Clone, Copy)]
pub(in crate::density) struct Recipe {
    pub rule: Rule,
    pub scan: Scan,
    pub goal: Goal,
}

impl Recipe {
    /// How chains hold a variable.
    pub(super) fn coordinate(self, variable: &Variable) -> Coordinate {
        let form = if self.goal == Goal::Minimize {
            Form::Plain
        } else if self.rule == Rule::Gibbs && variable.conditional.is_some() {
            Form::Drawn
        } else {
            Form::Unconstrained
        };
        Coordinate::new(variable, form)
    }

    /// The slots of each block that gets Metropolis-Hastings moves, in rising order. Blocks may overlap.
    pub(super) fn block_members(
        self,
        model: &Model,
        coordinates: &[Coordinate],
    ) -> Vec<Vec<usize>> {
        if self.rule == Rule::Gibbs {
            gibbs_blocks(model, coordinates)
        } else {
            metropolis_blocks(model)
        }
    }
}

/// The model's own blocks, and then one for each other variable that is not drawn from a conditional.
fn gibbs_blocks(model: &Model, coordinates: &[Coordinate]) -> Vec<Vec<usize>> {
    let mut blocks = model.blocks.clone();
    for (slot, coordinate) in coordinates.iter().enumerate() {
        let is_in_block = model.blocks.iter().any(|block| block.contains(&slot));
        if coordinate.form != Form::Drawn && !is_in_block {
            blocks.push(vec![slot]);
        }
    }
    blocks
}

/// A block of all variables if they fit in one, and then one for each variable that must also move alone.
fn metropolis_blocks(model: &Model) -> Vec<Vec<usize>> {
    let count = model.variables.len();
    let mut blocks = Vec::new();
    if count <= MAX_BLOCK_SIZE {
        blocks.push((0..count).collect());
    }
    for (slot, variable) in model.variables.iter().enumerate() {
        if count > FEW_VARIABLES || (count > 1 && variable.is_integer) {
            blocks.push(vec![slot]);
        }
    }
    blocks
}
