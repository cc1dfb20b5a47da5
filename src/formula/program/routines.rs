//! A program: a routine for each move, and the data that the routines read.

use super::moves::{Move, MoveRequest};
use super::schedule::{Step, schedule};
use crate::formula::expr::{Node, Nodes, Op};
use std::sync::Arc;

/// The rough cost of an exponential, logarithm, sine or cosine, in additions.
const TRANSCENDENTAL_COST: f64 = 8.0;

/// How many tries a move with an `until` is assumed to take.
const TYPICAL_TRIES: f64 = 4.0;

/// A move, with the steps that compute it.
pub(in crate::formula) struct Routine {
    pub definition: Move,
    pub steps: Vec<Step>,
}

impl Routine {
    /// How many numbers each chain records when it makes this move.
    pub fn record_width(&self) -> usize {
        if self.definition.slots.is_empty() {
            self.definition.values.len()
        } else {
            0
        }
    }
}

pub(crate) struct Program {
    pub(in crate::formula) routines: Vec<Routine>,
    pub(in crate::formula) columns: Vec<Arc<[f64]>>,
}

impl Program {
    pub fn new(nodes: &Nodes, moves: Vec<Move>) -> Self {
        let routines = moves
            .into_iter()
            .map(|definition| Routine {
                steps: schedule(nodes, &definition),
                definition,
            })
            .collect();
        Self {
            routines,
            columns: nodes.columns().to_vec(),
        }
    }

    /// How many steps all routines have together.
    pub fn size(&self) -> usize {
        self.routines
            .iter()
            .map(|routine| routine.steps.len())
            .sum()
    }

    /// Estimates what the move of this index costs one chain, in additions.
    pub fn cost(&self, index: usize) -> f64 {
        let mut cost = 0.0;
        // These count the repeats of the loops that the current step is in.
        let mut tries = 1.0;
        let mut rows = 1.0;
        for step in &self.routines[index].steps {
            match step {
                Step::Compute { node, .. } => cost += node_cost(node) * tries * rows,
                Step::BeginRows { rows: count, .. } => rows = f64::from(*count),
                Step::EndRows { .. } => rows = 1.0,
                Step::BeginTries => tries = TYPICAL_TRIES,
            }
        }
        cost
    }

    /// How many numbers each chain records in all these requests.
    pub(in crate::formula) fn record_width(&self, requests: &[MoveRequest]) -> usize {
        requests
            .iter()
            .map(|request| self.routines[request.action].record_width())
            .sum()
    }
}

fn node_cost(node: &Node) -> f64 {
    match node {
        Node::Apply(Op::Exp | Op::Log | Op::Sin | Op::Cos, _) => TRANSCENDENTAL_COST,
        _ => 1.0,
    }
}
