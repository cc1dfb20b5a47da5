//! Variables that are held at a value, and groups that the moves themselves keep feasible.

use crate::Result;
use crate::error::require;
use serde::{Deserialize, Serialize};

/// Variables go by their indices. *On* is 1 or +1. A variable may be in one group or permutation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Restrictions {
    /// Variables that are held at a value.
    pub clamps: Vec<Clamp>,
    /// Groups in which exactly one variable is on.
    pub one_hot: Vec<Vec<usize>>,
    /// Square arrays, row by row, with exactly one variable on in each row and column.
    pub permutations: Vec<Vec<usize>>,
}

/// A variable that is held at a value. It is stored as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(usize, bool)", into = "(usize, bool)")]
pub struct Clamp {
    /// The variable's index.
    pub variable: usize,
    /// Whether it is held at 1.
    pub is_on: bool,
}

impl From<(usize, bool)> for Clamp {
    fn from((variable, is_on): (usize, bool)) -> Self {
        Self { variable, is_on }
    }
}

impl From<Clamp> for (usize, bool) {
    fn from(clamp: Clamp) -> Self {
        (clamp.variable, clamp.is_on)
    }
}

/// Restrictions that have been checked, with the held variables taken out of the groups.
pub(super) struct Resolved {
    /// For each variable that is clamped, or that the clamps decide, whether it is on.
    pub held: Vec<Option<bool>>,
    pub one_hot: Vec<Vec<u32>>,
    pub permutations: Vec<Vec<u32>>,
    /// The membership of each variable that is still in a group.
    memberships: Vec<Option<Membership>>,
}

/// The row and column that a variable is in. Each goes by its first variable, so no two groups share
/// a name. A one-hot group is a single row.
#[derive(Clone, Copy)]
struct Membership {
    row: u32,
    column: u32,
}

/// A place in a permutation's square.
#[derive(Clone, Copy)]
struct Cell {
    row: usize,
    column: usize,
}

impl Cell {
    /// The cell with this index, counted row by row.
    fn at(index: usize, side: usize) -> Self {
        Self {
            row: index / side,
            column: index % side,
        }
    }

    fn shares_line_with(self, other: Self) -> bool {
        self.row == other.row || self.column == other.column
    }
}

impl Restrictions {
    /// The sets in which exactly one variable is on: one-hot groups, and the rows and columns of
    /// permutations.
    pub(crate) fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups = self.one_hot.clone();
        for square in &self.permutations {
            let side = square.len().isqrt();
            for line in 0..side {
                let row = square[line * side..][..side].to_vec();
                let column = square[line..].iter().copied().step_by(side).collect();
                groups.push(row);
                groups.push(column);
            }
        }
        groups
    }

    /// Checks the restrictions against a model with these ids, and works out what the clamps decide.
    pub(super) fn resolve(&self, ids: &[i64]) -> Result<Resolved> {
        self.check_variables(ids)?;
        let mut resolved = Resolved {
            held: self.clamped_values(ids)?,
            one_hot: Vec::new(),
            permutations: Vec::new(),
            memberships: vec![None; ids.len()],
        };
        for group in &self.one_hot {
            resolved.add_one_hot(group)?;
        }
        for square in &self.permutations {
            resolved.add_permutation(square)?;
        }
        Ok(resolved)
    }

    fn grouped_variables(&self) -> impl Iterator<Item = usize> {
        let groups = self.one_hot.iter().chain(&self.permutations);
        groups.flatten().copied()
    }

    /// Checks that every variable named exists, and that none is in two groups.
    fn check_variables(&self, ids: &[i64]) -> Result<()> {
        let clamped = self.clamps.iter().map(|clamp| clamp.variable);
        for variable in self.grouped_variables().chain(clamped) {
            require!(
                variable < ids.len(),
                "a restriction names a variable that the model lacks"
            );
        }
        let mut is_grouped = vec![false; ids.len()];
        for variable in self.grouped_variables() {
            require!(
                !is_grouped[variable],
                "variable {} is in two groups; if they are the rows and columns of a square, declare a permutation",
                ids[variable]
            );
            is_grouped[variable] = true;
        }
        Ok(())
    }

    /// For each variable that is clamped, whether it is on.
    fn clamped_values(&self, ids: &[i64]) -> Result<Vec<Option<bool>>> {
        let mut held = vec![None; ids.len()];
        for &Clamp { variable, is_on } in &self.clamps {
            require!(
                held[variable] != Some(!is_on),
                "variable {} is clamped to both values",
                ids[variable]
            );
            held[variable] = Some(is_on);
        }
        Ok(held)
    }
}

