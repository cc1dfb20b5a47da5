//! Turns a matrix of real distances into a table of whole costs.

use super::problem::MAX_TABLE_COST;
use rayon::prelude::*;

/// The matrix in whole numbers from 0 to [`MAX_TABLE_COST`], with rows of zeros up to `stops`, and
/// the cost units in one of its own. Every tour keeps its rank, up to rounding.
pub(super) fn whole_table(matrix: &[f64], cities: usize, stops: usize) -> (Vec<i32>, f64) {
    let entries = || {
        matrix
            .iter()
            .enumerate()
            .filter(|(at, _)| at % (cities + 1) != 0)
            .map(|(_, &entry)| entry)
    };
    let (least, most) = entries().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| {
        (low.min(x), high.max(x))
    });
    // Huge numbers that forbid edges would leave no digits for the others. Any that outweighs a
    // whole tour of those that connect the cities does the same job as the rest.
    let positive = entries()
        .filter(|&entry| entry > least)
        .fold(most, f64::min);
    let mut span = (bottleneck(matrix, cities).max(positive) - least) * (cities + 1) as f64;
    while span < most - least {
        let ordinary = entries()
            .map(|entry| entry - least)
            .filter(|&entry| entry <= span)
            .fold(0.0, f64::max);
        if ordinary * (cities + 1) as f64 <= span {
            break;
        }
        span = ordinary * (cities + 1) as f64;
    }
    let span = span.min(most - least);
    let is_whole = span <= f64::from(MAX_TABLE_COST) && entries().all(|entry| entry.fract() == 0.0);
    let unit = if is_whole || span <= 0.0 {
        1.0
    } else {
        (f64::from(MAX_TABLE_COST) / span).min(f64::MAX)
    };
    let mut table = vec![0; stops * stops];
    table
        .par_chunks_mut(stops)
        .zip(matrix.par_chunks(cities))
        .enumerate()
        .for_each(|(city, (costs, row))| {
            costs
                .iter_mut()
                .zip(row)
                .for_each(|(cost, entry)| *cost = ((entry - least).min(span) * unit + 0.5) as i32);
            costs[city] = 0;
        });
    (table, unit)
}

/// The least entry such that edges up to it lead from the first city to every other, and back.
fn bottleneck(matrix: &[f64], cities: usize) -> f64 {
    let outward = |entry: &dyn Fn(usize, usize) -> f64| {
        let mut unreached: Vec<(usize, f64)> =
            (1..cities).map(|city| (city, entry(0, city))).collect();
        let mut longest = f64::NEG_INFINITY;
        while let Some(nearest) =
            (0..unreached.len()).min_by(|&a, &b| unreached[a].1.total_cmp(&unreached[b].1))
        {
            let (reached, edge) = unreached.swap_remove(nearest);
            longest = longest.max(edge);
            unreached
                .iter_mut()
                .for_each(|(city, least)| *least = least.min(entry(reached, *city)));
        }
        longest
    };
    let (out, back) = rayon::join(
        || outward(&|from, to| matrix[from * cities + to]),
        || outward(&|to, from| matrix[from * cities + to]),
    );
    out.max(back)
}
