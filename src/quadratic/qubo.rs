//! The energy as a function of bits, in compressed rows: the form in which every model is searched
//! and sampled.

use super::model::{Coupling, Model};
use super::restrictions::Resolved;
use std::ops::Range;

/// Writing bits as spins, x = (1 + s) / 2, divides each coupling by this.
pub(super) const BIT_TO_SPIN_COUPLING: f64 = 4.0;

/// A coupling, as the row of one of its variables holds it.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub neighbour: u32,
    pub weight: f64,
}

/// The energy `offset + sum linear x + sum weight x x`, where each free variable `x` is 0 or 1.
/// Variables keep the model's indices.
pub(super) struct Qubo {
    pub offset: f64,
    pub linear: Vec<f64>,
    /// Whether each variable is still to be decided: neither clamped nor removed by the presolve.
    pub free: Vec<bool>,
    /// Where each row starts in `entries`, and lastly where the last one ends.
    starts: Vec<usize>,
    /// Each coupling stands once in each of its two rows, and none is zero.
    entries: Vec<Entry>,
}

/// A model's variable as `base + slope * x` of its bit.
#[derive(Clone, Copy)]
struct Substitution {
    base: f64,
    /// Zero if the variable is held.
    slope: f64,
}

impl Substitution {
    fn of(model: &Model, restrictions: &Resolved, variable: usize) -> Self {
        let off = f64::from(model.domain.value(false));
        match restrictions.held[variable] {
            None => Self {
                base: off,
                slope: 1.0 - off,
            },
            Some(is_on) => Self {
                base: if is_on { 1.0 } else { off },
                slope: 0.0,
            },
        }
    }
}

impl Qubo {
    /// A model's energy, with the values of its held variables put in.
    pub fn of(model: &Model, restrictions: &Resolved) -> Self {
        let mut offset = model.signed(model.offset);
        let mut linear = vec![0.0; model.linear.len()];
        for (variable, &weight) in model.linear.iter().enumerate() {
            let weight = model.signed(weight);
            let Substitution { base, slope } = Substitution::of(model, restrictions, variable);
            offset += weight * base;
            linear[variable] = weight * slope;
        }

        let mut couplings = Vec::with_capacity(model.couplings.len());
        for &Coupling { i, j, weight } in model.couplings.iter() {
            let weight = model.signed(weight);
            let first = Substitution::of(model, restrictions, i as usize);
            let second = Substitution::of(model, restrictions, j as usize);
            offset += weight * first.base * second.base;
            linear[i as usize] += weight * first.slope * second.base;
            linear[j as usize] += weight * second.slope * first.base;
            let are_both_free = first.slope * second.slope != 0.0;
            if are_both_free && !restrictions.exclude_each_other(i, j) {
                let weight = weight * first.slope * second.slope;
                couplings.push(Coupling { i, j, weight });
            }
        }

        for row in restrictions.rows() {
            offset += take_common_part(&mut linear, row);
        }
        let free = restrictions.held.iter().map(Option::is_none).collect();
        Self::new(offset, linear, free, &couplings)
    }

    /// Couplings of the same pair add up, and those that come to zero are dropped.
    pub fn new(offset: f64, linear: Vec<f64>, free: Vec<bool>, couplings: &[Coupling]) -> Self {
        let (mut entries, row_ends) = sort_into_rows(linear.len(), couplings);

        // Rows only shrink, so each is compacted in place, to just behind the one before it.
        let mut starts = vec![0];
        let mut last_seen_at = vec![usize::MAX; linear.len()];
        let mut read_start = 0;
        let mut write_start = 0;
        for read_end in row_ends {
            let row = read_start..read_end;
            let merged = merge_repeats(&mut entries, row, write_start, &mut last_seen_at);
            write_start += drop_zeros(&mut entries[merged]);
            starts.push(write_start);
            read_start = read_end;
        }
        entries.truncate(write_start);

        Self {
            offset,
            linear,
            free,
            starts,
            entries,
        }
    }

    pub fn row(&self, variable: usize) -> &[Entry] {
        &self.entries[self.starts[variable]..self.starts[variable + 1]]
    }

    /// The number of entries in all rows, which is twice the number of couplings.
    pub fn entry_count(&self) -> usize {
        self.entries.len()
    }

    pub fn free_variables(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.free.len()).filter(|&variable| self.free[variable])
    }

    /// The linear weights of the free variables.
    pub fn linear_terms(&self) -> impl Iterator<Item = f64> {
        self.free_variables().map(|variable| self.linear[variable])
    }

    /// The weights of the couplings, each of which comes twice.
    pub fn couplings(&self) -> impl Iterator<Item = f64> {
        self.entries.iter().map(|entry| entry.weight)
    }

    /// The root of the sum of a variable's squared couplings, as a spin. That is about the
    /// temperature at which it freezes in a spin glass.
    pub fn strength(&self, variable: usize) -> f64 {
        let row = self.row(variable);
        let squares: f64 = row.iter().map(|entry| entry.weight * entry.weight).sum();
        squares.sqrt() / BIT_TO_SPIN_COUPLING
    }
}

/// Subtracts the least linear term of a one-hot row from all its terms, and returns it. That much is
/// paid whichever variable is on, and it is often a huge penalty.
fn take_common_part(linear: &mut [f64], row: &[u32]) -> f64 {
    let least = row
        .iter()
        .map(|&variable| linear[variable as usize])
        .fold(f64::INFINITY, f64::min);
    for &variable in row {
        linear[variable as usize] -= least;
    }
    least
}

/// A stable counting sort, which enters each coupling in both its rows. Returns the entries, and
/// where each row ends among them.
fn sort_into_rows(variables: usize, couplings: &[Coupling]) -> (Vec<Entry>, Vec<usize>) {
    // A row's cursor first counts its entries, and then runs from the row's start to its end.
    let mut cursors = vec![0; variables];
    for coupling in couplings {
        cursors[coupling.i as usize] += 1;
        cursors[coupling.j as usize] += 1;
    }
    let mut total = 0;
    for cursor in &mut cursors {
        let count = *cursor;
        *cursor = total;
        total += count;
    }

    let mut entries = vec![Entry::default(); total];
    for &Coupling { i, j, weight } in couplings {
        for (row, neighbour) in [(i, j), (j, i)] {
            let cursor = &mut cursors[row as usize];
            entries[*cursor] = Entry { neighbour, weight };
            *cursor += 1;
        }
    }
    (entries, cursors)
}

/// Moves a row down to `start`, and adds up the entries that have one neighbour. Returns where the
/// row then lies. `last_seen_at` holds the index at which each neighbour was last written.
fn merge_repeats(
    entries: &mut [Entry],
    row: Range<usize>,
    start: usize,
    last_seen_at: &mut [usize],
) -> Range<usize> {
    let mut end = start;
    for index in row {
        let entry = entries[index];
        // The index may be left from an earlier row, so it counts only if the neighbour is there.
        let earlier = last_seen_at[entry.neighbour as usize];
        if (start..end).contains(&earlier) && entries[earlier].neighbour == entry.neighbour {
            entries[earlier].weight += entry.weight;
        } else {
            entries[end] = entry;
            last_seen_at[entry.neighbour as usize] = end;
            end += 1;
        }
    }
    start..end
}

/// Moves the entries that are not zero to the front, and returns their number.
fn drop_zeros(row: &mut [Entry]) -> usize {
    let mut kept = 0;
    for index in 0..row.len() {
        if row[index].weight != 0.0 {
            row[kept] = row[index];
            kept += 1;
        }
    }
    kept
}
