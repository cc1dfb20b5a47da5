//! Finds the best state of a small graph by trying every one.
//!
//! A state is a number with a bit for each variable. The states that share their high bits form a
//! *slab*, whose energies fill an array that vectors can scan. The high bits follow a Gray code, so
//! each slab is the one before it with one variable's couplings added or taken away.

use crate::quadratic::kernel::Graph;
use fearless_simd::{Level, dispatch};

/// Up to this many variables, trying every state is quicker than making sure by more rounds.
const MAX_VARIABLES: usize = 22;
/// The low bits, in which a slab's states differ. Its energies then take 8 KiB of the cache.
const SLAB_BITS: usize = 10;

/// The best state that was found.
pub(super) struct Optimum {
    bits: usize,
    pub energy: i64,
}

impl Optimum {
    pub fn is_on(&self, variable: usize) -> bool {
        (self.bits >> variable) & 1 == 1
    }
}

/// Whether [`search`] can take this graph.
pub(super) fn applies_to(graph: &Graph) -> bool {
    graph.variables() <= MAX_VARIABLES && !graph.has_groups()
}

/// The best state, if its energy is below `bound`. Of equal states, the first one tried is returned.
pub(super) fn search(graph: &Graph, bound: i64, level: Level) -> Option<Optimum> {
    let low_bits = graph.variables().min(SLAB_BITS);
    let mut slab = first_slab(graph, low_bits);
    let couplings: Vec<Vec<i64>> = (low_bits..graph.variables())
        .map(|variable| couplings_to_low_bits(graph, variable, low_bits))
        .collect();
    dispatch!(level, _ => scan_slabs(graph, &mut slab, &couplings, bound))
}

/// A variable's local field in a state.
#[inline(always)]
fn field(graph: &Graph, variable: usize, state: usize) -> i64 {
    graph.field(variable, |other| (state >> other) & 1 == 1)
}

/// The energy of each state whose high bits are all off.
fn first_slab(graph: &Graph, low_bits: usize) -> Vec<i64> {
    let mut energies = vec![0];
    for bit in 0..low_bits {
        for low in 0..1 << bit {
            energies.push(energies[low] + field(graph, bit, low));
        }
    }
    energies
}

/// What each state of the low bits adds to the field of a high variable.
fn couplings_to_low_bits(graph: &Graph, variable: usize, low_bits: usize) -> Vec<i64> {
    let mut sums = vec![0];
    for bit in 0..low_bits {
        let weight = field(graph, variable, 1 << bit) - graph.bias(variable);
        for low in 0..1 << bit {
            sums.push(sums[low] + weight);
        }
    }
    sums
}

/// Visits every slab, from the first. `couplings` has an entry for each high variable.
#[inline(always)]
fn scan_slabs(
    graph: &Graph,
    slab: &mut [i64],
    couplings: &[Vec<i64>],
    mut bound: i64,
) -> Option<Optimum> {
    let low_bits = graph.variables() - couplings.len();
    let mut optimum = None;
    let mut high = 0;
    // The terms among the high bits alone are common to a slab, and are kept out of its array.
    let mut high_energy = 0;
    for visited in 1..=1usize << couplings.len() {
        let least = slab.iter().copied().fold(i64::MAX, i64::min);
        if high_energy + least < bound
            && let Some(low) = slab.iter().position(|&energy| energy == least)
        {
            bound = high_energy + least;
            optimum = Some(Optimum {
                bits: high | low,
                energy: bound,
            });
        }

        // The Gray code flips this high bit next. After the last slab there is no such bit.
        let flipped = visited.trailing_zeros() as usize;
        let Some(changes) = couplings.get(flipped) else {
            break;
        };
        let variable = low_bits + flipped;
        high ^= 1 << variable;
        if (high >> variable) & 1 == 1 {
            high_energy += field(graph, variable, high);
            for (energy, change) in slab.iter_mut().zip(changes) {
                *energy += change;
            }
        } else {
            high_energy -= field(graph, variable, high);
            for (energy, change) in slab.iter_mut().zip(changes) {
                *energy -= change;
            }
        }
    }
    optimum
}
