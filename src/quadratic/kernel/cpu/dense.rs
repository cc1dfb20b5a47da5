//! Keeps every local field of a dense graph up to date, in place of gathering one for each proposal.
//!
//! That is cheaper there, since few proposals flip, and a flip adds a whole row of the weight matrix
//! in a few vectors. The fields, and so the bits, are the same either way.

use super::fields::gather_fields;
use super::lanes::Lanes;
use crate::cpu::Words;
use crate::quadratic::kernel::backend::LANES;
use crate::quadratic::kernel::graph::Graph;
use crate::quadratic::kernel::precision::Width;
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;

const WORDS_PER_CACHE_LINE: usize = 16;
const BITS_PER_CACHE_LINE: usize = 32 * WORDS_PER_CACHE_LINE;
/// Reading a variable's kept fields in all lanes costs about as much as gathering this many edges.
const READ_COST: usize = 30;
/// Adding a cache line of weights costs about as much as gathering one edge, and a proposal
/// typically flips this many lanes.
const FLIPS_PER_PROPOSAL: usize = 2;

/// A matrix with a column for each variable, at the graph's width of 16 or 32 bits.
struct Matrix {
    words: Words,
    /// The words from one row to the next.
    stride: usize,
    /// Whether each word holds two 16-bit entries.
    is_narrow: bool,
}

impl Matrix {
    fn zeroed(graph: &Graph, rows: usize) -> Self {
        let stride = WORDS_PER_CACHE_LINE * Self::cache_lines_per_row(graph);
        Self {
            words: Words::zeroed(rows * stride),
            stride,
            is_narrow: graph.width == Width::Narrow,
        }
    }

    /// The number is odd, which keeps the 32 chains' fields out of each other's cache sets.
    fn cache_lines_per_row(graph: &Graph) -> usize {
        let bits = graph.variables() * graph.width as usize;
        bits.div_ceil(BITS_PER_CACHE_LINE) | 1
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[u32] {
        &self.words.as_slice()[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    fn row_mut(&mut self, row: usize) -> &mut [u32] {
        &mut self.words.as_mut_slice()[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    fn set(&mut self, row: usize, column: usize, value: i32) {
        let words = &mut self.words.as_mut_slice()[row * self.stride..];
        if self.is_narrow {
            cast_slice_mut(words)[column] = value as i16;
        } else {
            words[column] = value as u32;
        }
    }
}

/// A dense graph's weights, with a row for each variable. All packs share them.
pub(in crate::quadratic::kernel) struct DenseWeights {
    matrix: Matrix,
}

impl DenseWeights {
    /// Builds the matrix if keeping the fields is faster than gathering them.
    pub fn if_faster(graph: &Graph) -> Option<Self> {
        let proposal_cost = READ_COST + FLIPS_PER_PROPOSAL * Matrix::cache_lines_per_row(graph);
        if graph.width == Width::Wide || graph.edges.len() <= graph.variables() * proposal_cost {
            return None;
        }
        let mut matrix = Matrix::zeroed(graph, graph.variables());
        for variable in 0..graph.variables() {
            for neighbour in graph.neighbours(variable) {
                matrix.set(variable, neighbour.variable, neighbour.weight as i32);
            }
        }
        Some(Self { matrix })
    }
}

/// The local fields of one pack.
pub(super) struct DenseFields<'a> {
    weights: &'a DenseWeights,
    /// A row for each lane.
    fields: Matrix,
}

impl<'a> DenseFields<'a> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, weights: &'a DenseWeights, graph: &Graph, words: &[u32]) -> Self {
        let mut fields = Matrix::zeroed(graph, LANES);
        for variable in 0..words.len() {
            let gathered = gather_fields(simd, graph.width, graph, words, variable);
            for (lane, field) in gathered.into_iter().enumerate() {
                fields.set(lane, variable, field);
            }
        }
        Self { weights, fields }
    }

    /// A variable's field in each lane.
    #[inline(always)]
    pub fn of(&self, variable: usize) -> Lanes<i32> {
        let stride = self.fields.stride;
        let words = self.fields.words.as_slice();
        let half_words: &[i16] = cast_slice(words);
        let mut fields = [0; LANES];
        for (lane, field) in fields.iter_mut().enumerate() {
            *field = if self.fields.is_narrow {
                half_words[2 * lane * stride + variable].into()
            } else {
                words[lane * stride + variable] as i32
            };
        }
        fields
    }

    /// Updates all fields after a variable, whose word was `before`, has flipped in the lanes of `flipped`.
    #[inline(always)]
    pub fn apply_flips<S: Simd>(&mut self, simd: S, variable: usize, flipped: u32, before: u32) {
        let is_narrow = self.fields.is_narrow;
        let weights = self.weights.matrix.row(variable);
        let mut pending = flipped;
        while pending != 0 {
            let lane = pending.trailing_zeros() as usize;
            let fields = self.fields.row_mut(lane);
            // The weights are added if the variable was off, and subtracted if it was on.
            let sign = 1 - 2 * ((before >> lane) & 1) as i16;
            if is_narrow {
                add_scaled::<S, S::i16s>(simd, cast_slice_mut(fields), cast_slice(weights), sign);
            } else {
                let sign = i32::from(sign);
                add_scaled::<S, S::i32s>(simd, cast_slice_mut(fields), cast_slice(weights), sign);
            }
            pending &= pending - 1;
        }
    }
}

/// Adds `factor` times each term to its sum. Both slices are whole vectors long.
#[inline(always)]
fn add_scaled<S: Simd, V: SimdInt<S>>(
    simd: S,
    sums: &mut [V::Element],
    terms: &[V::Element],
    factor: V::Element,
) {
    for (sums, terms) in sums
        .chunks_exact_mut(V::LEN)
        .zip(terms.chunks_exact(V::LEN))
    {
        let updated = V::from_slice(simd, sums) + V::from_slice(simd, terms) * factor;
        updated.store_slice(sums);
    }
}
