//! A model as the kernels read it: its free variables, with whole-number weights in compressed rows.

use super::precision::{Precision, Width};
use crate::quadratic::qubo::Qubo;
use crate::quadratic::restrictions::Resolved;
use crate::{Warning, WarningKind};
use bytemuck::{Pod, Zeroable};

/// Deciding on a move costs about as much as reading this many edges.
const EDGES_PER_DECISION: usize = 25;
/// A sweep at 64 bits takes about this many times as long as a narrower one.
const WIDE_SLOWDOWN: f64 = 4.0;
/// A GPU gains only with at least this many chains.
const MIN_GPU_CHAINS: u32 = 1024;
/// Opening a GPU is repaid only if a sweep of all chains reads at least this many edges.
const MIN_GPU_SWEEP_COST: f64 = 1e7;

/// One variable. Mirrored by `Row` in graph.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    /// The variable's edges are `start..end` in [`Graph::edges`].
    pub start: u32,
    pub end: u32,
    /// The variable's linear term.
    pub bias: i64,
}

/// A coupling, as one of its variables sees it. Mirrored by `Edge` in graph.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Edge {
    pub neighbour: u32,
    /// The weight, or at 64 bits its low half.
    pub low: i32,
}

impl Edge {
    /// The 64-bit weight, given its high half.
    #[inline(always)]
    pub fn wide_weight(&self, high: i32) -> i64 {
        (i64::from(high) << 32) | i64::from(self.low as u32)
    }
}

/// A variable's neighbour, with the weight of their coupling in the graph's units.
pub(in crate::quadratic) struct Neighbour {
    pub variable: usize,
    pub weight: i64,
}

/// The energy is `offset + quantum * (sum bias x + sum weight x x)`, where each `x` is 0 or 1.
pub(in crate::quadratic) struct Graph {
    pub(super) rows: Vec<Row>,
    pub(super) edges: Vec<Edge>,
    /// At 64 bits, the high half of each edge's weight. It is empty at other widths.
    pub(super) highs: Vec<i32>,
    pub width: Width,
    /// The energy that one of the graph's units stands for.
    pub quantum: f64,
    /// Whether the quantum was found to divide every weight. Otherwise it is a power of two.
    pub has_common_divisor: bool,
    /// Whether even 64 bits lose weights that matter.
    loses_weights: bool,
    pub offset: f64,
    /// Each variable's index in the model, which counts clamped and removed variables too.
    pub model_indices: Vec<u32>,
    /// Groups in which exactly one variable is on.
    pub one_hot: Vec<Vec<u32>>,
    /// Square arrays, row by row, with exactly one variable on in each row and column.
    pub permutations: Vec<Vec<u32>>,
}

impl Graph {
    /// Rounds the free variables' weights. `temperature` is that of a distribution to be sampled.
    pub fn new(qubo: &Qubo, restrictions: &Resolved, temperature: Option<f64>) -> Self {
        // A group's draw adds noise to fields, which calls for units far finer than the temperature.
        let precision = if restrictions.has_groups() {
            Precision::wide(qubo, temperature)
        } else {
            Precision::narrowest(qubo, temperature)
        };
        let loses_weights = precision.loses_weights(qubo, temperature);

        let model_indices: Vec<u32> = qubo.free_variables().map(|index| index as u32).collect();
        let mut graph_indices = vec![0; qubo.free.len()];
        for (variable, &model_index) in model_indices.iter().enumerate() {
            graph_indices[model_index as usize] = variable as u32;
        }

        let mut rows = Vec::with_capacity(model_indices.len());
        let mut edges = Vec::with_capacity(qubo.entry_count());
        let mut highs = Vec::new();
        for model_index in qubo.free_variables() {
            let entries = qubo.row(model_index);
            let start = edges.len() as u32;
            edges.extend(entries.iter().map(|entry| Edge {
                neighbour: graph_indices[entry.neighbour as usize],
                low: precision.round(entry.weight) as i32,
            }));
            if precision.width == Width::Wide {
                let weights = entries.iter().map(|entry| precision.round(entry.weight));
                highs.extend(weights.map(|weight| (weight >> 32) as i32));
            }
            rows.push(Row {
                start,
                end: edges.len() as u32,
                bias: precision.round(qubo.linear[model_index]),
            });
        }

        Self {
            rows,
            edges,
            highs,
            width: precision.width,
            quantum: precision.quantum,
            has_common_divisor: precision.is_common_divisor,
            loses_weights,
            offset: qubo.offset,
            model_indices,
            one_hot: renumber(&restrictions.one_hot, &graph_indices),
            permutations: renumber(&restrictions.permutations, &graph_indices),
        }
    }

