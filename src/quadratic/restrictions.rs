//! Variables that are held at a value, and groups that the moves themselves keep feasible.

use crate::Result;
use crate::error::require;

/// Variables go by their indices. *On* is 1 or +1. A variable may be in one group or permutation.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Restrictions {
    /// Variables with whether they are held on.
    pub clamps: Vec<(usize, bool)>,
    /// Groups in which exactly one variable is on.
    pub one_hot: Vec<Vec<usize>>,
    /// Square arrays, row by row, with exactly one variable on in each row and column.
    pub permutations: Vec<Vec<usize>>,
}

/// Restrictions that have been checked, with the clamps taken out of the groups.
pub(super) struct Resolved {
    pub held: Vec<Option<bool>>,
    pub one_hot: Vec<Vec<u32>>,
    pub permutations: Vec<Vec<u32>>,
    /// For each variable in a group, numbers for its row and column. A one-hot group is a row.
    lines: Vec<Option<[u32; 2]>>,
}

impl Restrictions {
    /// The sets in which exactly one variable is on: one-hot groups, and the rows and columns of permutations.
    pub(crate) fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups = self.one_hot.clone();
        for (square, side) in self
            .permutations
            .iter()
            .map(|square| (square, square.len().isqrt()))
        {
            groups.extend((0..side).flat_map(|line| {
                [
                    square[line * side..][..side].into(),
                    square[line..].iter().copied().step_by(side).collect(),
                ]
            }));
        }
        groups
    }

    pub(super) fn resolve(&self, ids: &[i64]) -> Result<Resolved> {
        let grouped = || {
            self.one_hot
                .iter()
                .chain(&self.permutations)
                .flatten()
                .copied()
        };
        let mut named = grouped().chain(self.clamps.iter().map(|clamp| clamp.0));
        require!(
            named.all(|variable| variable < ids.len()),
            "a restriction names a variable that the model lacks"
        );
        let (mut held, mut is_grouped) = (vec![None; ids.len()], vec![false; ids.len()]);
        for variable in grouped() {
            require!(
                !std::mem::replace(&mut is_grouped[variable], true),
                "variable {} is in two groups; if they are the rows and columns of a square, declare a permutation",
                ids[variable]
            );
        }
        for &(variable, is_on) in &self.clamps {
            require!(
                held[variable].replace(is_on) != Some(!is_on),
                "variable {} is clamped to both values",
                ids[variable]
            );
        }
        let mut resolved = Resolved {
            held,
            one_hot: Vec::new(),
            permutations: Vec::new(),
            lines: vec![None; ids.len()],
        };
        self.one_hot
            .iter()
            .try_for_each(|group| resolved.add_one_hot(group))?;
        self.permutations
            .iter()
            .try_for_each(|square| resolved.add_permutation(square))?;
        Ok(resolved)
    }
}

impl Resolved {
    fn add_one_hot(&mut self, group: &[usize]) -> Result<()> {
        let on = group
            .iter()
            .filter(|&&variable| self.held[variable] == Some(true))
            .count();
        let free: Vec<u32> = group
            .iter()
            .filter(|&&variable| self.held[variable].is_none())
            .map(|&variable| variable as u32)
            .collect();
        require!(
            on == 1 || (on == 0 && !free.is_empty()),
            "the clamps leave a one-hot group no way to have exactly one variable on"
        );
        if on == 1 || free.len() == 1 {
            free.iter()
                .for_each(|&variable| self.held[variable as usize] = Some(on == 0));
        } else {
            free.iter()
                .for_each(|&variable| self.lines[variable as usize] = Some([free[0], variable]));
            self.one_hot.push(free);
        }
        Ok(())
    }

    fn add_permutation(&mut self, square: &[usize]) -> Result<()> {
        let side = square.len().isqrt();
        require!(
            side > 0 && side * side == square.len(),
            "a permutation needs a square number of variables, not {}",
            square.len()
        );
        let on: Vec<_> = (0..square.len())
            .filter(|&at| self.held[square[at]] == Some(true))
            .map(|at| (at / side, at % side))
            .collect();
        let is_left = |at: &usize| {
            on.iter()
                .all(|&(row, column)| row != at / side && column != at % side)
        };
        let left: Vec<u32> = (0..square.len())
            .filter(is_left)
            .map(|at| square[at] as u32)
            .collect();
        require!(
            on.len() <= side && left.len() == (side - on.len()).pow(2),
            "two clamps share a row or column of a permutation"
        );
        require!(
            left.iter()
                .all(|&variable| self.held[variable as usize].is_none()),
            "a permutation's variable can be clamped on, but not off"
        );
        (0..square.len())
            .filter(|at| !is_left(at))
            .for_each(|at| _ = self.held[square[at]].get_or_insert(false));
        let side = side - on.len();
        if side == 1 {
            self.held[left[0] as usize] = Some(true);
        } else if side > 1 {
            // A row goes by its first variable and a column by its top one, so no other group has either.
            (0..left.len()).for_each(|at| {
                self.lines[left[at] as usize] = Some([left[at / side * side], left[at % side]])
            });
            self.permutations.push(left);
        }
        Ok(())
    }

    pub fn has_groups(&self) -> bool {
        !self.one_hot.is_empty() || !self.permutations.is_empty()
    }

    pub fn is_grouped(&self, variable: usize) -> bool {
        self.lines[variable].is_some()
    }

    /// Whether the two are never on together, so that their coupling, often a penalty, has no effect.
    pub fn exclude_each_other(&self, a: u32, b: u32) -> bool {
        self.has_groups()
            && self.lines[a as usize]
                .zip(self.lines[b as usize])
                .is_some_and(|(a, b)| a[0] == b[0] || a[1] == b[1])
    }

    /// The rows of every group: sets in which exactly one variable is on.
    pub fn rows(&self) -> impl Iterator<Item = &[u32]> {
        let of_squares = self
            .permutations
            .iter()
            .flat_map(|square| square.chunks(square.len().isqrt()));
        self.one_hot.iter().map(Vec::as_slice).chain(of_squares)
    }
}
