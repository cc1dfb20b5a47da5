//! Takes out the variables whose best value follows from those of one or two others.
//!
//! This is exact. It shrinks sparse graphs, and joins variables that a huge coupling ties together,
//! which single flips could never move.

use crate::quadratic::qubo::{Coupling, Qubo};
use crate::quadratic::restrictions::Resolved;

/// A pass costs as much as reading the graph, so passes end with one that removes less than this part.
const LEAST_SHARE: f64 = 0.01;

/// A removed variable, with its row at the time.
struct Removed {
    variable: usize,
    linear: f64,
    row: Vec<(u32, f64)>,
}

#[derive(Default)]
pub(super) struct Presolve(Vec<Removed>);

enum Fate {
    /// It has at most two neighbours, and the best that it can do is a quadratic function of them.
    Folded,
    /// It is `base + slope * x` of this neighbour, whatever the others are.
    Follows { leader: u32, base: f64, slope: f64 },
}

impl Presolve {
    pub fn new(mut qubo: Qubo, restrictions: &Resolved) -> (Self, Qubo) {
        let mut presolve = Self::default();
        loop {
            // No two that go in one pass are neighbours, so their rows stay as they were judged.
            let (mut is_touched, mut fates, mut left) =
                (vec![false; qubo.free.len()], Vec::new(), 0);
            for variable in qubo
                .free_variables()
                .inspect(|_| left += 1)
                .filter(|&variable| !restrictions.is_grouped(variable))
            {
                if let Some(fate) = (!is_touched[variable])
                    .then(|| fate(&qubo, variable))
                    .flatten()
                {
                    qubo.row(variable)
                        .iter()
                        .for_each(|entry| is_touched[entry.0 as usize] = true);
                    fates.push((variable, fate));
                }
            }
            if fates.is_empty() {
                return (presolve, qubo);
            }
            qubo = presolve.remove(&qubo, &fates, restrictions);
            if (fates.len() as f64) < LEAST_SHARE * f64::from(left) {
                return (presolve, qubo);
            }
        }
    }

    fn remove(&mut self, qubo: &Qubo, fates: &[(usize, Fate)], restrictions: &Resolved) -> Qubo {
        let (mut offset, mut linear, mut free) =
            (qubo.offset, qubo.linear.clone(), qubo.free.clone());
        let mut couplings: Vec<Coupling> = Vec::new();
        for &(variable, ref fate) in fates {
            let (own, row) = (qubo.linear[variable], qubo.row(variable));
            free[variable] = false;
            self.0.push(Removed {
                variable,
                linear: own,
                row: row.into(),
            });
            match *fate {
                Fate::Folded => {
                    let best = |field: f64| (own + field).min(0.0);
                    offset += best(0.0);
                    row.iter().for_each(|&(other, weight)| {
                        linear[other as usize] += best(weight) - best(0.0)
                    });
                    if let &[(a, first), (b, second)] = row {
                        couplings.push((
                            a,
                            b,
                            (best(first + second) - best(first)) - (best(second) - best(0.0)),
                        ));
                    }
                }
                Fate::Follows {
                    leader,
                    base,
                    slope,
                } => {
                    offset += own * base;
                    // The two huge terms cancel before they meet the leader's small ones.
                    let tie = row
                        .iter()
                        .find(|entry| entry.0 == leader)
                        .map_or(0.0, |entry| entry.1);
                    linear[leader as usize] += own * slope + tie * (base + slope);
                    for &(other, weight) in row.iter().filter(|entry| entry.0 != leader) {
                        linear[other as usize] += weight * base;
                        couplings.push((leader, other, weight * slope));
                    }
                }
            }
        }
        couplings.retain(|&(a, b, _)| !restrictions.exclude_each_other(a, b));
        for variable in (0..free.len()).filter(|&variable| free[variable]) {
            let later = qubo
                .row(variable)
                .iter()
                .filter(|entry| entry.0 as usize > variable && free[entry.0 as usize]);
            couplings.extend(later.map(|&(other, weight)| (variable as u32, other, weight)));
        }
        Qubo::new(offset, linear, free, &couplings)
    }

    /// Gives the removed variables their best values.
    pub fn restore(&self, are_on: &mut [bool]) {
        for Removed {
            variable,
            linear,
            row,
        } in self.0.iter().rev()
        {
            are_on[*variable] = row
                .iter()
                .filter(|entry| are_on[entry.0 as usize])
                .fold(*linear, |field, entry| field + entry.1)
                < 0.0;
        }
    }
}

fn fate(qubo: &Qubo, variable: usize) -> Option<Fate> {
    let row = qubo.row(variable);
    if row.len() <= 2 {
        return Some(Fate::Folded);
    }
    let &(leader, tie) = row
        .iter()
        .reduce(|a, b| if b.1.abs() > a.1.abs() { b } else { a })?;
    let others = row.iter().filter(|entry| entry.0 != leader);
    let (least, most) = others.fold((0.0, 0.0), |(least, most), &(_, weight)| {
        (least + weight.min(0.0), most + weight.max(0.0))
    });
    // The best value under this much field, if the other neighbours cannot change it.
    let settled = |field: f64| {
        if field + least >= 0.0 {
            Some(0.0)
        } else {
            (field + most <= 0.0).then_some(1.0)
        }
    };
    let base = settled(qubo.linear[variable])?;
    Some(Fate::Follows {
        leader,
        base,
        slope: settled(qubo.linear[variable] + tie)? - base,
    })
}
