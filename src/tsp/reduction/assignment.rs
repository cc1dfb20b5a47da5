//! Reduces an asymmetric table by the prices of its assignment problem.
//!
//! Taking a constant off a row or a column changes every tour alike. After the assignment's prices
//! are taken off, a cheap edge is one that good tours are likely to use, which the raw distances of
//! scheduling problems do not show.
//!
//! The assignment gives each row a column other than its own. It is found by shortest augmenting
//! paths, as in the method of Jonker and Volgenant.

use crate::tsp::problem::MAX_TABLE_COST;
use std::cmp::Ordering;
use std::ops::{Add, Sub};

/// Table entries that the search may read, a few tenths of a second. Prices found by then are
/// valid.
const MAX_READS: usize = 1 << 28;
/// The owner of a column that no row has yet. An `Option` would double what the inner loop reads.
const NO_ROW: usize = usize::MAX;

/// Replaces the table's entries by their reduced costs.
///
/// Returns each city's successor in the cheapest assignment, as far as that was found.
pub(super) fn reduce(table: &mut [i32], cities: usize) -> Vec<Option<usize>> {
    if cities < 2 {
        return vec![None; cities];
    }
    let assignment = Assignment::<i64>::solve(table, cities);
    subtract_prices(table, &assignment.prices);
    assignment.column_of_row
}

/// A kind of number in which prices are reckoned.
pub(super) trait Price:
    Copy + Default + PartialOrd + Add<Output = Self> + Sub<Output = Self>
{
    /// The table's entries.
    type Entry: Copy + Into<Self>;
    const INFINITE: Self;
}

impl Price for i64 {
    type Entry = i32;
    const INFINITE: Self = i64::MAX;
}

impl Price for f64 {
    type Entry = f64;
    const INFINITE: Self = f64::INFINITY;
}

/// An assignment of some of the rows, which is the cheapest for those rows.
pub(super) struct Assignment<P> {
    /// Each column's dual variable.
    pub prices: Vec<P>,
    pub column_of_row: Vec<Option<usize>>,
    row_of_column: Vec<usize>,
    /// The work so far, counted in table entries.
    reads: usize,
}

/// The cheapest chain of reassignments from an unassigned row to an unassigned column.
struct AugmentingPath<P> {
    last_column: usize,
    /// The reduced cost of the cheapest chain that was found to each column.
    distances: Vec<P>,
    /// The row from which that chain reaches each column.
    reached_from: Vec<usize>,
    /// The assigned columns that the search passed through.
    settled: Vec<usize>,
}

impl<P: Price> Assignment<P> {
    /// Assigns as many rows as the bound on the work allows. There must be at least two.
    pub fn solve(table: &[P::Entry], cities: usize) -> Self {
        let mut assignment = Self::new(table, cities);
        for row in 0..cities {
            if assignment.reads > MAX_READS {
                break;
            }
            let path = assignment.shortest_path(table, row);
            assignment.augment(&path);
        }
        assignment
    }

    /// Assigns nothing, and prices each column at its least entry.
    fn new(table: &[P::Entry], cities: usize) -> Self {
        let mut prices = vec![P::INFINITE; cities];
        for (row, costs) in table.chunks(cities).enumerate() {
            for (column, (price, &cost)) in prices.iter_mut().zip(costs).enumerate() {
                if column != row && cost.into() < *price {
                    *price = cost.into();
                }
            }
        }
        Self {
            prices,
            column_of_row: vec![None; cities],
            row_of_column: vec![NO_ROW; cities],
            reads: 0,
        }
    }

    /// Searches from an unassigned row by Dijkstra's algorithm.
    fn shortest_path(&mut self, table: &[P::Entry], first_row: usize) -> AugmentingPath<P> {
        let prices = self.prices.as_slice();
        let row_of_column = self.row_of_column.as_slice();
        let cities = prices.len();
        let priced_cost =
            |row: usize, column: usize| table[row * cities + column].into() - prices[column];

        let mut distances = vec![P::INFINITE; cities];
        let mut reached_from = vec![first_row; cities];
        let mut settled = Vec::new();
        let mut unsettled: Vec<usize> = (0..cities).collect();
        let mut row = first_row;
        let mut row_distance = P::default();
        loop {
            for &column in &unsettled {
                if column == row {
                    continue;
                }
                let distance = row_distance + priced_cost(row, column);
                if distance < distances[column] {
                    distances[column] = distance;
                    reached_from[column] = row;
                }
            }
            self.reads += 2 * unsettled.len();

            // Among equals an unassigned column is taken, since that ends the search.
            let (nearest, _) = unsettled
                .iter()
                .map(|&column| (distances[column], row_of_column[column] != NO_ROW))
                .enumerate()
                .min_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap_or(Ordering::Equal))
                .expect("a row is unassigned, so a column is free");
            let column = unsettled.swap_remove(nearest);
            if row_of_column[column] == NO_ROW {
                return AugmentingPath {
                    last_column: column,
                    distances,
                    reached_from,
                    settled,
                };
            }
            settled.push(column);
            row = row_of_column[column];
            row_distance = distances[column] - priced_cost(row, column);
        }
    }

    /// Updates the prices, and moves each row on the path to the column that it reached.
    fn augment(&mut self, path: &AugmentingPath<P>) {
        let length = path.distances[path.last_column];
        for &column in &path.settled {
            self.prices[column] = self.prices[column] + (path.distances[column] - length);
        }

        let mut vacant = Some(path.last_column);
        while let Some(column) = vacant {
            let row = path.reached_from[column];
            self.row_of_column[column] = row;
            vacant = self.column_of_row[row].replace(column);
        }
    }
}

/// Takes each column's price off its entries, and then each row's least entry off the row.
fn subtract_prices(table: &mut [i32], prices: &[i64]) {
    let cities = prices.len();
    let priced = |cost: i32, column: usize| i64::from(cost) - prices[column];
    for (row, costs) in table.chunks_mut(cities).enumerate() {
        let least = (0..cities)
            .filter(|&column| column != row)
            .map(|column| priced(costs[column], column))
            .min()
            .unwrap_or(0);
        for (column, cost) in costs.iter_mut().enumerate() {
            if column != row {
                let reduced = priced(*cost, column) - least;
                *cost = reduced.min(MAX_TABLE_COST.into()) as i32;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::HostRng;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn the_assignment_costs_nothing_and_nothing_costs_less() {
        let cities = 40;
        let mut rng = HostRng::seed_from_u64(1);
        let before: Vec<i32> = (0..cities * cities)
            .map(|_| rng.random_range(0..30))
            .collect();
        let mut after = before.clone();
        let mut successors: Vec<usize> = reduce(&mut after, cities)
            .into_iter()
            .map(Option::unwrap)
            .collect();

        assert!(after.iter().all(|&cost| cost >= 0));
        for (city, &successor) in successors.iter().enumerate() {
            assert_ne!(city, successor);
            assert_eq!(after[city * cities + successor], 0);
        }
        successors.sort_unstable();
        assert!(successors.into_iter().eq(0..cities));

        // Every assignment falls by the same amount, as these cyclic shifts show.
        let saving = |shift: usize| -> i32 {
            (0..cities)
                .map(|city| city * cities + (city + shift) % cities)
                .map(|entry| before[entry] - after[entry])
                .sum()
        };
        for shift in 2..cities {
            assert_eq!(saving(shift), saving(1));
        }
    }
}
