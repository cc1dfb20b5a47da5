//! Local fields of 32 chains. Twin of `fields_of` in graph.wgsl.

use super::Lanes;
use crate::cpu::Words;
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
            *sum = V::Mask::from_bitmask(simd, u64::from(word >> (index * V::LEN)))
                .select(*sum + weight, *sum);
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
pub(super) fn fields<S: Simd>(
    simd: S,
    width: Width,
    graph: &Graph,
    words: &[u32],
    variable: usize,
) -> Lanes<i32> {
    let Row { start, end, bias } = graph.rows[variable];
    let edges = &graph.edges[start as usize..end as usize];
    if width == Width::Usual {
        return gather::<S, S::i32s, _>(simd, bias as i32, edges, |_, edge| {
            (words[edge.neighbour as usize], edge.low)
        });
    }
    let narrow = gather::<S, S::i16s, _>(simd, bias as i16, edges, |_, edge| {
        (words[edge.neighbour as usize], edge.low as i16)
    });
    let mut fields = [0; LANES];
    for lane in 0..LANES {
        fields[lane] = narrow[lane].into();
    }
    fields
}

#[inline(always)]
pub(super) fn wide_fields<S: Simd>(
    simd: S,
    graph: &Graph,
    words: &[u32],
    variable: usize,
) -> Lanes<i64> {
    let Row { start, end, bias } = graph.rows[variable];
    let (edges, highs) = (
        &graph.edges[start as usize..end as usize],
        &graph.highs[start as usize..end as usize],
    );
    gather::<S, S::i64s, _>(simd, bias, edges, |at, edge| {
        (words[edge.neighbour as usize], edge.weight(highs[at]))
    })
}

/// A dense graph's weights. There it is cheaper to keep every field up to date, since a flip adds
/// a whole row in a few vectors and few proposals flip, than to gather a field for each proposal.
pub(in crate::quadratic::kernel) struct Matrix {
    weights: Rows,
}

/// Rows of numbers at the graph's width, 16 or 32 bits.
struct Rows {
    cells: Words,
    /// In cells.
    stride: usize,
    is_narrow: bool,
}

impl Rows {
    fn new(graph: &Graph, rows: usize) -> Self {
        let (is_narrow, stride) = (graph.width == Width::Narrow, Self::stride(graph));
        Self {
            cells: Words::zeroed(rows * stride),
            stride,
            is_narrow,
        }
    }

    /// An odd number of cache lines, which keeps the 32 chains' fields out of each other's cache sets.
    fn stride(graph: &Graph) -> usize {
        16 * ((graph.variables() * graph.width as usize).div_ceil(512) | 1)
    }

    #[inline(always)]
    fn set(&mut self, row: usize, column: usize, value: i32) {
        let cells = &mut self.cells.as_mut_slice()[row * self.stride..];
        if self.is_narrow {
            bytemuck::cast_slice_mut(cells)[column] = value as i16
        } else {
            cells[column] = value as u32
        }
    }
}

impl Matrix {
    /// Nothing if gathering is faster.
    pub fn of(graph: &Graph) -> Option<Self> {
        // Reading 32 fields costs about 30 edges, and two flips a proposal are typical.
        if graph.width == Width::Wide
            || graph.edges.len() <= graph.variables() * (30 + Rows::stride(graph) / 8)
        {
            return None;
        }
        let mut weights = Rows::new(graph, graph.variables());
        for variable in 0..graph.variables() {
            graph
                .row(variable)
                .for_each(|(other, weight)| weights.set(variable, other, weight as i32));
        }
        Some(Self { weights })
    }
}

/// The fields of a dense graph, by chain and variable.
pub(super) struct KeptFields<'a> {
    matrix: &'a Matrix,
    fields: Rows,
}

impl<'a> KeptFields<'a> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, matrix: &'a Matrix, graph: &Graph, words: &[u32]) -> Self {
        let mut kept = Rows::new(graph, LANES);
        for variable in 0..words.len() {
            for (lane, field) in fields(simd, graph.width, graph, words, variable)
                .into_iter()
                .enumerate()
            {
                kept.set(lane, variable, field);
            }
        }
        Self {
            matrix,
            fields: kept,
        }
    }

    #[inline(always)]
    pub fn of(&self, variable: usize) -> Lanes<i32> {
        let (
            Rows {
                cells,
                stride,
                is_narrow,
            },
            mut fields,
        ) = (&self.fields, [0; LANES]);
        let (cells, narrow): (_, &[i16]) =
            (cells.as_slice(), bytemuck::cast_slice(cells.as_slice()));
        for (lane, field) in fields.iter_mut().enumerate() {
            *field = if *is_narrow {
                narrow[2 * lane * stride + variable].into()
            } else {
                cells[lane * stride + variable] as i32
            };
        }
        fields
    }

    /// Notes that the variable has `flipped` in some chains, from its value in `before`.
    #[inline(always)]
    pub fn follow<S: Simd>(&mut self, simd: S, variable: usize, mut flipped: u32, before: u32) {
        let stride = self.fields.stride;
        let row = &self.matrix.weights.cells.as_slice()[variable * stride..][..stride];
        while flipped != 0 {
            let lane = flipped.trailing_zeros() as usize;
            let (fields, sign) = (
                &mut self.fields.cells.as_mut_slice()[lane * stride..][..stride],
                1 - 2 * (before >> lane & 1) as i16,
            );
            if self.fields.is_narrow {
                add_times::<S, S::i16s>(
                    simd,
                    bytemuck::cast_slice_mut(fields),
                    bytemuck::cast_slice(row),
                    sign,
                );
            } else {
                add_times::<S, S::i32s>(
                    simd,
                    bytemuck::cast_slice_mut(fields),
                    bytemuck::cast_slice(row),
                    sign.into(),
                );
            }
            flipped &= flipped - 1;
        }
    }
}

#[inline(always)]
fn add_times<S: Simd, V: SimdInt<S>>(
    simd: S,
    sums: &mut [V::Element],
    terms: &[V::Element],
    factor: V::Element,
) {
    for (sums, terms) in sums
        .chunks_exact_mut(V::LEN)
        .zip(terms.chunks_exact(V::LEN))
    {
        (V::from_slice(simd, sums) + V::from_slice(simd, terms) * factor).store_slice(sums);
    }
}