    /// The warning to give if rounding has lost weights that matter.
    pub fn rounding_warning(&self) -> Option<Warning> {
        let text = "the weights span more digits than 64 bits hold, so the smallest were lost; \
            clamp variables or declare groups in place of huge weights";
        self.loses_weights
            .then(|| Warning::new(WarningKind::Rounding, text))
    }

    pub fn variables(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is a one-hot group or a permutation.
    pub fn has_groups(&self) -> bool {
        !self.one_hot.is_empty() || !self.permutations.is_empty()
    }

    /// The members of all one-hot groups and permutations.
    pub(super) fn grouped_variables(&self) -> impl Iterator<Item = usize> {
        let groups = self.one_hot.iter().chain(&self.permutations);
        groups.flatten().map(|&variable| variable as usize)
    }

    /// Whether every lane of a pack has exactly one variable on in each group, row and column.
    pub(super) fn is_feasible(&self, words: &[u32]) -> bool {
        for square in &self.permutations {
            let side = square.len().isqrt();
            for line in 0..side {
                let row = square[line * side..][..side].iter();
                let column = square[line..].iter().step_by(side);
                if !is_one_hot(row, words) || !is_one_hot(column, words) {
                    return false;
                }
            }
        }
        let mut groups = self.one_hot.iter();
        groups.all(|group| is_one_hot(group.iter(), words))
    }

    /// What one chain's sweep costs, in edges read.
    pub fn sweep_cost(&self) -> f64 {
        let cost = (self.edges.len() + EDGES_PER_DECISION * self.variables()) as f64;
        match self.width {
            Width::Narrow | Width::Medium => cost,
            Width::Wide => cost * WIDE_SLOWDOWN,
        }
    }

    /// Whether a GPU is worth opening for the chains that the user asked for. The CPU's defaults
    /// never need as many as a GPU does.
    pub fn gains_from_gpu(&self, chains: Option<u32>) -> bool {
        let Some(chains) = chains else {
            return false;
        };
        chains >= MIN_GPU_CHAINS && self.sweep_cost() * f64::from(chains) >= MIN_GPU_SWEEP_COST
    }

    pub fn bias(&self, variable: usize) -> i64 {
        self.rows[variable].bias
    }

    /// The number of a variable's neighbours.
    pub fn degree(&self, variable: usize) -> usize {
        let row = self.rows[variable];
        (row.end - row.start) as usize
    }

    #[inline(always)]
    pub fn neighbours(&self, variable: usize) -> impl Iterator<Item = Neighbour> {
        let row = self.rows[variable];
        let start = row.start as usize;
        let edges = &self.edges[start..row.end as usize];
        edges.iter().enumerate().map(move |(index, edge)| {
            let weight = match self.highs.get(start + index) {
                Some(&high) => edge.wide_weight(high),
                None => i64::from(edge.low),
            };
            Neighbour {
                variable: edge.neighbour as usize,
                weight,
            }
        })
    }

    /// A variable's local field: what turning it on costs, given which others are on.
    #[inline]
    pub fn field(&self, variable: usize, is_on: impl Fn(usize) -> bool) -> i64 {
        let mut field = self.bias(variable);
        for neighbour in self.neighbours(variable) {
            // A product, since a branch on a random state would often be mispredicted.
            field += neighbour.weight * i64::from(is_on(neighbour.variable));
        }
        field
    }

    /// Converts an energy from the graph's units to the user's.
    pub fn energy(&self, units: i64) -> f64 {
        self.offset + self.quantum * units as f64
    }
}

/// Whether exactly one of the members is on in every lane of a pack.
fn is_one_hot<'a>(members: impl Iterator<Item = &'a u32>, words: &[u32]) -> bool {
    let mut any_on = 0;
    let mut two_on = 0;
    for &member in members {
        two_on |= any_on & words[member as usize];
        any_on |= words[member as usize];
    }
    any_on == u32::MAX && two_on == 0
}

/// Replaces each member of each group by its entry in `new_indices`.
fn renumber(groups: &[Vec<u32>], new_indices: &[u32]) -> Vec<Vec<u32>> {
    groups
        .iter()
        .map(|group| group.iter().map(|&old| new_indices[old as usize]).collect())
        .collect()
}
