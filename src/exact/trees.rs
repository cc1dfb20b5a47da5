//! Weighs all spanning trees directed to each state, by Grassmann, Taksar and Heyman's elimination.
//!
//! With probabilities these weights are proportional to the stationary distribution, and since the
//! method never subtracts, it keeps every digit however rare a move is. With minimum and plus in
//! place of plus and times, it finds the tree of least resistance to every root at once.

use super::stage::complete;
use crate::Result;
use crate::run::{Session, Status, Task, Work};
use rayon::prelude::*;
use std::marker::PhantomData;

/// The edges that a thread updates in one step.
const EDGES_PER_THREAD: usize = 1 << 25;
/// Fewer edges than this are not worth handing to another thread.
const MIN_TASK_EDGES: usize = 1 << 14;

/// An arithmetic of weights, in which alternatives are added and successive edges are multiplied.
trait Semifield {
    /// What the progress report calls an elimination in this arithmetic.
    const PHASE: &str;
    /// The weight of an edge that is absent.
    const ZERO: f64;
    /// The weight of an empty path.
    const ONE: f64;
    fn add(a: f64, b: f64) -> f64;
    fn multiply(a: f64, b: f64) -> f64;
    fn divide(a: f64, b: f64) -> f64;
}

/// Ordinary arithmetic.
struct Probabilities;

impl Semifield for Probabilities {
    const PHASE: &str = "balancing";
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;

    fn add(a: f64, b: f64) -> f64 {
        a + b
    }

    fn multiply(a: f64, b: f64) -> f64 {
        a * b
    }

    fn divide(a: f64, b: f64) -> f64 {
        a / b
    }
}

/// The min-plus arithmetic that the exponents of vanishing probabilities obey.
struct Resistances;

impl Semifield for Resistances {
    const PHASE: &str = "ranking";
    const ZERO: f64 = f64::INFINITY;
    const ONE: f64 = 0.0;

    fn add(a: f64, b: f64) -> f64 {
        if b < a { b } else { a }
    }

    fn multiply(a: f64, b: f64) -> f64 {
        a + b
    }

    fn divide(a: f64, b: f64) -> f64 {
        a - b
    }
}

/// The weight of the trees directed to each state, in the arithmetic of the elimination.
pub(super) struct TreeWeights {
    /// The weight of the first state's trees.
    pub first: f64,
    /// Each state's weight divided by the first's.
    pub relative: Vec<f64>,
}

/// An elimination in progress. It removes the states from the last to the second, and turns the
/// paths through each into edges among those that remain.
struct Elimination<S> {
    /// A square matrix by rows.
    edges: Vec<f64>,
    size: usize,
    remaining: usize,
    /// The product of the outflows of the states removed, which ends as the first state's weight.
    first_weight: f64,
    arithmetic: PhantomData<S>,
}

impl<S: Semifield> Task for Elimination<S> {
    /// Removes a few states.
    fn step(&mut self) -> Result<Status> {
        if self.remaining <= 1 {
            return Ok(Status::Done);
        }
        let budget = EDGES_PER_THREAD * rayon::current_num_threads();
        let mut edges_updated = 0;
        while self.remaining > 1 && edges_updated < budget {
            self.remove_last_state();
            edges_updated += self.remaining.pow(2);
        }
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        // Eliminating n states updates about a third of n cubed edges.
        let edges = |states: usize| (states as f64).powi(3) / 3.0;
        let done = edges(self.size) - edges(self.remaining);
        Some(Work {
            phase: S::PHASE,
            unit: "edges",
            done,
            fraction: done / edges(self.size),
        })
    }
}

impl<S: Semifield> Elimination<S> {
    /// Weighs the trees of a square matrix by rows, in which each state reaches every other.
    fn weigh_trees(edges: Vec<f64>, session: &Session) -> Result<TreeWeights> {
        let size = edges.len().isqrt();
        let mut elimination = Self {
            edges,
            size,
            remaining: size,
            first_weight: S::ONE,
            arithmetic: PhantomData,
        };
        complete(&mut elimination, session)?;
        Ok(elimination.tree_weights())
    }

    fn remove_last_state(&mut self) {
        let last = self.remaining - 1;
        let (earlier_rows, last_row) = self.edges.split_at_mut(last * self.size);
        let exits = &last_row[..last];
        let outflow = exits.iter().copied().fold(S::ZERO, S::add);
        earlier_rows
            .par_chunks_mut(self.size)
            .with_min_len(1 + MIN_TASK_EDGES / last)
            .filter(|row| row[last] != S::ZERO)
            .for_each(|row| {
                // The edge to the removed state keeps this ratio for the back substitution.
                let through = S::divide(row[last], outflow);
                row[last] = through;
                for (edge, &exit) in row[..last].iter_mut().zip(exits) {
                    *edge = S::add(*edge, S::multiply(through, exit));
                }
            });
        self.first_weight = S::multiply(self.first_weight, outflow);
        self.remaining = last;
    }

    /// Finds the weights by back substitution, once the elimination is done.
    fn tree_weights(&self) -> TreeWeights {
        let mut relative = vec![S::ONE];
        for state in 1..self.size {
            let weight = (0..state)
                .map(|from| S::multiply(relative[from], self.edges[from * self.size + state]))
                .fold(S::ZERO, S::add);
            relative.push(weight);
        }
        TreeWeights {
            first: self.first_weight,
            relative,
        }
    }
}

/// The resistance of the least tree to each state, given those between all states as a square matrix by rows.
pub(super) fn least_trees(resistances: Vec<f64>, session: &Session) -> Result<TreeWeights> {
    Elimination::<Resistances>::weigh_trees(resistances, session)
}

/// The stationary distribution of a chain of `size` states on one of its closed classes. Returns none if the shares
/// span more than an f64 can.
pub(super) fn stationary_shares(
    size: usize,
    class: &[usize],
    chance: impl Fn(usize, usize) -> f64,
    session: &Session,
) -> Result<Option<Vec<f64>>> {
    let mut chances = Vec::with_capacity(class.len().pow(2));
    for &from in class {
        chances.extend(class.iter().map(|&to| chance(from, to)));
    }
    let weights = Elimination::<Probabilities>::weigh_trees(chances, session)?.relative;
    let total: f64 = weights.iter().sum();
    if !total.is_finite() {
        return Ok(None);
    }
    let mut shares = vec![0.0; size];
    for (&state, weight) in class.iter().zip(weights) {
        shares[state] = weight / total;
    }
    Ok(Some(shares))
}
