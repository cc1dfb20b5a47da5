//! Colours the graph, and deals its moves into turns: sets that can be made at once.

use super::Graph;
use bytemuck::{Pod, Zeroable};

/// The most moves in a turn, as in graph.wgsl. Each has a random stream of its own.
pub(super) const MAX_SLOTS: usize = 32;
/// Moves that a stream should serve in a sweep, to spread the cost of seeding it.
const MOVES_PER_SLOT: usize = 64;

/// A flip (`count` 0) of the variable `first`; a draw (`second` = [`NO_ROW`]) among the `count`
/// members from `first` on; or a swap of the two rows of members that start at `first` and `second`.
/// Mirrored by `Move` in moves.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Move {
    pub first: u32,
    pub second: u32,
    pub count: u32,
}

pub(super) const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub first_move: u32,
    pub moves: u32,
    /// Loop turns that its longest move takes a shader.
    pub cost: usize,
}

pub(super) struct Turns {
    pub turns: Vec<Turn>,
    pub moves: Vec<Move>,
    /// The variables of the groups and permutations.
    pub members: Vec<u32>,
}

impl Turns {
    pub fn new(graph: &Graph) -> Self {
        let mut all = Self {
            turns: Vec::new(),
            moves: Vec::new(),
            members: graph.one_hot.concat(),
        };
        let mut is_grouped = vec![false; graph.variables()];
        graph
            .one_hot
            .iter()
            .chain(&graph.permutations)
            .flatten()
            .for_each(|&variable| is_grouped[variable as usize] = true);
        let flips =
            (0..graph.variables() as u32).filter(|&variable| !is_grouped[variable as usize]);
        let mut moves: Vec<Move> = flips
            .map(|first| Move {
                first,
                second: NO_ROW,
                count: 0,
            })
            .collect();
        graph.one_hot.iter().fold(0, |first, group| {
            moves.push(Move {
                first,
                second: NO_ROW,
                count: group.len() as u32,
            });
            first + group.len() as u32
        });
        let slots = (moves.len() / MOVES_PER_SLOT).clamp(1, MAX_SLOTS);
        for class in all.colour(graph, &moves) {
            class.chunks(slots).for_each(|turn| all.push(graph, turn));
        }
        for square in &graph.permutations {
            let (start, side) = (all.members.len() as u32, square.len().isqrt() as u32);
            all.members.extend(square);
            // By rising distance, so that consecutive swaps share few rows.
            for (row, other) in (1..side)
                .flat_map(|distance| (0..side - distance).map(move |row| (row, row + distance)))
            {
                all.push(
                    graph,
                    &[Move {
                        first: start + row * side,
                        second: start + other * side,
                        count: side,
                    }],
                );
            }
        }
        all
    }

    /// The variables of a flip, a draw, or a swap's first row.
    fn variables<'a>(&'a self, of: &'a Move) -> &'a [u32] {
        if of.count == 0 {
            std::slice::from_ref(&of.first)
        } else {
            &self.members[of.first as usize..][..of.count as usize]
        }
    }

    /// Gives each move in turn the least colour that no neighbour has.
    fn colour(&self, graph: &Graph, moves: &[Move]) -> Vec<Vec<Move>> {
        let (mut colours, mut classes) = (vec![0; graph.variables()], Vec::<Vec<Move>>::new());
        // For each colour from 1, the last move that found it taken. Colour 0 is none yet.
        let mut taken = vec![usize::MAX; 2];
        for (index, next) in moves.iter().enumerate() {
            for &variable in self.variables(next) {
                graph
                    .row(variable as usize)
                    .for_each(|(other, _)| taken[colours[other] as usize] = index);
            }
            let colour = 1 + taken[1..].iter().take_while(|&&by| by == index).count();
            if colour > classes.len() {
                classes.push(Vec::new());
                taken.push(usize::MAX);
            }
            classes[colour - 1].push(*next);
            self.variables(next)
                .iter()
                .for_each(|&variable| colours[variable as usize] = colour as u32);
        }
        classes
    }

    fn push(&mut self, graph: &Graph, moves: &[Move]) {
        let cost = |of: &Move| {
            let second = if of.second == NO_ROW {
                &[]
            } else {
                &self.members[of.second as usize..][..of.count as usize]
            };
            let degrees = self
                .variables(of)
                .iter()
                .chain(second)
                .map(|&variable| graph.row(variable as usize).len() + 2);
            // Four chains a thread, each reading one variable at a time in a swap.
            if second.is_empty() {
                degrees.sum::<usize>()
            } else {
                4 * (second.len() + 4 * degrees.max().unwrap_or(0))
            }
        };
        let cost = 4 + moves.iter().map(cost).max().unwrap_or(0);
        self.turns.push(Turn {
            first_move: self.moves.len() as u32,
            moves: moves.len() as u32,
            cost,
        });
        self.moves.extend(moves);
    }
}
