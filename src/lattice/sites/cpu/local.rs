//! Gibbs and Metropolis sweeps, colour by colour. Twin of local.wgsl.

use super::around::{Chain, lanes, load};
use crate::lattice::Update;
use crate::lattice::sites::TILE;
use crate::lattice::sites::stencil::SPAN;
use crate::random::{Heat, logistic};
use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use rayon::prelude::*;

/// Words that a thread takes at a time, some tens of microseconds' work.
const PIECE: usize = 64 * TILE;
/// Under Metropolis one attempt in so many is passed over, so that no flip is certain.
const LAZINESS: u32 = 16;

#[derive(Default)]
pub(super) struct Scratch {
    /// For each site, the most that its flip may cost in this sweep.
    limits: Vec<i32>,
    flips: Vec<u32>,
}

/// Calls `work` with each piece and its first index, on other threads too if there are several.
fn in_pieces<T: Send>(items: &mut [T], length: usize, work: impl Fn(usize, &mut [T]) + Sync) {
    match items.len() <= length {
        true => work(0, items),
        false => items
            .par_chunks_mut(length)
            .enumerate()
            .for_each(|(index, piece)| work(index * length, piece)),
    }
}

impl Scratch {
    pub fn sweep(&mut self, level: Level, chain: &Chain, heat: &Heat, spins: &mut [u32]) {
        let stencil = &chain.fabric.stencil;
        self.limits.resize(32 * stencil.words, 0);
        self.flips.resize(stencil.padded, 0);
        in_pieces(&mut self.limits, 32 * PIECE, |first, limits| {
            dispatch!(level, simd => draw_limits(simd, chain, heat, first / (32 * TILE), limits));
        });
        for colour in &stencil.colours {
            let pass = Pass {
                chain,
                spins,
                colour,
                limits: &self.limits,
                lift: heat.lift.min(31),
            };
            in_pieces(&mut self.flips, PIECE, |first, flips| {
                match chain.weights.is_empty() {
                    true => dispatch!(level, simd => pass.decide::<_, false>(simd, first, flips)),
                    false => dispatch!(level, simd => pass.decide::<_, true>(simd, first, flips)),
                }
            });
            spins[SPAN..]
                .iter_mut()
                .zip(&self.flips)
                .for_each(|(word, flips)| *word ^= flips);
        }
    }
}

#[inline(always)]
fn draw_limits<S: Simd>(
    simd: S,
    chain: &Chain,
    heat: &Heat,
    first_tile: usize,
    limits: &mut [i32],
) {
    let scale = heat.scale;
    for (tile, limits) in (first_tile..).zip(limits.chunks_mut(32 * TILE)) {
        let mut streams = chain.streams(simd, heat.key, tile);
        for word in bytemuck::cast_slice_mut::<_, u32>(limits).chunks_exact_mut(32) {
            streams[0].draw().store_slice(&mut word[..16]);
            streams[1].draw().store_slice(&mut word[16..]);
        }
        if chain.fabric.model.rule == Update::Gibbs {
            for limit in limits {
                *limit = scale.times_signed(logistic(*limit as u32));
            }
        } else {
            for limit in limits {
                *limit = if (*limit as u32).is_multiple_of(LAZINESS) {
                    i32::MIN
                } else {
                    scale.allowance(*limit as u32) as i32
                };
            }
        }
    }
}

struct Pass<'a> {
    chain: &'a Chain<'a>,
    spins: &'a [u32],
    colour: &'a [u32],
    limits: &'a [i32],
    lift: u32,
}

impl Pass<'_> {
    #[inline(always)]
    fn decide<S: Simd, const WEIGHTED: bool>(&self, simd: S, first: usize, flips: &mut [u32]) {
        flips.fill(0);
        for (first, flips) in (first..).step_by(SPAN).zip(flips.chunks_exact_mut(SPAN)) {
            let mut due = load(simd, self.colour, first).simd_ne(0).to_bitmask();
            if due == 0 {
                continue;
            }
            let around = self.chain.around(simd, self.spins, first);
            while due != 0 {
                let word = first + due.trailing_zeros() as usize;
                let (fields, mut passed) =
                    (self.chain.fields::<S, WEIGHTED>(simd, &around, word), 0);
                for (half, field) in fields.into_iter().enumerate() {
                    let cost =
                        lanes(simd, self.spins[SPAN + word], half).select(field, -field) << 1;
                    let limits =
                        i32x16::from_slice(simd, &self.limits[32 * word + 16 * half..][..16]);
                    passed |=
                        ((cost >> self.lift).simd_le(limits).to_bitmask() as u32) << (16 * half);
                }
                flips[word - first] = passed & self.colour[word];
                due &= due - 1;
            }
        }
    }
}
