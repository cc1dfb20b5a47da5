//! Turns a matrix of real distances into a table of whole costs.

use crate::tsp::problem::MAX_TABLE_COST;
use rayon::prelude::*;

/// A matrix in whole numbers, under which every tour keeps its rank, up to rounding.
pub(super) struct WholeTable {
    /// Row-major costs from 0 to [`MAX_TABLE_COST`].
    pub costs: Vec<i32>,
    /// Units of cost in one of the matrix's own.
    pub unit: f64,
    /// Whether the costs are the entries themselves, less the least and up to the cap.
    pub is_unrounded: bool,
    pub capping: Capping,
    /// The entry that all greater ones are capped to.
    pub capped_from: f64,
}

/// What has become of the entries that are too great for a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Capping {
    None,
    /// They are all equal, so nothing is lost.
    OneValue,
    /// They differ, which matters if a tour needs one of them.
    SeveralValues,
}

impl WholeTable {
    /// The table has a row and a column for each of `stops`. Those beyond `cities` hold zeros.
    pub fn new(matrix: &[f64], cities: usize, stops: usize) -> Self {
        let EntryRange {
            least,
            span,
            capping,
        } = useful_range(matrix, cities);
        let max_cost = f64::from(MAX_TABLE_COST);
        let needs_no_scaling =
            span <= max_cost && off_diagonal(matrix, cities).all(|entry| entry.fract() == 0.0);
        let unit = if needs_no_scaling || span <= 0.0 {
            1.0
        } else {
            (max_cost / span).min(f64::MAX)
        };

        let mut costs = vec![0; stops * stops];
        let rows = costs.par_chunks_mut(stops).zip(matrix.par_chunks(cities));
        rows.enumerate().for_each(|(city, (cost_row, matrix_row))| {
            for (cost, entry) in cost_row.iter_mut().zip(matrix_row) {
                *cost = ((entry - least).min(span) * unit + 0.5) as i32;
            }
            cost_row[city] = 0;
        });
        Self {
            costs,
            unit,
            is_unrounded: needs_no_scaling || span <= 0.0,
            capping,
            capped_from: least + span,
        }
    }
}

/// The span of the entries that no tour can be sure to avoid, or that come close to those.
pub(super) fn useful_span(matrix: &[f64], cities: usize) -> f64 {
    useful_range(matrix, cities).span
}

/// The entries from `least` to `least + span`.
struct EntryRange {
    least: f64,
    span: f64,
    capping: Capping,
}

/// The range of entries that the table must tell apart. Greater ones are capped.
///
/// Huge numbers that forbid edges would leave no digits for the others. Any that outweighs a whole
/// tour of the ordinary entries does the same job as the rest.
fn useful_range(matrix: &[f64], cities: usize) -> EntryRange {
    let mut least = f64::INFINITY;
    let mut greatest = f64::NEG_INFINITY;
    for entry in off_diagonal(matrix, cities) {
        least = least.min(entry);
        greatest = greatest.max(entry);
    }
    let full_span = greatest - least;
    let outweighing_a_tour_of = |excess: f64| excess * (cities + 1) as f64;

    // The entries that connect the cities are ordinary, and so is the second least.
    let second_least = off_diagonal(matrix, cities)
        .filter(|&entry| entry > least)
        .fold(greatest, f64::min);
    let mut span = outweighing_a_tour_of(bottleneck(matrix, cities).max(second_least) - least);
    // Every entry within the span is ordinary too, so it grows until it ends in a wide gap.
    while span < full_span {
        let greatest_ordinary = off_diagonal(matrix, cities)
            .map(|entry| entry - least)
            .filter(|&excess| excess <= span)
            .fold(0.0, f64::max);
        let needed = outweighing_a_tour_of(greatest_ordinary);
        if needed <= span {
            break;
        }
        span = needed;
    }
    let is_lesser_capped = |entry: f64| entry - least > span && entry < greatest;
    let capping = if span >= full_span {
        Capping::None
    } else if off_diagonal(matrix, cities).any(is_lesser_capped) {
        Capping::SeveralValues
    } else {
        Capping::OneValue
    };
    EntryRange {
        least,
        capping,
        span: span.min(full_span),
    }
}

fn off_diagonal(matrix: &[f64], cities: usize) -> impl Iterator<Item = f64> {
    matrix
        .iter()
        .enumerate()
        .filter(move |(index, _)| index % (cities + 1) != 0)
        .map(|(_, &entry)| entry)
}

/// The least entry such that edges up to it lead from the first city to every other, and back.
fn bottleneck(matrix: &[f64], cities: usize) -> f64 {
    let entry = |from: usize, to: usize| matrix[from * cities + to];
    let (outward, back) = rayon::join(
        || longest_tree_edge(cities, entry),
        || longest_tree_edge(cities, |from, to| entry(to, from)),
    );
    outward.max(back)
}

/// Grows a tree from the first city by Prim's algorithm, and returns its longest edge.
fn longest_tree_edge(cities: usize, entry: impl Fn(usize, usize) -> f64) -> f64 {
    struct Unreached {
        city: usize,
        /// The length of the shortest edge from the tree to the city.
        edge: f64,
    }

    let mut unreached: Vec<_> = (1..cities)
        .map(|city| Unreached {
            city,
            edge: entry(0, city),
        })
        .collect();
    let mut longest = f64::NEG_INFINITY;
    while let Some(nearest) =
        (0..unreached.len()).min_by(|&a, &b| unreached[a].edge.total_cmp(&unreached[b].edge))
    {
        let reached = unreached.swap_remove(nearest);
        longest = longest.max(reached.edge);
        for other in &mut unreached {
            other.edge = other.edge.min(entry(reached.city, other.city));
        }
    }
    longest
}
