//! The mean and covariance that a block's proposals follow.

use nalgebra::DMatrix;

/// Correlations are kept this far from 1 at first, and further if rounding demands it.
const LEAST_RIDGE: f64 = 1e-13;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Shape {
    pub mean: Vec<f64>,
    /// A Cholesky factor of the covariance and its inverse: their lower triangles, by rows.
    pub factor: Vec<f64>,
    pub inverse: Vec<f64>,
}

pub(super) fn triangle(size: usize) -> usize {
    size * (size + 1) / 2
}

impl Shape {
    /// Each point is a column. None if some coordinate has no spread, or none that is finite.
    pub fn fit(mut points: DMatrix<f64>) -> Option<Self> {
        let (size, count) = points.shape();
        let mean = points.column_mean();
        points
            .column_iter_mut()
            .for_each(|mut point| point -= &mean);
        // Plain loops, where a library's kernels would round differently on each processor.
        let points = points.transpose();
        let product = |i: usize, j: usize| points.column(i).dot(&points.column(j)) / count as f64;
        let widths: Vec<f64> = (0..size).map(|i| product(i, i).sqrt()).collect();
        if !widths.iter().all(|width| width.is_normal()) {
            return None;
        }
        let correlations = DMatrix::from_fn(size, size, |i, j| {
            if j <= i {
                product(i, j) / widths[i] / widths[j]
            } else {
                0.0
            }
        });
        let ridged = |tries: i32| {
            (&correlations + DMatrix::identity(size, size) * (LEAST_RIDGE * 100f64.powi(tries)))
                .cholesky()
        };
        let factor = (0..8).find_map(ridged)?.unpack();
        let inverse = factor.solve_lower_triangular(&DMatrix::identity(size, size))?;
        let lower = || (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)));
        Some(Self {
            mean: mean.as_slice().into(),
            factor: lower().map(|(i, j)| widths[i] * factor[(i, j)]).collect(),
            inverse: lower().map(|(i, j)| inverse[(i, j)] / widths[j]).collect(),
        })
    }

    pub fn round(size: usize) -> Self {
        let factor: Vec<f64> = (0..size)
            .flat_map(|i| (0..=i).map(move |j| f64::from(i == j)))
            .collect();
        Self {
            mean: vec![0.0; size],
            inverse: factor.clone(),
            factor,
        }
    }

    pub fn has_size(&self, size: usize) -> bool {
        self.mean.len() == size
            && [&self.factor, &self.inverse]
                .iter()
                .all(|matrix| matrix.len() == triangle(size))
    }
}
