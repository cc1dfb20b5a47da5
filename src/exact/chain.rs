//! A Markov chain as its transition matrix: from a file, or a small model's own.

use super::enumeration::{Space, probabilities};
use crate::error::require;
use crate::files::input::{Array, Table, read_text};
use crate::quadratic::Model;
use crate::{Error, Result, Rule, Scan};
use nalgebra::DMatrix;
use std::path::Path;

const MAX_STATES: usize = 1024;
/// Rows may miss 1 by this much, as rounded numbers do, and are scaled.
const SLACK: f64 = 0.005;

pub(super) const TOO_RARE: &str = "some states are too rare for 64-bit numbers";

/// Row i holds the chances of going from state i.
#[derive(Clone, Debug)]
pub struct Chain(pub(super) DMatrix<f64>);

impl Chain {
    /// From a square matrix, row by row.
    pub fn new(chances: &[f64]) -> Result<Self> {
        let size = chances.len().isqrt();
        require!(
            size * size == chances.len() && (1..=MAX_STATES).contains(&size),
            "a transition matrix is square, with at most {MAX_STATES} states"
        );
        require!(
            chances.iter().all(|&chance| chance >= 0.0),
            "a transition matrix has no number below 0"
        );
        let matrix = DMatrix::from_row_slice(size, size, chances);
        let is_off = |sum: &f64| (sum - 1.0).abs() > SLACK;
        if let Some((row, sum)) = matrix
            .column_sum()
            .iter()
            .enumerate()
            .find(|row| is_off(row.1))
        {
            let hint = if matrix.row_sum().iter().any(is_off) {
                ""
            } else {
                "; its columns do, so transpose it"
            };
            return Err(Error::Invalid(format!(
                "each row of a transition matrix sums to 1, and row {} sums to {sum}{hint}",
                row + 1
            )));
        }
        Ok(Self(rescaled(matrix)))
    }

    /// Reads a .npy file, or a table that may have a header and a first column of labels.
    pub fn read(path: &Path) -> Result<Self> {
        let chances = if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
        {
            let array = Array::open(path)?;
            let (&[rows @ ..=MAX_STATES, columns], true) = (
                &array.shape()[..],
                array.shape().first() == array.shape().last(),
            ) else {
                return Err(Error::in_file(
                    path,
                    format!("a transition matrix is square, with at most {MAX_STATES} states"),
                ));
            };
            let mut chances = vec![0.0; rows * columns];
            array.for_each(|at, chance| {
                chances[at[0] * columns + at[1]] = chance;
                Ok(())
            })?;
            chances
        } else {
            from_table(&Table::parse(path, &read_text(path)?, 2)?)?
        };
        Self::new(&chances).map_err(|cause| Error::in_file(path, cause))
    }

    /// The textbook chain, whose step is one variable at random, or a sweep in order. Bit k of a state is the k-th
    /// variable that is not clamped.
    pub fn of(model: &Model, temperature: f64, rule: Rule, scan: Scan) -> Result<Self> {
        require!(
            temperature > 0.0 && temperature.is_finite(),
            "--temperature must be above 0"
        );
        require!(
            model.restrictions.groups().is_empty(),
            "--mixing takes no groups"
        );
        let space = Space::new(model, MAX_STATES.ilog2() as usize, "--mixing")?;
        let (bits, size) = (space.free.len(), 1 << space.free.len());
        let energies = Vec::from_iter((0..size).map(|state| space.feasible_energy(state)));
        require!(
            probabilities(&energies, temperature)
                .iter()
                .all(|&chance| chance > 1e-280),
            "{TOO_RARE}; raise --temperature"
        );
        let update = |before: &DMatrix<f64>, bit: usize| {
            let mut after = DMatrix::zeros(size, size);
            for state in 0..size {
                let cost = (energies[state ^ 1 << bit] - energies[state]) / temperature;
                let (flips, stays) = match rule {
                    Rule::Gibbs => (
                        1.0 / (1.0 + libm::exp(cost)),
                        1.0 / (1.0 + libm::exp(-cost)),
                    ),
                    Rule::Metropolis => (libm::exp(-cost.max(0.0)), -libm::expm1(-cost.max(0.0))),
                };
                after
                    .column_mut(state ^ 1 << bit)
                    .axpy(flips, &before.column(state), 1.0);
                after
                    .column_mut(state)
                    .axpy(stays, &before.column(state), 1.0);
            }
            after
        };
        let identity = DMatrix::identity(size, size);
        Ok(Self(rescaled(match scan {
            Scan::Random if bits > 0 => (0..bits).map(|bit| update(&identity, bit)).sum(),
            _ => (0..bits).fold(identity, |before, bit| update(&before, bit)),
        })))
    }

    /// The chain that stays where it is half the time.
    pub fn lazy(&self) -> Self {
        Self((&self.0 + DMatrix::identity(self.0.nrows(), self.0.nrows())) / 2.0)
    }
}

fn from_table(table: &Table) -> Result<Vec<f64>> {
    // States that go by numbers make a header look like a row.
    let headings = usize::from(table.width() == table.height() && !table.row(0).is_number(0));
    let Some(labels @ ..=1) = (table.width() + headings).checked_sub(table.height()) else {
        return Err(Error::in_file(
            table.path(),
            format!(
                "a transition matrix is square, and this is {} by {}",
                table.height(),
                table.width()
            ),
        ));
    };
    let heading = |column: usize| {
        table
            .header()
            .map_or(table.row(0).text(column), |header| &header[column])
    };
    let [mut across, mut down] = [
        Vec::from_iter((labels..table.width()).map(heading)),
        table.rows().skip(headings).map(|row| row.text(0)).collect(),
    ];
    if labels == 1 && across != down {
        across.sort_unstable();
        down.sort_unstable();
        if across == down {
            return Err(Error::in_file(
                table.path(),
                "has its rows and its columns in different orders",
            ));
        }
    }
    table
        .rows()
        .skip(headings)
        .flat_map(|row| (labels..table.width()).map(move |column| row.number(column)))
        .collect()
}

/// With each row's sum made 1.
pub(super) fn rescaled(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    let sums = matrix.column_sum();
    matrix
        .column_iter_mut()
        .for_each(|mut column| column.component_div_assign(&sums));
    matrix
}
