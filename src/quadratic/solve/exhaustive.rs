//! Finds the best state of a small graph by trying every one.
//!
//! A state is a number with a bit for each variable. The states that share their high bits form a
//! *slab*, whose energies fill an array that vectors can scan. The high bits follow a Gray code, so
//! each slab is the one before it with one variable's couplings added or taken away.

use super::residues::Residues;
use crate::quadratic::kernel::Graph;
use fearless_simd::{Level, dispatch};

/// Up to this many variables, trying every state is quicker than making sure by more rounds.
const MAX_VARIABLES: usize = 22;
/// The low bits, in which a slab's states differ. Its energies then take 8 KiB of the cache.
const SLAB_BITS: usize = 10;
/// Comparing more states than this one by one takes longer than [`search_exactly`].
const MAX_CONTENDERS: usize = 64;

/// The best state that was found.
pub(super) struct Optimum {
    bits: usize,
    pub energy: i64,
}

impl Optimum {
    pub fn state(&self, graph: &Graph) -> Vec<bool> {
        let is_on = |variable: usize| (self.bits >> variable) & 1 == 1;
        (0..graph.variables()).map(is_on).collect()
    }
}

/// The states that share their high bits.
struct Slab<'a> {
    high: usize,
    /// The terms among the high bits alone, which `energies` leave out.
    high_energy: i64,
    /// The energy for each state of the low bits.
    energies: &'a [i64],
    /// The least of `energies`.
    least: i64,
}

impl Slab<'_> {
    /// Its states whose energy is at most `ceiling`, by rising low bits.
    fn states_up_to(&self, ceiling: i64) -> impl Iterator<Item = Optimum> {
        let state = |(low, &low_energy): (usize, &i64)| Optimum {
            bits: self.high | low,
            energy: self.high_energy + low_energy,
        };
        let states = self.energies.iter().enumerate().map(state);
        states.filter(move |state| state.energy <= ceiling)
    }
}

/// Whether [`search`] can take this graph.
pub(super) fn applies_to(graph: &Graph) -> bool {
    graph.variables() <= MAX_VARIABLES && !graph.has_groups()
}

/// What trying every state has found.
pub(super) struct Survey {
    /// The best state, if its energy is below the bound. Of equal states, it is the first one tried.
    pub optimum: Option<Optimum>,
    /// States among which are all that lie within the margin of the best, unless there are too many to list.
    pub contenders: Option<Vec<Optimum>>,
}

/// Tries every state for one whose energy is below `bound`. With a `margin`, it lists the contenders too.
pub(super) fn search(graph: &Graph, mut bound: i64, margin: Option<i64>, level: Level) -> Survey {
    let mut optimum = None;
    let mut contenders = margin.map(|_| Vec::new());
    visit_slabs(graph, level, |slab| {
        let least = slab.high_energy + slab.least;
        if least < bound {
            bound = least;
            optimum = slab.states_up_to(least).next();
        }
        let ceiling = bound.saturating_add(margin.unwrap_or(0));
        if least <= ceiling
            && let Some(listed) = &mut contenders
        {
            listed.extend(slab.states_up_to(ceiling));
            if listed.len() > MAX_CONTENDERS {
                contenders = None;
            }
        }
    });
    Survey {
        optimum,
        contenders,
    }
}

/// The best state by the true weights, given the `least` energy by the rounded ones.
pub(super) fn search_exactly(
    graph: &Graph,
    residues: &Residues,
    least: i64,
    level: Level,
) -> Optimum {
    let mut optimum = Optimum { bits: 0, energy: 0 };
    let mut least_excess = f64::INFINITY;
    let low_bits = graph.variables().min(SLAB_BITS);
    let low_residues: Vec<f64> = (0..1 << low_bits)
        .map(|low| residue_of(graph, residues, low))
        .collect();
    visit_slabs(graph, level, |slab| {
        if slab.high_energy + slab.least - least > residues.margin {
            return;
        }
        let high_residues = residues_with_high_bits(graph, residues, slab.high, low_bits);
        for (low, &low_energy) in slab.energies.iter().enumerate() {
            let energy = slab.high_energy + low_energy;
            let excess = (energy - least) as f64 + (low_residues[low] + high_residues[low]);
            if excess < least_excess {
                least_excess = excess;
                optimum = Optimum {
                    bits: slab.high | low,
                    energy,
                };
            }
        }
    });
    optimum
}

/// What a variable's rounded local field lacks in a state.
fn field_residue(graph: &Graph, residues: &Residues, variable: usize, state: usize) -> f64 {
    residues.field(graph, variable, |other| ((state >> other) & 1) as f64)
}

/// What a state's rounded energy lacks. Each coupling is counted at the later of its variables.
fn residue_of(graph: &Graph, residues: &Residues, state: usize) -> f64 {
    (0..graph.variables())
        .filter(|variable| (state >> variable) & 1 == 1)
        .map(|variable| field_residue(graph, residues, variable, state & ((1 << variable) - 1)))
        .sum()
}

/// For each state of the low bits, the residues of all terms that have one of these high bits.
fn residues_with_high_bits(
    graph: &Graph,
    residues: &Residues,
    high: usize,
    low_bits: usize,
) -> Vec<f64> {
    let mut sums = vec![residue_of(graph, residues, high)];
    for bit in 0..low_bits {
        let coupling =
            field_residue(graph, residues, bit, high) - field_residue(graph, residues, bit, 0);
        for low in 0..1 << bit {
            sums.push(sums[low] + coupling);
        }
    }
    sums
}

fn visit_slabs(graph: &Graph, level: Level, visit: impl FnMut(Slab)) {
    let low_bits = graph.variables().min(SLAB_BITS);
    let mut slab = first_slab(graph, low_bits);
    let couplings: Vec<Vec<i64>> = (low_bits..graph.variables())
        .map(|variable| couplings_to_low_bits(graph, variable, low_bits))
        .collect();
    dispatch!(level, _ => scan_slabs(graph, &mut slab, &couplings, visit));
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
    mut visit: impl FnMut(Slab),
) {
    let low_bits = graph.variables() - couplings.len();
    let mut high = 0;
    let mut high_energy = 0;
    for visited in 1..=1usize << couplings.len() {
        let least = slab.iter().copied().fold(i64::MAX, i64::min);
        visit(Slab {
            high,
            high_energy,
            energies: slab,
            least,
        });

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
}
