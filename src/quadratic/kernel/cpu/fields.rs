//! Local fields of 32 chains. Twin of `fields_of` in graph.wgsl.

use super::Lanes;
use crate::quadratic::kernel::LANES;
use crate::quadratic::kernel::graph::{Graph, Row, Width};
use fearless_simd::prelude::*;

/// Sums `bias` and the weights of the neighbours that are on, in each lane. `edge` gives a
/// neighbour's word and weight.
#[inline(always)]
fn gather<S: Simd, V: SimdInt<S>, E>(
    simd: S,
    bias: V::Element,
    edges: &[E],
    edge: impl Fn(usize, &E) -> (u32, V::Element),
) -> Lanes<V::Element> {
    let mut sums = [V::splat(simd, bias); LANES / 2];
    for (at, next) in edges.iter().enumerate() {
        let (word, weight) = edge(at, next);
        for (index, sum) in sums.iter_mut().enumerate().take(LANES / V::LEN) {
            *sum = V::Mask::from_bitmask(simd, u64::from(word >> (index * V::LEN))).select(*sum + weight, *sum);
        }
    }
    let mut lanes = [bias; LANES];
    for (sum, lanes) in sums.iter().zip(lanes.chunks_exact_mut(V::LEN)) {
        sum.store_slice(lanes);
    }
    lanes
}

/// For graphs of 16 or 32 bits.
#[inline(always)]
pub(super) fn fields<S: Simd>(simd: S, width: Width, graph: &Graph, words: &[u32], variable: usize) -> Lanes<i32> {
    let Row { start, end, bias } = graph.rows[variable];
    let edges = &graph.edges[start as usize..end as usize];
    if width == Width::Usual {
        return gather::<S, S::i32s, _>(simd, bias as i32, edges, |_, edge| (words[edge.neighbour as usize], edge.low));
    }
    let narrow =
        gather::<S, S::i16s, _>(simd, bias as i16, edges, |_, edge| (words[edge.neighbour as usize], edge.low as i16));
    let mut fields = [0; LANES];
    for lane in 0..LANES {
        fields[lane] = narrow[lane].into();
    }
    fields
}

#[inline(always)]
pub(super) fn wide_fields<S: Simd>(simd: S, graph: &Graph, words: &[u32], variable: usize) -> Lanes<i64> {
    let Row { start, end, bias } = graph.rows[variable];
    let (edges, highs) = (&graph.edges[start as usize..end as usize], &graph.highs[start as usize..end as usize]);
    gather::<S, S::i64s, _>(simd, bias, edges, |at, edge| (words[edge.neighbour as usize], edge.weight(highs[at])))
}

/// A dense graph's weights. There it is cheaper to keep every field up to date, since a flip adds
/// a whole row in a few vectors and few proposals flip, than to gather a field for each proposal.
pub(in crate::quadratic::kernel) struct Matrix {
    weights: Vec<i32>,
    stride: usize,
}

impl Matrix {
    /// Nothing if gathering is faster.
    pub fn of(graph: &Graph) -> Option<Self> {
        // An odd number of cache lines keeps the 32 chains' fields out of each other's cache sets.
        let (variables, stride) = (graph.variables(), 16 * (graph.variables().div_ceil(16) | 1));
        // Reading 32 fields costs about 30 edges, and two flips a proposal are typical.
        if graph.width == Width::Wide || graph.edges.len() <= variables * (30 + stride / 8) {
            return None;
        }
        let mut weights = vec![0; variables * stride];
        for (variable, row) in weights.chunks_mut(stride).enumerate() {
            graph.row(variable).for_each(|(other, weight)| row[other] = weight as i32);
        }
        Some(Self { weights, stride })
    }
}

/// The fields of a dense graph, by chain and variable.
pub(super) struct KeptFields<'a> {
    matrix: &'a Matrix,
    fields: Vec<i32>,
}

impl<'a> KeptFields<'a> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, matrix: &'a Matrix, graph: &Graph, words: &[u32]) -> Self {
        let mut kept = vec![0; LANES * matrix.stride];
        for variable in 0..words.len() {
            let gathered = fields(simd, Width::Usual, graph, words, variable);
            kept[variable..].iter_mut().step_by(matrix.stride).zip(gathered).for_each(|(kept, field)| *kept = field);
        }
        Self { matrix, fields: kept }
    }

    #[inline(always)]
    pub fn of(&self, variable: usize) -> Lanes<i32> {
        let mut fields = [0; LANES];
        for (lane, field) in fields.iter_mut().enumerate() {
            *field = self.fields[lane * self.matrix.stride + variable];
        }
        fields
    }

    /// Notes that the variable has `flipped` in some chains, from its value in `before`.
    #[inline(always)]
    pub fn follow<S: Simd>(&mut self, simd: S, variable: usize, mut flipped: u32, before: u32) {
        let stride = self.matrix.stride;
        let row = &self.matrix.weights[variable * stride..][..stride];
        while flipped != 0 {
            let lane = flipped.trailing_zeros() as usize;
            let sign = 1 - 2 * (before >> lane & 1) as i32;
            for (fields, weights) in self.fields[lane * stride..][..stride]
                .chunks_exact_mut(S::i32s::LEN)
                .zip(row.chunks_exact(S::i32s::LEN))
            {
                (S::i32s::from_slice(simd, fields) + S::i32s::from_slice(simd, weights) * sign).store_slice(fields);
            }
            flipped &= flipped - 1;
        }
    }
}
