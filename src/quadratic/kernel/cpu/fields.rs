//! Gathers a variable's local field in all chains of a pack. Twin of `fields_of` in graph.wgsl.

use super::lanes::{Lanes, add_where_on, widen};
use crate::quadratic::kernel::backend::LANES;
use crate::quadratic::kernel::graph::{Graph, Row};
use crate::quadratic::kernel::precision::Width;
use fearless_simd::prelude::*;

/// The most vectors that a pack's fields fill: the shortest vector has two 64-bit lanes.
const MAX_VECTORS: usize = LANES / 2;

/// What one edge adds to a field.
struct Term<T> {
    /// The neighbour's word, which says in which lanes the weight counts.
    word: u32,
    weight: T,
}

/// The fields in a graph of 16 or 32 bits. `width` is the graph's, passed apart to be a constant.
#[inline(always)]
pub(super) fn gather_fields<S: Simd>(
    simd: S,
    width: Width,
    graph: &Graph,
    words: &[u32],
    variable: usize,
) -> Lanes<i32> {
    let Row { start, end, bias } = graph.rows[variable];
    let edges = &graph.edges[start as usize..end as usize];
    if width == Width::Medium {
        return sum_terms::<S, S::i32s, _>(simd, bias as i32, edges, |_, edge| Term {
            word: words[edge.neighbour as usize],
            weight: edge.low,
        });
    }
    let narrow = sum_terms::<S, S::i16s, _>(simd, bias as i16, edges, |_, edge| Term {
        word: words[edge.neighbour as usize],
        weight: edge.low as i16,
    });
    widen(narrow)
}

/// The fields in a graph of 64 bits.
#[inline(always)]
pub(super) fn gather_wide_fields<S: Simd>(
    simd: S,
    graph: &Graph,
    words: &[u32],
    variable: usize,
) -> Lanes<i64> {
    let Row { start, end, bias } = graph.rows[variable];
    let edges = &graph.edges[start as usize..end as usize];
    let highs = &graph.highs[start as usize..end as usize];
    sum_terms::<S, S::i64s, _>(simd, bias, edges, |index, edge| Term {
        word: words[edge.neighbour as usize],
        weight: edge.wide_weight(highs[index]),
    })
}

/// Sums `bias` and the weights of the neighbours that are on, in each lane, in vectors of type `V`.
/// `term_of` is given each edge with its index.
#[inline(always)]
fn sum_terms<S: Simd, V: SimdInt<S>, E>(
    simd: S,
    bias: V::Element,
    edges: &[E],
    term_of: impl Fn(usize, &E) -> Term<V::Element>,
) -> Lanes<V::Element> {
    let mut sums = [V::splat(simd, bias); MAX_VECTORS];
    for (edge_index, edge) in edges.iter().enumerate() {
        let Term { word, weight } = term_of(edge_index, edge);
        for (index, sum) in sums.iter_mut().enumerate().take(LANES / V::LEN) {
            *sum = add_where_on(simd, *sum, V::splat(simd, weight), word, index);
        }
    }
    let mut lanes = [bias; LANES];
    for (sum, chunk) in sums.iter().zip(lanes.chunks_exact_mut(V::LEN)) {
        sum.store_slice(chunk);
    }
    lanes
}
