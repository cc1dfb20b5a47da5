//! Turns a matrix into a [`WideTable`], where huge entries would leave 26 bits too few for the rest.
//!
//! What every tour pays alike, such as a constant in a row or a column, is first taken off by the
//! prices of the assignment problem. Huge entries that are left, such as those between two far
//! clusters, stay in 64 bits. Only where even those are too few are they brought nearer.

use super::assignment::Assignment;
use super::table::{Capping, WholeTable, useful_span};
use crate::tsp::problem::{MAX_TABLE_COST, MAX_TOUR_COST, WideTable};
use crate::tsp::scales::{NarrowedGaps, median, narrow_ratios};
use rayon::prelude::*;

/// The *step* of a matrix is the median difference between successive ones of this many least entries
/// in a row. Choices between good tours hang on differences of that size.
const LEAST_ENTRIES: usize = 8;
/// About this many rows are read to find it.
const SAMPLED_ROWS: usize = 64;
/// Entries that differ by up to this part are equal but for the rounding of coordinates, as on a grid.
const ORDINARY_NOISE: f64 = 1e-5;
/// From this size on an entry may be a penalty plus a distance. Only its last bits are then noise, and
/// differences below any ordinary distance.
const PENALTY_SIZE: f64 = 1e5;
const PENALTY_NOISE: f64 = 16.0 * f64::EPSILON;
const LEAST_DISTANCE: f64 = 1e-6;

/// The fewest units in a step that a table of 26 bits may have.
const MIN_STEP_UNITS: f64 = 4096.0;
/// The fewest in one that has made room for forbidden edges.
const CAPPED_STEP_UNITS: f64 = 64.0;
/// The fewest and the most units in a step of a wide table.
const BARE_STEP_UNITS: f64 = 2.0;
const WIDE_STEP_UNITS: f64 = (1 << 24) as f64;
/// The units in a step of the annealer's table, and the steps in its widest gap.
const NARROW_STEP_UNITS: f64 = 256.0;
const MAX_GAP_STEPS: f64 = 8192.0;
/// Prices in floating point are off by the last bits of the huge entries, which a second pass removes.
const PRICING_PASSES: usize = 2;

/// A wide table, and what a reduction needs to know of it.
pub(super) struct Widened {
    pub table: WideTable,
    /// Units of cost in one of the matrix's own.
    pub unit: f64,
    /// Each stop's successor in the cheapest assignment, as far as that was found.
    pub successors: Vec<Option<usize>>,
}

/// Whether a table's rounding blurs the differences between the matrix's short edges.
pub(super) fn is_too_coarse(table: &WholeTable, matrix: &[f64], cities: usize) -> bool {
    if table.is_unrounded {
        return false;
    }
    let needed = match table.capping {
        Capping::None => MIN_STEP_UNITS,
        Capping::OneValue | Capping::SeveralValues => CAPPED_STEP_UNITS,
    };
    step(matrix, cities).is_some_and(|step| step * table.unit < needed)
}

/// The table has a row and a column for each of `stops`, of which there are at least two.
pub(super) fn widen(matrix: &[f64], cities: usize, stops: usize, is_directed: bool) -> Widened {
    let mut entries = vec![0.0; stops * stops];
    for (row, matrix_row) in entries.chunks_mut(stops).zip(matrix.chunks(cities)) {
        row[..cities].copy_from_slice(matrix_row);
    }
    let mut successors = Vec::new();
    for _ in 0..PRICING_PASSES {
        let assignment = Assignment::<f64>::solve(&entries, stops);
        subtract_prices(&mut entries, &assignment.prices);
        if !is_directed {
            symmetrise(&mut entries, stops);
        }
        successors = assignment.column_of_row;
    }

    let step = step(matrix, cities).unwrap_or_else(|| least_positive(&entries));
    let max_cost = MAX_TOUR_COST as f64 / (2 * stops) as f64;
    let unit = fit(&mut entries, stops, step, max_cost);
    let costs = entries
        .par_iter()
        .map(|entry| ((entry * unit).min(max_cost) + 0.5) as i64)
        .collect();

    let narrow_unit = (NARROW_STEP_UNITS / step).min(f64::MAX);
    let table = WideTable {
        is_directed,
        costs,
        narrow_costs: narrow_costs(&entries, MAX_GAP_STEPS * step, narrow_unit),
        narrow_unit,
    };
    Widened {
        table,
        unit,
        successors,
    }
}

/// The typical difference between the short edges from a city, unless they are all equal.
///
/// Huge constants in many columns would swell it. They cancel in the difference between two rows, so
/// that is used where its steps are far smaller.
fn step(matrix: &[f64], cities: usize) -> Option<f64> {
    let others = |row: usize| (0..cities).filter(move |&column| column != row);
    let entry = |row: usize, column: usize| matrix[row * cities + column];
    let rows: Vec<usize> = (0..cities).step_by(cities / SAMPLED_ROWS + 1).collect();

    let mut raw_steps = Vec::new();
    let mut cross_steps = Vec::new();
    for (&row, &next_row) in rows.iter().zip(rows.iter().cycle().skip(1)) {
        let raw = others(row).map(|column| Reading {
            value: entry(row, column),
            size: entry(row, column).abs(),
        });
        push_steps(raw.collect(), 0, &mut raw_steps);

        let shared_columns = others(row).filter(|&column| column != next_row);
        let cross = shared_columns.map(|column| Reading {
            value: entry(row, column) - entry(next_row, column),
            size: entry(row, column).abs() + entry(next_row, column).abs(),
        });
        // The extreme differences crowd together on any map, so those in the middle are taken.
        let first_rank = cities.saturating_sub(LEAST_ENTRIES + 2) / 2;
        push_steps(cross.collect(), first_rank, &mut cross_steps);
    }
    let raw_step = median(&mut raw_steps)?;
    Some(match median(&mut cross_steps) {
        Some(cross_step) if cross_step * MIN_STEP_UNITS < raw_step => cross_step,
        _ => raw_step,
    })
}

