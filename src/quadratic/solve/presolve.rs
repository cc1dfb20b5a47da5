//! Takes out the variables whose best value follows from those of one or two others.
//!
//! This is exact. It shrinks sparse graphs, and joins variables that a huge coupling ties together,
//! which single flips could never move.

use crate::quadratic::model::Coupling;
use crate::quadratic::qubo::{Entry, Qubo};
use crate::quadratic::restrictions::Resolved;

/// A pass costs as much as reading the graph, so passes end with one that removes less than this
/// part of the free variables.
const MIN_REMOVED_SHARE: f64 = 0.01;
/// Any function of this many bits is quadratic, so a variable with no more neighbours can be
/// minimised out.
const MAX_ELIMINATED_DEGREE: usize = 2;

/// The record from which the removed variables get their values back.
pub(super) struct Presolve {
    /// The variables in the order of their removal.
    removed: Vec<Removed>,
}

/// A removed variable, with its terms at the time.
struct Removed {
    variable: usize,
    linear: f64,
    row: Vec<Entry>,
}

/// A way to remove a variable.
enum Reduction {
    /// Variable elimination: its least contribution is a quadratic function of its few neighbours.
    Eliminate,
    /// One neighbour decides it, whatever the others are.
    Substitute(Dependence),
}

/// A variable's best value, as `base + slope * x` of its neighbour `leader`.
#[derive(Clone, Copy)]
struct Dependence {
    leader: u32,
    base: f64,
    slope: f64,
}

struct Removal {
    variable: usize,
    reduction: Reduction,
}

impl Presolve {
    /// Returns the record of the removals, and the energy of the variables that are left.
    pub fn new(mut qubo: Qubo, restrictions: &Resolved) -> (Self, Qubo) {
        let mut presolve = Self {
            removed: Vec::new(),
        };
        loop {
            let removals = find_removals(&qubo, restrictions);
            if removals.is_empty() {
                break;
            }
            let free_before = qubo.free_variables().count();
            qubo = presolve.remove(&qubo, &removals, restrictions);
            if (removals.len() as f64) < MIN_REMOVED_SHARE * free_before as f64 {
                break;
            }
        }
        (presolve, qubo)
    }

    /// Makes and records one pass of removals.
    fn remove(&mut self, qubo: &Qubo, removals: &[Removal], restrictions: &Resolved) -> Qubo {
        let mut free = qubo.free.clone();
        let mut terms = Terms {
            offset: qubo.offset,
            linear: qubo.linear.clone(),
            couplings: Vec::new(),
        };
        for removal in removals {
            let removed = Removed {
                variable: removal.variable,
                linear: qubo.linear[removal.variable],
                row: qubo.row(removal.variable).to_vec(),
            };
            match removal.reduction {
                Reduction::Eliminate => terms.eliminate(&removed),
                Reduction::Substitute(dependence) => terms.substitute(&removed, dependence),
            }
            free[removed.variable] = false;
            self.removed.push(removed);
        }
        terms
            .couplings
            .retain(|coupling| !restrictions.exclude_each_other(coupling.i, coupling.j));
        terms.copy_couplings(qubo, &free);
        Qubo::new(terms.offset, terms.linear, free, &terms.couplings)
    }

    /// Gives the removed variables their best values, given those of the others.
    pub fn restore(&self, are_on: &mut [bool]) {
        // A variable's row names only variables that were removed after it, or never.
        for removed in self.removed.iter().rev() {
            let mut field = removed.linear;
            for entry in &removed.row {
                if are_on[entry.neighbour as usize] {
                    field += entry.weight;
                }
            }
            are_on[removed.variable] = field < 0.0;
        }
    }
}

/// The terms of the reduced energy, while a pass builds them.
struct Terms {
    offset: f64,
    linear: Vec<f64>,
    couplings: Vec<Coupling>,
}