impl Resolved {
    /// Adds a group of the members that are not clamped, or holds them if the clamps leave no choice.
    fn add_one_hot(&mut self, group: &[usize]) -> Result<()> {
        let mut clamped_on = 0;
        let mut free = Vec::new();
        for &variable in group {
            match self.held[variable] {
                Some(true) => clamped_on += 1,
                Some(false) => {}
                None => free.push(variable as u32),
            }
        }
        require!(
            clamped_on == 1 || (clamped_on == 0 && !free.is_empty()),
            "the clamps leave a one-hot group no way to have exactly one variable on"
        );

        if clamped_on == 1 {
            for variable in free {
                self.held[variable as usize] = Some(false);
            }
        } else if let [only] = free[..] {
            self.held[only as usize] = Some(true);
        } else {
            for &variable in &free {
                self.memberships[variable as usize] = Some(Membership {
                    row: free[0],
                    column: variable,
                });
            }
            self.one_hot.push(free);
        }
        Ok(())
    }

    /// Adds the smaller square that is left without the rows and columns of the variables clamped on.
    fn add_permutation(&mut self, square: &[usize]) -> Result<()> {
        let side = square.len().isqrt();
        require!(
            side > 0 && side * side == square.len(),
            "a permutation needs a square number of variables, not {}",
            square.len()
        );
        let clamped_on: Vec<Cell> = (0..square.len())
            .filter(|&index| self.held[square[index]] == Some(true))
            .map(|index| Cell::at(index, side))
            .collect();

        let mut open = Vec::new();
        for (index, &variable) in square.iter().enumerate() {
            let cell = Cell::at(index, side);
            if !clamped_on.iter().any(|&on| on.shares_line_with(cell)) {
                open.push(variable as u32);
            } else if self.held[variable].is_none() {
                self.held[variable] = Some(false);
            }
        }
        require!(
            clamped_on.len() <= side && open.len() == (side - clamped_on.len()).pow(2),
            "two clamps share a row or column of a permutation"
        );
        for &variable in &open {
            require!(
                self.held[variable as usize].is_none(),
                "a permutation's variable can be clamped on, but not off"
            );
        }

        let open_side = side - clamped_on.len();
        if open_side == 1 {
            self.held[open[0] as usize] = Some(true);
        } else if open_side > 1 {
            for (index, &variable) in open.iter().enumerate() {
                let cell = Cell::at(index, open_side);
                self.memberships[variable as usize] = Some(Membership {
                    row: open[cell.row * open_side],
                    column: open[cell.column],
                });
            }
            self.permutations.push(open);
        }
        Ok(())
    }

    /// Whether each variable is held on. The free ones count as off.
    pub fn held_on(&self) -> impl Iterator<Item = bool> {
        self.held.iter().map(|&held| held == Some(true))
    }

    /// Whether a one-hot group or a permutation is left.
    pub fn has_groups(&self) -> bool {
        !self.one_hot.is_empty() || !self.permutations.is_empty()
    }

    pub fn is_grouped(&self, variable: usize) -> bool {
        self.memberships[variable].is_some()
    }

    /// Whether the two are never on together, so that their coupling, often a penalty, has no effect.
    pub fn exclude_each_other(&self, a: u32, b: u32) -> bool {
        // This spares most models two scattered reads for each coupling.
        if !self.has_groups() {
            return false;
        }
        match (self.memberships[a as usize], self.memberships[b as usize]) {
            (Some(a), Some(b)) => a.row == b.row || a.column == b.column,
            _ => false,
        }
    }

    /// The one-hot groups and the permutations' rows, in each of which exactly one variable is on.
    pub fn rows(&self) -> impl Iterator<Item = &[u32]> {
        let one_hot = self.one_hot.iter().map(Vec::as_slice);
        let of_permutations = self
            .permutations
            .iter()
            .flat_map(|square| square.chunks(square.len().isqrt()));
        one_hot.chain(of_permutations)
    }
}
