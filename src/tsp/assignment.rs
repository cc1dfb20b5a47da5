//! Reduces an asymmetric table by the prices of its assignment problem.
//!
//! Taking a constant off a row or a column changes every tour alike. After the assignment's prices
//! are taken off, a cheap edge is one that good tours are likely to use, which the raw distances of
//! scheduling problems do not show.

use super::problem::MAX_TABLE_COST;

/// Table entries that the search may read, a few tenths of a second. Prices found by then are valid.
const MAX_READS: usize = 1 << 28;
const NOBODY: usize = usize::MAX;

/// Returns each city's successor in the cheapest assignment, as far as it was found.
pub(super) fn reduce(table: &mut [i32], cities: usize) -> Vec<Option<usize>> {
    if cities < 2 {
        return vec![None; cities];
    }
    let row_of = |row: usize| {
        table[row * cities..][..cities]
            .iter()
            .map(|&cost| i64::from(cost))
            .enumerate()
            .filter(move |entry| entry.0 != row)
    };
    let mut prices = vec![i64::MAX; cities];
    (0..cities)
        .flat_map(row_of)
        .for_each(|(column, cost)| prices[column] = prices[column].min(cost));
    let (mut successors, mut owners) = (vec![None; cities], vec![NOBODY; cities]);
    let mut reads = 0;
    for start in 0..cities {
        if reads > MAX_READS {
            break;
        }
        // Dijkstra's search for the cheapest chain of reassignments that ends at a free column.
        let (mut distances, mut came_from) = (vec![i64::MAX; cities], vec![start; cities]);
        let (mut settled, mut open): (Vec<usize>, Vec<usize>) = (Vec::new(), (0..cities).collect());
        let (mut row, mut base) = (start, 0);
        let end = loop {
            for &column in open.iter().filter(|&&column| column != row) {
                let distance = base + i64::from(table[row * cities + column]) - prices[column];
                if distance < distances[column] {
                    (distances[column], came_from[column]) = (distance, row);
                }
            }
            reads += 2 * open.len();
            let nearest = (0..open.len())
                .min_by_key(|&index| (distances[open[index]], owners[open[index]] != NOBODY));
            let column =
                open.swap_remove(nearest.expect("a row is unassigned, so a column is free"));
            if owners[column] == NOBODY {
                break column;
            }
            settled.push(column);
            row = owners[column];
            base = distances[column] - (i64::from(table[row * cities + column]) - prices[column]);
        };
        settled
            .iter()
            .for_each(|&column| prices[column] += distances[column] - distances[end]);
        let mut column = Some(end);
        while let Some(taken) = column {
            owners[taken] = came_from[taken];
            column = successors[came_from[taken]].replace(taken);
        }
    }

    for (row, costs) in table.chunks_mut(cities).enumerate() {
        let priced = |column: usize, cost: i32| i64::from(cost) - prices[column];
        let least = (0..cities)
            .filter(|&column| column != row)
            .map(|column| priced(column, costs[column]))
            .min()
            .unwrap_or(0);
        for (column, cost) in costs.iter_mut().enumerate().filter(|entry| entry.0 != row) {
            *cost = (priced(column, *cost) - least).min(MAX_TABLE_COST.into()) as i32;
        }
    }
    successors
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn the_assignment_costs_nothing_and_nothing_costs_less() {
        let (cities, mut rng) = (40, crate::random::HostRng::seed_from_u64(1));
        let before: Vec<i32> = (0..cities * cities)
            .map(|_| rng.random_range(0..30))
            .collect();
        let mut after = before.clone();
        let mut successors: Vec<_> = reduce(&mut after, cities)
            .into_iter()
            .map(Option::unwrap)
            .collect();
        assert!(after.iter().all(|&cost| cost >= 0));
        assert!(
            successors
                .iter()
                .enumerate()
                .all(|(city, &next)| city != next && after[city * cities + next] == 0)
        );
        successors.sort_unstable();
        assert!(successors.into_iter().eq(0..cities));
        let saving = |step: usize| {
            (0..cities)
                .map(|city| city * cities + (city + step) % cities)
                .map(|at| before[at] - after[at])
                .sum::<i32>()
        };
        assert!((2..cities).all(|step| saving(step) == saving(1)));
    }
}
