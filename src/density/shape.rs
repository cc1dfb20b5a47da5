//! The mean and covariance that a block's proposals follow, fitted to the chains.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

/// This ridge is added to the diagonal of the correlations, so that they have a Cholesky factor even
/// if two coordinates are all but equal.
const LEAST_RIDGE: f64 = 1e-13;
/// Each time that rounding makes the factorisation fail, the ridge grows by this factor.
const RIDGE_GROWTH: f64 = 100.0;
/// The last try has a ridge of 10, which outweighs any rounding.
const RIDGE_TRIES: i32 = 8;

/// A mean and a covariance. Its two matrices are packed: only the lower triangle is kept, by rows.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Shape {
    pub mean: Vec<f64>,
    /// The Cholesky factor of the covariance.
    pub factor: Vec<f64>,
    /// The inverse of that factor.
    pub inverse: Vec<f64>,
}

/// The number of entries in the first `rows` rows of a packed lower triangle.
pub(super) fn triangle_len(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

impl Shape {
    /// The shape of the standard normal distribution in `size` dimensions.
    pub fn standard(size: usize) -> Self {
        let identity = pack_triangle(size, |row, column| if row == column { 1.0 } else { 0.0 });
        Self {
            mean: vec![0.0; size],
            factor: identity.clone(),
            inverse: identity,
        }
    }

    /// Fits points that are given as columns. Fails if some coordinate's spread is zero or not finite.
    pub fn fit(mut points: DMatrix<f64>) -> Option<Self> {
        let (size, count) = points.shape();
        let mean = points.column_mean();
        for mut point in points.column_iter_mut() {
            point -= &mean;
        }

        // A matrix product would use kernels that round differently on each processor.
        let offsets = points.transpose();
        let covariance =
            |i: usize, j: usize| offsets.column(i).dot(&offsets.column(j)) / count as f64;
        let deviations: Vec<f64> = (0..size).map(|i| covariance(i, i).sqrt()).collect();
        if !deviations.iter().all(|deviation| deviation.is_normal()) {
            return None;
        }

        // Factoring the correlations lets one ridge serve coordinates of any scale.
        let correlations = DMatrix::from_fn(size, size, |i, j| {
            if j <= i {
                covariance(i, j) / deviations[i] / deviations[j]
            } else {
                0.0
            }
        });
        let factor = cholesky_with_ridge(&correlations)?;
        let inverse = factor.solve_lower_triangular(&DMatrix::identity(size, size))?;
        Some(Self {
            mean: mean.as_slice().into(),
            factor: pack_triangle(size, |i, j| deviations[i] * factor[(i, j)]),
            inverse: pack_triangle(size, |i, j| inverse[(i, j)] / deviations[j]),
        })
    }

    pub fn has_size(&self, size: usize) -> bool {
        self.mean.len() == size
            && self.factor.len() == triangle_len(size)
            && self.inverse.len() == triangle_len(size)
    }
}

/// The Cholesky factor of a matrix with the least ridge that gives it one. Reads only the lower triangle.
fn cholesky_with_ridge(correlations: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let size = correlations.nrows();
    for attempt in 0..RIDGE_TRIES {
        let ridge = LEAST_RIDGE * RIDGE_GROWTH.powi(attempt);
        let with_ridge = correlations + DMatrix::identity(size, size) * ridge;
        if let Some(cholesky) = with_ridge.cholesky() {
            return Some(cholesky.unpack());
        }
    }
    None
}

fn pack_triangle(size: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let mut packed = Vec::with_capacity(triangle_len(size));
    for row in 0..size {
        for column in 0..=row {
            packed.push(entry(row, column));
        }
    }
    packed
}
