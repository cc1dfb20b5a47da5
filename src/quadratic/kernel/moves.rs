//! The moves of a sweep, sorted into *move groups*: sets that share no edge and can be made at once.
//!
//! The graph is coloured greedily, with a one-hot group as one node, and each colour class is cut
//! into move groups. A move's place in its group is its *slot*, and each slot has its own random
//! stream.

use super::graph::Graph;
use bytemuck::{Pod, Zeroable};

/// The most moves in a group. Mirrored by `SLOTS` in graph.wgsl.
pub(super) const MAX_SLOTS: usize = 32;
/// The moves that a slot should make in a sweep, to spread the cost of seeding its stream.
const MOVES_PER_SLOT: usize = 64;
/// The [`Move::second`] of a move that is not a swap. Mirrored in moves.wgsl.
const NO_ROW: u32 = u32::MAX;

/// The shader loop iterations that are charged for a move group, beside its longest move.
const GROUP_OVERHEAD: usize = 4;
/// The shader loop iterations that are charged for a local field, beside its edges.
const FIELD_OVERHEAD: usize = 2;
/// A shader thread makes a swap for each of its chains, one after another.
const CHAINS_PER_THREAD: usize = 4;
/// A swap turns two variables off and two on.
const FLIPS_PER_SWAP: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MoveKind {
    /// Proposes to flip the variable `first`.
    Flip,
    /// Draws which member of a one-hot group is on. Its `count` members start at `first`.
    OneHot,
    /// Proposes to exchange the columns of two rows of a permutation. The rows have `count` members
    /// each, which start at `first` and `second`.
    Swap,
}

/// A move of any [`MoveKind`], packed in three words. Members are found in [`MoveTable::members`].
/// Mirrored by `Move` in moves.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Move {
    pub first: u32,
    /// [`NO_ROW`] unless the move is a swap.
    second: u32,
    /// Zero for a flip.
    count: u32,
}

impl Move {
    #[inline(always)]
    pub fn kind(&self) -> MoveKind {
        if self.count == 0 {
            MoveKind::Flip
        } else if self.second == NO_ROW {
            MoveKind::OneHot
        } else {
            MoveKind::Swap
        }
    }
}

/// Consecutive entries of [`MoveTable::moves`] that share no edge.
#[derive(Clone, Copy)]
pub(super) struct MoveGroup {
    pub first_move: u32,
    pub move_count: u32,
    /// The shader loop iterations that the group takes, which its longest move decides.
    pub cost: usize,
}

/// All moves of a sweep, in the order of a systematic scan.
pub(super) struct MoveTable {
    pub groups: Vec<MoveGroup>,
    pub moves: Vec<Move>,
    /// The variables of the one-hot groups, and then those of the permutations.
    pub members: Vec<u32>,
}

impl MoveTable {
    pub fn new(graph: &Graph) -> Self {
        let mut table = Self {
            groups: Vec::new(),
            moves: Vec::new(),
            members: Vec::new(),
        };
        let mut moves = flips(graph);
        for one_hot in &graph.one_hot {
            moves.push(Move {
                first: table.push_members(one_hot),
                second: NO_ROW,
                count: one_hot.len() as u32,
            });
        }

        let slots = (moves.len() / MOVES_PER_SLOT).clamp(1, MAX_SLOTS);
        for class in table.colour_classes(graph, &moves) {
            for group in class.chunks(slots) {
                table.push_group(graph, group);
            }
        }
        for square in &graph.permutations {
            table.push_swaps(graph, square);
        }
        table
    }

    /// The variable of a flip, the members of a one-hot group, or the first row of a swap.
    #[inline(always)]
    pub fn variables<'a>(&'a self, of: &'a Move) -> &'a [u32] {
        match of.kind() {
            MoveKind::Flip => std::slice::from_ref(&of.first),
            MoveKind::OneHot | MoveKind::Swap => {
                &self.members[of.first as usize..][..of.count as usize]
            }
        }
    }

    #[inline(always)]
    pub fn second_row(&self, swap: &Move) -> &[u32] {
        &self.members[swap.second as usize..][..swap.count as usize]
    }

    /// Appends to [`Self::members`], and returns the index of the first that was added.
    fn push_members(&mut self, variables: &[u32]) -> u32 {
        let first = self.members.len() as u32;
        self.members.extend(variables);
        first
    }

    fn push_group(&mut self, graph: &Graph, moves: &[Move]) {
        let longest = moves.iter().map(|of| self.cost(graph, of)).max();
        self.groups.push(MoveGroup {
            first_move: self.moves.len() as u32,
            move_count: moves.len() as u32,
            cost: GROUP_OVERHEAD + longest.unwrap_or(0),
        });
        self.moves.extend(moves);
    }

    /// Adds a swap of each pair of a permutation's rows, each in a move group of its own.
    fn push_swaps(&mut self, graph: &Graph, square: &[u32]) {
        let start = self.push_members(square);
        let side = square.len().isqrt() as u32;
        // Pairs go by rising distance, so that consecutive swaps share few rows.
        for distance in 1..side {
            for row in 0..side - distance {
                let swap = Move {
                    first: start + row * side,
                    second: start + (row + distance) * side,
                    count: side,
                };
                self.push_group(graph, &[swap]);
            }
        }
    }

    /// Greedy colouring: each move in order takes the least colour that none of its neighbours has.
    fn colour_classes(&self, graph: &Graph, moves: &[Move]) -> Vec<Vec<Move>> {
        // Colours count from 1, so that a neighbour with no colour yet needs no branch.
        const UNCOLOURED: u32 = 0;
        const NO_MOVE: usize = usize::MAX;
        let mut colours = vec![UNCOLOURED; graph.variables()];
        let mut classes: Vec<Vec<Move>> = Vec::new();
        // For each colour, the last move that found it on a neighbour. This never needs clearing.
        let mut barred_for = vec![NO_MOVE];

        for (index, next) in moves.iter().enumerate() {
            for &variable in self.variables(next) {
                for neighbour in graph.neighbours(variable as usize) {
                    barred_for[colours[neighbour.variable] as usize] = index;
                }
            }
            let class = barred_for[1..]
                .iter()
                .take_while(|&&barred| barred == index)
                .count();
            if class == classes.len() {
                classes.push(Vec::new());
                barred_for.push(NO_MOVE);
            }
            classes[class].push(*next);
            for &variable in self.variables(next) {
                colours[variable as usize] = class as u32 + 1;
            }
        }
        classes
    }

    /// The shader loop iterations that a move takes, at most.
    fn cost(&self, graph: &Graph, of: &Move) -> usize {
        let field_cost = |&variable: &u32| graph.degree(variable as usize) + FIELD_OVERHEAD;
        let variables = self.variables(of);
        match of.kind() {
            MoveKind::Flip | MoveKind::OneHot => variables.iter().map(field_cost).sum(),
            MoveKind::Swap => {
                let both_rows = variables.iter().chain(self.second_row(of));
                let dearest_field = both_rows.map(field_cost).max().unwrap_or(0);
                CHAINS_PER_THREAD * (variables.len() + FLIPS_PER_SWAP * dearest_field)
            }
        }
    }
}

/// A flip of each variable that is in no one-hot group or permutation.
fn flips(graph: &Graph) -> Vec<Move> {
    let mut is_grouped = vec![false; graph.variables()];
    for variable in graph.grouped_variables() {
        is_grouped[variable] = true;
    }
    (0..graph.variables())
        .filter(|&variable| !is_grouped[variable])
        .map(|variable| Move {
            first: variable as u32,
            second: NO_ROW,
            count: 0,
        })
        .collect()
}
