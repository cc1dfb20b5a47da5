//! Moves, in the order in which both backends compute them, and what they work on.

use super::graph::{Id, Node, Nodes, Op};
use crate::random::Key;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// Chains that are computed together: a workgroup, or a few vectors.
pub(crate) const LANES: usize = 64;
/// A chain whose tries all fail keeps its state.
pub(super) const MAX_TRIES: u32 = 64;

/// Numbers of every chain. They lie by block of chains, column, and chain within the block.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Grid {
    pub(super) width: usize,
    #[serde(with = "crate::bytes")]
    pub(super) numbers: Vec<f64>,
}

impl Grid {
    /// For whole blocks of chains.
    pub fn new(chains: usize, width: usize) -> Self {
        Self {
            width,
            numbers: vec![0.0; chains.next_multiple_of(LANES) * width],
        }
    }

    pub fn chains(&self) -> usize {
        self.numbers.len().checked_div(self.width).unwrap_or(0)
    }

    pub fn has_width(&self, width: usize) -> bool {
        self.width == width && self.numbers.len().is_multiple_of(width * LANES)
    }

    fn place(&self, (chain, column): (usize, usize)) -> usize {
        (chain / LANES * self.width + column) * LANES + chain % LANES
    }

    /// A column, a block of chains at a time.
    pub fn blocks(&self, column: usize) -> impl Iterator<Item = &[f64]> + Clone {
        self.numbers.chunks(LANES).skip(column).step_by(self.width)
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.blocks(column).flatten().copied()
    }

    pub fn row(&self, chain: usize) -> Vec<f64> {
        (0..self.width)
            .map(|column| self[(chain, column)])
            .collect()
    }

    pub fn set_row(&mut self, chain: usize, values: &[f64]) {
        values
            .iter()
            .enumerate()
            .for_each(|(column, &value)| self[(chain, column)] = value);
    }

    /// So many chains, each a copy of its `parent`.
    pub fn offspring(&self, chains: usize, parent: impl Fn(usize) -> usize) -> Self {
        let mut new = Self::new(chains, self.width);
        for chain in 0..new.chains() {
            let parent = parent(chain);
            (0..self.width).for_each(|column| new[(chain, column)] = self[(parent, column)]);
        }
        new
    }
}

impl std::ops::Index<(usize, usize)> for Grid {
    type Output = f64;

    fn index(&self, at: (usize, usize)) -> &f64 {
        &self.numbers[self.place(at)]
    }
}

impl std::ops::IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, at: (usize, usize)) -> &mut f64 {
        let place = self.place(at);
        &mut self.numbers[place]
    }
}

/// Values that are computed from a chain's slots, and then stored or recorded.
#[derive(Default)]
pub(crate) struct Move {
    pub values: Vec<Id>,
    /// Where they go. With no slots, they are recorded. No value may be another of these slots as it is.
    pub slots: Vec<usize>,
    /// The move is tried again, with new random numbers, until this is 1.
    pub until: Option<Id>,
}

/// One move of every chain.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub action: usize,
    /// With the chain and its rung, these address the random numbers.
    pub key: Key,
    pub place: u32,
    pub temperature: f64,
}

impl Turn {
    /// Of a move that needs no random numbers and no temperature.
    pub fn fixed(action: usize) -> Self {
        Self {
            action,
            key: [0; 4],
            place: 0,
            temperature: 0.0,
        }
    }
}

/// Turns, and the chains that take them.
pub(crate) struct Pass<'a> {
    pub turns: &'a [Turn],
    /// For each rung. The rungs share the chains equally, in whole blocks.
    pub parameters: &'a [Vec<f64>],
    pub first_chain: u32,
}

pub(super) enum Step {
    Compute(Id, Node),
    /// The steps up to the `EndRows` are repeated for each row.
    BeginRows {
        sum: Id,
        rows: u32,
    },
    EndRows {
        sum: Id,
        term: Id,
    },
    /// All later steps are repeated for each try.
    BeginTries,
}

pub(super) struct Routine {
    pub action: Move,
    pub steps: Vec<Step>,
}

