//! The energy as a function of bits, by rows: the form that every model is searched and sampled in.

use super::restrictions::Resolved;
use super::{Domain, Model};

pub(super) type Coupling = (u32, u32, f64);

/// offset + sum linear x + sum weight x x, over the variables that are `free`.
pub(super) struct Qubo {
    pub offset: f64,
    pub linear: Vec<f64>,
    pub free: Vec<bool>,
    starts: Vec<usize>,
    /// Each coupling stands in both its rows, once in each, and none is zero.
    entries: Vec<(u32, f64)>,
}

impl Qubo {
    pub fn of(model: &Model, restrictions: &Resolved) -> Self {
        // A variable's value is `base + slope * x`; one that is held has no slope.
        let (low, step) = if model.domain == Domain::Spin {
            (-1.0, 2.0)
        } else {
            (0.0, 1.0)
        };
        let line = |variable: u32| {
            restrictions.held[variable as usize]
                .map_or((low, step), |is_on| (low + step * f64::from(is_on), 0.0))
        };
        let (mut offset, mut linear) = (model.signed(model.offset), vec![0.0; model.linear.len()]);
        for (variable, &weight) in (0..).zip(&model.linear) {
            offset += model.signed(weight) * line(variable).0;
            linear[variable as usize] = model.signed(weight) * line(variable).1;
        }
        let mut couplings = Vec::with_capacity(model.couplings.len());
        for &(i, j, weight) in &model.couplings {
            let (weight, (base_i, slope_i), (base_j, slope_j)) =
                (model.signed(weight), line(i), line(j));
            offset += weight * base_i * base_j;
            linear[i as usize] += weight * slope_i * base_j;
            linear[j as usize] += weight * slope_j * base_i;
            if slope_i * slope_j != 0.0 && !restrictions.exclude_each_other(i, j) {
                couplings.push((i, j, weight * slope_i * slope_j));
            }
        }
        // What all of a group's row have in common is paid whichever is on. It is often a penalty.
        for row in restrictions.rows() {
            let least = row
                .iter()
                .map(|&variable| linear[variable as usize])
                .fold(f64::INFINITY, f64::min);
            row.iter()
                .for_each(|&variable| linear[variable as usize] -= least);
            offset += least;
        }
        Self::new(
            offset,
            linear,
            restrictions.held.iter().map(Option::is_none).collect(),
            &couplings,
        )
    }

    pub fn new(offset: f64, linear: Vec<f64>, free: Vec<bool>, couplings: &[Coupling]) -> Self {
        let mut ends = vec![0; linear.len()];
        couplings
            .iter()
            .flat_map(|&(i, j, _)| [i, j])
            .for_each(|variable| ends[variable as usize] += 1);
        ends.iter_mut()
            .fold(0, |start, count| start + std::mem::replace(count, start));
        let mut entries = vec![(0, 0.0); 2 * couplings.len()];
        for (row, entry) in couplings
            .iter()
            .flat_map(|&(i, j, weight)| [(i, (j, weight)), (j, (i, weight))])
        {
            entries[ends[row as usize]] = entry;
            ends[row as usize] += 1;
        }

        // Adds up repeats, in place. `place` is where a neighbour last stood, which counts only within this row.
        let (mut starts, mut place, mut read, mut kept) =
            (vec![0], vec![usize::MAX; linear.len()], 0, 0);
        for end in ends {
            let start = kept;
            for at in std::mem::replace(&mut read, end)..end {
                let (neighbour, weight) = entries[at];
                match place[neighbour as usize] {
                    earlier
                        if (start..kept).contains(&earlier) && entries[earlier].0 == neighbour =>
                    {
                        entries[earlier].1 += weight
                    }
                    _ => {
                        (entries[kept], place[neighbour as usize], kept) =
                            ((neighbour, weight), kept, kept + 1)
                    }
                }
            }
            for at in start..std::mem::replace(&mut kept, start) {
                entries[kept] = entries[at];
                kept += usize::from(entries[at].1 != 0.0);
            }
            starts.push(kept);
        }
        entries.truncate(kept);
        Self {
            offset,
            linear,
            free,
            starts,
            entries,
        }
    }

    pub fn row(&self, variable: usize) -> &[(u32, f64)] {
        &self.entries[self.starts[variable]..self.starts[variable + 1]]
    }

    /// In all rows together.
    pub fn entries(&self) -> usize {
        self.entries.len()
    }

    pub fn free_variables(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.free.len()).filter(|&variable| self.free[variable])
    }

    pub fn linear_terms(&self) -> impl Iterator<Item = f64> {
        self.free_variables().map(|variable| self.linear[variable])
    }

    /// The weights, each twice.
    pub fn couplings(&self) -> impl Iterator<Item = f64> {
        self.entries.iter().map(|entry| entry.1)
    }

    /// The root of the sum of a variable's squared couplings, as a spin: about the temperature at
    /// which it freezes in a spin glass.
    pub fn strength(&self, variable: usize) -> f64 {
        self.row(variable)
            .iter()
            .map(|entry| entry.1 * entry.1)
            .sum::<f64>()
            .sqrt()
            / 4.0
    }
}