/// An entry, or the difference between two.
struct Reading {
    value: f64,
    /// The size of the entries, which sets the noise in the value.
    size: f64,
}

/// Adds the differences between a few successive readings, from that of this rank upwards.
fn push_steps(mut readings: Vec<Reading>, first_rank: usize, steps: &mut Vec<f64>) {
    let by_value = |a: &Reading, b: &Reading| a.value.total_cmp(&b.value);
    let end = first_rank + LEAST_ENTRIES;
    if readings.len() > end {
        readings.select_nth_unstable_by(end, by_value);
        readings.truncate(end);
    }
    if first_rank > 0 {
        readings.select_nth_unstable_by(first_rank, by_value);
        readings.drain(..first_rank);
    }
    readings.sort_unstable_by(by_value);
    for pair in readings.windows(2) {
        let difference = pair[1].value - pair[0].value;
        if difference > noise(pair[0].size.max(pair[1].size)) {
            steps.push(difference);
        }
    }
}

/// The greatest difference that means nothing between entries of this size.
fn noise(size: f64) -> f64 {
    if size < PENALTY_SIZE {
        ORDINARY_NOISE * size
    } else {
        (PENALTY_NOISE * size).max(LEAST_DISTANCE)
    }
}

/// The least positive entry, or 1 if there is none.
fn least_positive(entries: &[f64]) -> f64 {
    let positive = entries.iter().copied().filter(|&entry| entry > 0.0);
    positive.reduce(f64::min).unwrap_or(1.0)
}

/// Takes each column's price off its entries, and then each row's least entry off the row.
fn subtract_prices(entries: &mut [f64], prices: &[f64]) {
    let rows = entries.par_chunks_mut(prices.len()).enumerate();
    rows.for_each(|(stop, row)| {
        let mut least = Difference::of(f64::INFINITY, 0.0);
        for column in (0..row.len()).filter(|&column| column != stop) {
            let priced = Difference::of(row[column], prices[column]);
            if priced < least {
                least = priced;
            }
        }
        for (entry, &price) in row.iter_mut().zip(prices) {
            let priced = Difference::of(*entry, price);
            *entry = ((priced.rounded - least.rounded) + (priced.lost - least.lost)).max(0.0);
        }
        row[stop] = 0.0;
    });
}

/// A difference with its rounding error, so that a small price outlives a huge entry.
#[derive(PartialEq, PartialOrd)]
struct Difference {
    rounded: f64,
    lost: f64,
}

impl Difference {
    /// `a - b`, by Knuth's TwoSum.
    fn of(a: f64, b: f64) -> Self {
        let rounded = a - b;
        let kept_of_b = a - rounded;
        let kept_of_a = rounded + kept_of_b;
        Self {
            rounded,
            lost: (a - kept_of_a) - (b - kept_of_b),
        }
    }
}

/// Gives each edge the mean of its two directions. The prices have changed both tours alike.
fn symmetrise(entries: &mut [f64], stops: usize) {
    for a in 0..stops {
        for b in 0..a {
            let mean = (entries[a * stops + b] + entries[b * stops + a]) / 2.0;
            entries[a * stops + b] = mean;
            entries[b * stops + a] = mean;
        }
    }
}

/// Returns the units of cost in one of the entries'. It may first bring huge entries nearer.
fn fit(entries: &mut [f64], stops: usize, step: f64, max_cost: f64) -> f64 {
    let greatest = |entries: &[f64]| entries.iter().copied().fold(step, f64::max);
    let bare_unit = BARE_STEP_UNITS / step;
    if greatest(entries) * bare_unit > max_cost {
        // An entry that outweighs a whole tour of lesser ones need be no greater than that.
        let outweighing = (stops + 1) as f64;
        narrow_ratios(entries, MAX_GAP_STEPS * step, outweighing, outweighing);
    }
    // If there are still too many scales, the greatest entries are capped, unless they may be needed.
    let needed_unit = bare_unit.min(max_cost / useful_span(entries, stops).max(step));
    let unit = (max_cost / greatest(entries)).max(needed_unit);
    unit.min(WIDE_STEP_UNITS / step).min(f64::MAX)
}

/// The entries for the annealer, in which those between far clusters still differ as they do in truth.
fn narrow_costs(entries: &[f64], max_gap: f64, unit: f64) -> Vec<i32> {
    let great = entries.iter().copied().filter(|&entry| entry > max_gap);
    let narrowed = NarrowedGaps::new(great.chain([0.0, max_gap]).collect(), max_gap);
    entries
        .par_iter()
        .map(|&entry| (narrowed.map(entry) * unit + 0.5).min(MAX_TABLE_COST.into()) as i32)
        .collect()
}
