//! Gibbs and Metropolis sweeps, colour by colour. Twin of local.wgsl.
//!
//! A sweep first draws each site's *limit*, the most that its flip may cost. It then flips, one
//! colour after another, the sites whose cost is within their limit.

use super::lanes::{LANES, half_mask, into_half, load};
use super::neighbours::{Chain, MARGIN};
use crate::Rule;
use crate::cpu::Words;
use crate::lattice::sites::stencil::{SPAN, TILE};
use crate::random::{SweepParams, logistic};
use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use rayon::prelude::*;

const TILE_SITES: usize = 32 * TILE;
/// The words that a thread takes at a time, which is some tens of microseconds of work.
const PIECE_WORDS: usize = 64 * TILE;
/// Under Metropolis one attempt in so many is passed over, so that no flip is certain.
const LAZINESS: u32 = 16;
/// No flip costs as little as this limit.
const NEVER: i32 = i32::MIN;

/// Arrays that are reused from sweep to sweep.
#[derive(Default)]
pub(super) struct Scratch {
    /// The limit of each site in this sweep. No vector of them straddles two cache lines.
    limits: Words,
    /// The sites of the current colour that flip.
    flips: Vec<u32>,
}

pub(super) fn sweep(
    level: Level,
    chain: &Chain,
    params: &SweepParams,
    spins: &mut [u32],
    scratch: &mut Scratch,
) {
    let stencil = &chain.system.stencil;
    let Scratch { limits, flips } = scratch;
    limits.resize(32 * stencil.words);
    let limits: &mut [i32] = bytemuck::cast_slice_mut(limits.as_mut_slice());
    flips.resize(stencil.padded_words, 0);

    in_pieces(limits, 32 * PIECE_WORDS, |first_site, limits| {
        let first_tile = first_site / TILE_SITES;
        dispatch!(level, simd => draw_limits(simd, chain, params, first_tile, limits));
    });

    for colour in &stencil.colours {
        let pass = ColourPass {
            chain,
            spins,
            colour,
            limits,
            cost_shift: params.cost_shift.min(31),
        };
        in_pieces(flips, PIECE_WORDS, |first_word, flips| {
            if chain.is_weighted() {
                dispatch!(level, simd => pass.decide::<_, true>(simd, first_word, flips));
            } else {
                dispatch!(level, simd => pass.decide::<_, false>(simd, first_word, flips));
            }
        });
        for (word, flips) in spins[MARGIN..].iter_mut().zip(flips.iter()) {
            *word ^= flips;
        }
    }
}

/// Calls `work` with the index at which each piece starts and with the piece. If there are several
/// pieces, other threads help.
fn in_pieces<T: Send>(items: &mut [T], length: usize, work: impl Fn(usize, &mut [T]) + Sync) {
    if items.len() <= length {
        work(0, items);
    } else {
        items
            .par_chunks_mut(length)
            .enumerate()
            .for_each(|(index, piece)| work(index * length, piece));
    }
}

/// Draws the limits of the sites of consecutive tiles.
#[inline(always)]
fn draw_limits<S: Simd>(
    simd: S,
    chain: &Chain,
    params: &SweepParams,
    first_tile: usize,
    limits: &mut [i32],
) {
    let scale = params.scale;
    for (tile, limits) in (first_tile..).zip(limits.chunks_mut(TILE_SITES)) {
        // The array first takes a random word for each site, which then becomes the site's limit.
        let mut streams = chain.seed_streams(simd, params.key, tile);
        let randoms: &mut [u32] = bytemuck::cast_slice_mut(limits);
        for of_word in randoms.chunks_exact_mut(32) {
            streams[0].draw().store_slice(&mut of_word[..LANES]);
            streams[1].draw().store_slice(&mut of_word[LANES..]);
        }

        if chain.system.rule == Rule::Gibbs {
            for limit in limits {
                let random = *limit as u32;
                *limit = scale.times_signed(logistic(random));
            }
        } else {
            for limit in limits {
                let random = *limit as u32;
                *limit = if random.is_multiple_of(LAZINESS) {
                    NEVER
                } else {
                    scale.threshold(random) as i32
                };
            }
        }
    }
}

/// The update of one colour of one chain.
struct ColourPass<'a> {
    chain: &'a Chain<'a>,
    spins: &'a [u32],
    /// The mask of the colour's sites.
    colour: &'a [u32],
    limits: &'a [i32],
    /// Costs are shifted down by this many bits, which puts them in the units of the limits.
    cost_shift: u32,
}

impl ColourPass<'_> {
    /// Marks the sites that flip, in whole spans from `first_word` on.
    #[inline(always)]
    fn decide<S: Simd, const WEIGHTED: bool>(&self, simd: S, first_word: usize, flips: &mut [u32]) {
        flips.fill(0);
        let span_starts = (first_word..).step_by(SPAN);
        for (span_start, flips) in span_starts.zip(flips.chunks_exact_mut(SPAN)) {
            // This has a bit for each word of the span that has sites of the colour.
            let mut words_left = load(simd, self.colour, span_start).simd_ne(0).to_bitmask();
            if words_left == 0 {
                continue;
            }
            let neighbours = self.chain.neighbours(simd, self.spins, span_start);
            while words_left != 0 {
                let word = span_start + words_left.trailing_zeros() as usize;
                let fields = self
                    .chain
                    .local_fields::<S, WEIGHTED>(simd, &neighbours, word);
                let within_limit = self.within_limit(simd, word, fields);
                flips[word - span_start] = within_limit & self.colour[word];
                words_left &= words_left - 1;
            }
        }
    }

    /// The sites of a word whose flip, in these local fields, costs no more than their limit.
    #[inline(always)]
    fn within_limit<S: Simd>(&self, simd: S, word: usize, fields: [i32x16<S>; 2]) -> u32 {
        let mut within = 0;
        for (half, field) in fields.into_iter().enumerate() {
            let is_up = half_mask(simd, self.spins[MARGIN + word], half);
            let cost = is_up.select(field, -field) << 1;
            let first_site = 32 * word + LANES * half;
            let limits = i32x16::from_slice(simd, &self.limits[first_site..][..LANES]);
            within |= into_half((cost >> self.cost_shift).simd_le(limits), half);
        }
        within
    }
}