pub(crate) struct Program {
    pub(super) routines: Vec<Routine>,
    pub(super) columns: Vec<Arc<[f64]>>,
}

impl Program {
    pub fn new(nodes: &Nodes, moves: Vec<Move>) -> Self {
        let routines = moves
            .into_iter()
            .map(|action| Routine {
                steps: order(nodes, &action),
                action,
            })
            .collect();
        Self {
            routines,
            columns: nodes.columns.clone(),
        }
    }

    /// Steps in all.
    pub fn size(&self) -> usize {
        self.routines
            .iter()
            .map(|routine| routine.steps.len())
            .sum()
    }

    /// About what a move takes one chain, in additions.
    pub fn cost(&self, action: usize) -> f64 {
        let (mut cost, mut tries, mut repeats) = (0.0, 1.0, 1.0);
        for step in &self.routines[action].steps {
            match step {
                Step::Compute(_, Node::Apply(Op::Exp | Op::Log | Op::Sin | Op::Cos, _)) => {
                    cost += 8.0 * tries * repeats
                }
                Step::Compute(..) => cost += tries * repeats,
                Step::BeginRows { rows, .. } => repeats = f64::from(*rows),
                Step::EndRows { .. } => repeats = 1.0,
                Step::BeginTries => tries = 4.0,
            }
        }
        cost
    }

    /// The numbers that each chain records in these turns.
    pub(super) fn recorded(&self, turns: &[Turn]) -> usize {
        let actions = turns.iter().map(|turn| &self.routines[turn.action].action);
        actions
            .filter(|action| action.slots.is_empty())
            .map(|action| action.values.len())
            .sum()
    }
}

/// Whatever does not change from try to try, or from row to row, comes before the loop.
fn order(nodes: &Nodes, action: &Move) -> Vec<Step> {
    let (node, by_row) = (
        |id: Id| &nodes.nodes[id as usize],
        |id: Id| nodes.by_row[id as usize],
    );
    let roots = || action.values.iter().chain(&action.until).copied();
    let (needed, mut uses, mut random) = (
        nodes.needed(roots(), |_| true),
        FxHashMap::<Id, u32>::default(),
        FxHashSet::default(),
    );
    roots().for_each(|id| *uses.entry(id).or_default() += 2);
    for &id in &needed {
        let operands = node(id).operands();
        let distinct = operands
            .iter()
            .enumerate()
            .filter(|&(index, operand)| index == 0 || *operand != operands[0]);
        distinct.for_each(|(_, &operand)| *uses.entry(operand).or_default() += 1);
        let is_random =
            matches!(node(id), Node::Uniform(_)) || operands.iter().any(|id| random.contains(id));
        random.extend((is_random && action.until.is_some()).then_some(id));
    }

    // A product that only one sum uses becomes part of it.
    let (mut fused, mut absorbed) = (FxHashMap::default(), FxHashSet::default());
    for &id in &needed {
        let Node::Apply(Op::Add, [a, b, _]) = *node(id) else {
            continue;
        };
        for (product, other) in [(b, a), (a, b)] {
            if let Node::Apply(Op::Mul, [x, y, _]) = *node(product)
                && (a != b && uses[&product] == 1 && by_row(product) == by_row(id))
            {
                fused.insert(id, Node::Apply(Op::MulAdd, [x, y, other]));
                absorbed.insert(product);
                break;
            }
        }
    }

    let compute = |id: Id| {
        (!absorbed.contains(&id))
            .then(|| Step::Compute(id, fused.get(&id).unwrap_or(node(id)).clone()))
    };
    let mut steps = Vec::new();
    for is_tried in [false, true] {
        steps.extend((is_tried && action.until.is_some()).then_some(Step::BeginTries));
        for &id in needed
            .iter()
            .filter(|&&id| !by_row(id) && random.contains(&id) == is_tried)
        {
            if let Node::RowSum(term, rows) = *node(id) {
                steps.push(Step::BeginRows { sum: id, rows });
                steps.extend(nodes.needed([term], by_row).into_iter().filter_map(compute));
                steps.push(Step::EndRows { sum: id, term });
            } else {
                steps.extend(compute(id));
            }
        }
    }
    steps
}