impl Terms {
    /// Adds the least that a variable can contribute, as a function of its one or two neighbours.
    fn eliminate(&mut self, removed: &Removed) {
        let least = |from_neighbours: f64| (removed.linear + from_neighbours).min(0.0);
        let with_none_on = least(0.0);
        self.offset += with_none_on;
        for entry in &removed.row {
            self.linear[entry.neighbour as usize] += least(entry.weight) - with_none_on;
        }
        if let [first, second] = removed.row[..] {
            let second_after_first = least(first.weight + second.weight) - least(first.weight);
            let second_alone = least(second.weight) - with_none_on;
            self.couplings.push(Coupling {
                i: first.neighbour,
                j: second.neighbour,
                weight: second_after_first - second_alone,
            });
        }
    }

    /// Adds a variable's terms, with the function of its leader in its place.
    fn substitute(&mut self, removed: &Removed, dependence: Dependence) {
        let Dependence {
            leader,
            base,
            slope,
        } = dependence;
        self.offset += removed.linear * base;
        for entry in &removed.row {
            if entry.neighbour == leader {
                // The two huge terms cancel before they meet the leader's small ones.
                let change = removed.linear * slope + entry.weight * (base + slope);
                self.linear[leader as usize] += change;
            } else {
                self.linear[entry.neighbour as usize] += entry.weight * base;
                self.couplings.push(Coupling {
                    i: leader,
                    j: entry.neighbour,
                    weight: entry.weight * slope,
                });
            }
        }
    }

    /// Adds each of a QUBO's couplings whose variables are both still free.
    fn copy_couplings(&mut self, qubo: &Qubo, free: &[bool]) {
        for variable in (0..free.len()).filter(|&variable| free[variable]) {
            for entry in qubo.row(variable) {
                let neighbour = entry.neighbour as usize;
                if neighbour > variable && free[neighbour] {
                    self.couplings.push(Coupling {
                        i: variable as u32,
                        j: entry.neighbour,
                        weight: entry.weight,
                    });
                }
            }
        }
    }
}

/// Chooses the removals of one pass. No two are neighbours, so each row stays as it was judged.
fn find_removals(qubo: &Qubo, restrictions: &Resolved) -> Vec<Removal> {
    let mut has_removed_neighbour = vec![false; qubo.free.len()];
    let mut removals = Vec::new();
    for variable in qubo.free_variables() {
        if restrictions.is_grouped(variable) || has_removed_neighbour[variable] {
            continue;
        }
        let Some(reduction) = find_reduction(qubo, variable) else {
            continue;
        };
        for entry in qubo.row(variable) {
            has_removed_neighbour[entry.neighbour as usize] = true;
        }
        removals.push(Removal {
            variable,
            reduction,
        });
    }
    removals
}

fn find_reduction(qubo: &Qubo, variable: usize) -> Option<Reduction> {
    let row = qubo.row(variable);
    if row.len() <= MAX_ELIMINATED_DEGREE {
        return Some(Reduction::Eliminate);
    }

    let mut strongest = row[0];
    for &entry in &row[1..] {
        if entry.weight.abs() > strongest.weight.abs() {
            strongest = entry;
        }
    }
    let mut others = FieldRange::default();
    for entry in row {
        if entry.neighbour != strongest.neighbour {
            others.least += entry.weight.min(0.0);
            others.greatest += entry.weight.max(0.0);
        }
    }

    let linear = qubo.linear[variable];
    let with_leader_off = others.forced_value(linear)?;
    let with_leader_on = others.forced_value(linear + strongest.weight)?;
    Some(Reduction::Substitute(Dependence {
        leader: strongest.neighbour,
        base: with_leader_off,
        slope: with_leader_on - with_leader_off,
    }))
}

/// The least and the greatest that some neighbours can add to a variable's local field.
#[derive(Default)]
struct FieldRange {
    least: f64,
    greatest: f64,
}

impl FieldRange {
    /// The variable's best value, 0 or 1, if these neighbours cannot outweigh the rest of its field.
    fn forced_value(&self, rest_of_field: f64) -> Option<f64> {
        if rest_of_field + self.least >= 0.0 {
            Some(0.0)
        } else if rest_of_field + self.greatest <= 0.0 {
            Some(1.0)
        } else {
            None
        }
    }
}
