//! A Markov chain as its transition matrix: one that is given, or a small model's own.

use super::space::{Space, check_no_groups, check_temperature, probabilities};
use super::stage::unwatched;
use crate::error::{require, require_option};
use crate::quadratic::Model;
use crate::run::Session;
use crate::{Array, Engine, Error, Result, Rule, Scan};
use nalgebra::DMatrix;
use serde::{Serialize, Serializer};

pub(crate) const MAX_STATES: usize = 1024;
/// A row's sum may miss 1 by this much, as rounded numbers do. The row is then scaled.
const SUM_TOLERANCE: f64 = 0.005;
/// A smaller Boltzmann probability is too close to underflow.
const MIN_PROBABILITY: f64 = 1e-280;

pub(super) const TOO_RARE: &str = "some states are too rare for 64-bit numbers";

/// A Markov chain of up to 1,024 states.
#[derive(Clone, Debug)]
pub struct Chain {
    /// Row i holds the chances of going from state i to each state.
    pub(super) matrix: DMatrix<f64>,
}

/// This makes the chain's digest.
impl Serialize for Chain {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        crate::bytes::serialize(self.matrix.as_slice(), serializer)
    }
}

impl Chain {
    /// Makes a chain from a square matrix, given row by row. Row i holds the chances of going from
    /// state i to each state.
    pub fn new(chances: &[f64]) -> Result<Self> {
        let size = chances.len().isqrt();
        if size * size != chances.len() || !(1..=MAX_STATES).contains(&size) {
            return Err(wrong_shape());
        }
        require!(
            chances.iter().all(|&chance| chance >= 0.0),
            "a transition matrix has no number below 0"
        );
        let matrix = DMatrix::from_row_slice(size, size, chances);
        check_row_sums(&matrix)?;
        Ok(Self {
            matrix: normalise_rows(matrix),
        })
    }

    /// The same from an array, which must be square.
    pub fn from_array(chances: &Array<f64>) -> Result<Self> {
        match chances.shape() {
            [rows, columns] if rows == columns => Self::new(chances.values()),
            _ => Err(wrong_shape()),
        }
    }

    /// Makes a model's textbook chain, whose step updates one variable at random, or each in turn.
    /// Bit k of a state is the k-th variable that is not clamped.
    pub fn of(
        model: &Model,
        temperature: f64,
        rule: Rule,
        scan: Scan,
        engine: &Engine,
    ) -> Result<Self> {
        unwatched(engine, |session| {
            Self::of_model(model, temperature, rule, scan, session)
        })
    }

    pub(super) fn of_model(
        model: &Model,
        temperature: f64,
        rule: Rule,
        scan: Scan,
        session: &Session,
    ) -> Result<Self> {
        rule.require_local()?;
        check_temperature(temperature)?;
        check_no_groups(model)?;
        let limit = MAX_STATES.ilog2() as usize;
        let space = Space::new(model, limit, "an analysis of mixing", session)?;
        let bits = space.free.len();
        let size = space.state_count();
        let energies = space.first_energies(size, session)?;
        require_option!(
            probabilities(&energies, temperature)
                .iter()
                .all(|&chance| chance > MIN_PROBABILITY),
            "temperature",
            "higher: {TOO_RARE}"
        );

        let update = SiteUpdate {
            energies,
            temperature,
            rule,
        };
        let identity = DMatrix::identity(size, size);
        let matrix = if scan == Scan::Random && bits > 0 {
            // Normalising the rows turns this sum into a mean.
            (0..bits).map(|bit| update.after(&identity, bit)).sum()
        } else {
            (0..bits).fold(identity, |before, bit| update.after(&before, bit))
        };
        Ok(Self {
            matrix: normalise_rows(matrix),
        })
    }

    /// The chain that stays where it is half the time.
    pub fn lazy(&self) -> Self {
        let size = self.matrix.nrows();
        Self {
            matrix: (&self.matrix + DMatrix::identity(size, size)) / 2.0,
        }
    }
}

/// The update of one variable of a model.
struct SiteUpdate {
    energies: Vec<f64>,
    temperature: f64,
    /// It is Gibbs or Metropolis.
    rule: Rule,
}

/// The chances of an update's two results. Each is computed directly, since 1 less the other would
/// lose the digits of a small one.
struct FlipChances {
    flips: f64,
    stays: f64,
}

impl SiteUpdate {
    /// The transition matrix of the steps in `before`, followed by an update of this bit.
    fn after(&self, before: &DMatrix<f64>, bit: usize) -> DMatrix<f64> {
        let size = self.energies.len();
        let mut after = DMatrix::zeros(size, size);
        for state in 0..size {
            let flipped = state ^ (1 << bit);
            let chances = self.chances(state, flipped);
            let arrivals = before.column(state);
            after
                .column_mut(flipped)
                .axpy(chances.flips, &arrivals, 1.0);
            after.column_mut(state).axpy(chances.stays, &arrivals, 1.0);
        }
        after
    }

    fn chances(&self, state: usize, flipped: usize) -> FlipChances {
        let cost = (self.energies[flipped] - self.energies[state]) / self.temperature;
        if self.rule == Rule::Gibbs {
            FlipChances {
                flips: 1.0 / (1.0 + libm::exp(cost)),
                stays: 1.0 / (1.0 + libm::exp(-cost)),
            }
        } else {
            FlipChances {
                flips: libm::exp(-cost.max(0.0)),
                stays: -libm::expm1(-cost.max(0.0)),
            }
        }
    }
}

pub(crate) fn wrong_shape() -> Error {
    Error::Invalid(format!(
        "a transition matrix is square, with at most {MAX_STATES} states"
    ))
}

fn check_row_sums(matrix: &DMatrix<f64>) -> Result<()> {
    let misses_one = |sum: &f64| (sum - 1.0).abs() > SUM_TOLERANCE;
    // nalgebra's `column_sum` adds the columns together, which gives the sum of each row.
    let row_sums = matrix.column_sum();
    let Some(row) = row_sums.iter().position(misses_one) else {
        return Ok(());
    };
    let column_sums = matrix.row_sum();
    let hint = if column_sums.iter().any(misses_one) {
        ""
    } else {
        "; its columns do, so transpose it"
    };
    Err(Error::Invalid(format!(
        "each row of a transition matrix sums to 1, and row {} sums to {}{hint}",
        row + 1,
        row_sums[row]
    )))
}

/// Scales each row so that it sums to 1.
pub(super) fn normalise_rows(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    let row_sums = matrix.column_sum();
    for mut column in matrix.column_iter_mut() {
        column.component_div_assign(&row_sums);
    }
    matrix
}
