//! The weight of all trees directed to each state, by Grassmann, Taksar and Heyman's elimination.
//!
//! It never subtracts. So with probabilities it keeps every digit however rare a move is, and with
//! minimum and plus in place of plus and times it finds the least tree to every root at once.

use rayon::prelude::*;

pub(super) trait Arithmetic {
    /// The weight of no edge, and of an empty product.
    const NONE: f64;
    const UNIT: f64;
    fn either(a: f64, b: f64) -> f64;
    fn both(a: f64, b: f64) -> f64;
    fn over(a: f64, b: f64) -> f64;
}

pub(super) struct Chances;
pub(super) struct Resistances;

impl Arithmetic for Chances {
    const NONE: f64 = 0.0;
    const UNIT: f64 = 1.0;

    fn either(a: f64, b: f64) -> f64 {
        a + b
    }

    fn both(a: f64, b: f64) -> f64 {
        a * b
    }

    fn over(a: f64, b: f64) -> f64 {
        a / b
    }
}

impl Arithmetic for Resistances {
    const NONE: f64 = f64::INFINITY;
    const UNIT: f64 = 0.0;

    fn either(a: f64, b: f64) -> f64 {
        if b < a { b } else { a }
    }

    fn both(a: f64, b: f64) -> f64 {
        a + b
    }

    fn over(a: f64, b: f64) -> f64 {
        a - b
    }
}

/// For a square matrix by rows, in which each state reaches every other: each state's weight over the
/// first's, and the first's own.
pub(super) fn tree_weights<A: Arithmetic>(mut edges: Vec<f64>) -> (Vec<f64>, f64) {
    let (size, mut first) = (edges.len().isqrt(), A::UNIT);
    for last in (1..size).rev() {
        let (rest, row) = edges.split_at_mut(last * size);
        let out = row[..last].iter().copied().fold(A::NONE, A::either);
        first = A::both(first, out);
        rest.par_chunks_mut(size)
            .with_min_len(1 + (1 << 14) / last)
            .filter(|from| from[last] != A::NONE)
            .for_each(|from| {
                let through = A::over(from[last], out);
                from[last] = through;
                from[..last]
                    .iter_mut()
                    .zip(&row[..last])
                    .for_each(|(edge, &onward)| *edge = A::either(*edge, A::both(through, onward)));
            });
    }
    let mut weights = vec![A::UNIT];
    for state in 1..size {
        weights.push(
            (0..state)
                .map(|from| A::both(weights[from], edges[from * size + state]))
                .fold(A::NONE, A::either),
        );
    }
    (weights, first)
}

/// The sets of states that reach each other and nothing else.
pub(super) fn closed_classes(
    size: usize,
    is_edge: impl Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let reach = |from: usize, seen: &mut [bool], is_edge: &dyn Fn(usize, usize) -> bool| {
        let (mut found, mut done) = (vec![from], 0);
        seen[from] = true;
        while let Some(&state) = found.get(done) {
            found.extend((0..size).filter(|&next| {
                !seen[next] && is_edge(state, next) && !std::mem::replace(&mut seen[next], true)
            }));
            done += 1;
        }
        found
    };
    // Walking backward, a start that no later walk comes to lies in a closed class.
    let (mut seen, mut starts) = (vec![false; size], Vec::new());
    for state in 0..size {
        if !seen[state] {
            reach(state, &mut seen, &|to, from| is_edge(from, to));
            starts.push(state);
        }
    }
    let (mut leads_to_class, mut classes) = (vec![false; size], Vec::new());
    for &start in starts.iter().rev() {
        if !leads_to_class[start] {
            reach(start, &mut leads_to_class, &|to, from| is_edge(from, to));
            let mut class = reach(start, &mut vec![false; size], &is_edge);
            class.sort_unstable();
            classes.push(class);
        }
    }
    classes.sort();
    classes
}

/// The rows and columns of these states.
pub(super) fn restricted(states: &[usize], at: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    states
        .iter()
        .flat_map(|&from| states.iter().map(move |&to| (from, to)))
        .map(|(from, to)| at(from, to))
        .collect()
}

/// Of the chain with these chances, on a closed class. None if they span more than f64 can.
pub(super) fn stationary(
    size: usize,
    class: &[usize],
    at: impl Fn(usize, usize) -> f64,
) -> Option<Vec<f64>> {
    let weights = tree_weights::<Chances>(restricted(class, at)).0;
    let (total, mut shares) = (weights.iter().sum::<f64>(), vec![0.0; size]);
    class
        .iter()
        .zip(weights)
        .for_each(|(&state, weight)| shares[state] = weight / total);
    total.is_finite().then_some(shares)
}
