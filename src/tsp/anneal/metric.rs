//! Whole-number distances, as the annealing kernels compute them. Twin of metric.wgsl.

use crate::tsp::problem::directed_cost;

/// Under [`Metric::Points`] a city has this many cells: x, y, z and a mask.
pub(super) const POINT_CELLS: usize = 4;

/// What a space's `cells` hold. Mirrored by `METRIC` in metric.wgsl.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Metric {
    /// Fixed-point coordinates and a mask for each city. The mask is all ones, except that a free
    /// node's is 0, which makes its distances 0.
    Points,
    /// A row-major table.
    Table,
    /// A table as in [`Costs::Directed`](crate::tsp::problem::Costs::Directed).
    Directed,
}

/// The distance between two of `cities` cities. Between points it is the floor of the exact root.
#[inline(always)]
pub(super) fn distance_between(
    metric: Metric,
    cells: &[i32],
    cities: usize,
    a: u32,
    b: u32,
) -> i32 {
    let a = a as usize;
    let b = b as usize;
    match metric {
        Metric::Table => cells[a * cities + b],
        Metric::Directed => directed_cost(cells, cities / 2, a, b),
        Metric::Points => {
            let (points, _) = cells.as_chunks::<POINT_CELLS>();
            let [a_x, a_y, a_z, a_mask] = points[a];
            let [b_x, b_y, b_z, b_mask] = points[b];
            let x = i64::from(a_x - b_x);
            let y = i64::from(a_y - b_y);
            let z = i64::from(a_z - b_z);
            // The square is below 2^49, so its f64 root never rounds up to a whole number.
            let length = ((x * x + y * y + z * z) as f64).sqrt() as i32;
            length & a_mask & b_mask
        }
    }
}
