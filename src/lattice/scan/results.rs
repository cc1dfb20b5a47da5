//! What a scan finds.

use crate::lattice::averages::observables::Observables;
use crate::lattice::model::size::Size;
use crate::{Array, Estimate, Rule};
use serde::{Deserialize, Serialize};

/// The averages of every point, the critical temperature, and any data set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The crossings extrapolated to infinite size. The error includes the drift with size. There is
    /// none, and a warning says why, if theory rules out a transition or the crossings do not converge.
    pub critical_temperature: Option<Estimate>,
    /// The crossings of the largest sizes.
    pub crossings: Vec<Crossing>,
    /// The points, by size and then by temperature.
    pub points: Vec<Point>,
    /// The data set: +1 and -1, of shape configurations x (depth x) height x width. It is there if
    /// the job has `samples`, the observer wants states, and the scan was not interrupted.
    #[serde(skip)]
    pub states: Option<Array<i8>>,
    /// The temperature of each configuration in `states`.
    #[serde(skip)]
    pub state_temperatures: Option<Vec<f64>>,
}

/// One size at one temperature.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Point {
    /// The side along x.
    pub size: usize,
    /// All sides.
    pub shape: Size,
    /// The temperature.
    pub temperature: f64,
    /// Whether the scan added this temperature, to find the critical one.
    pub refined: bool,
    /// The rule that was used.
    pub rule: Rule,
    /// The chains in all samples of any disorder.
    pub chains: u32,
    /// Each chain's length, burn-in included.
    pub sweeps: u64,
    /// The sweeps that were left out.
    pub burn_in: u64,
    /// With tempering, the chance of a swap with the next hotter point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swap_rate: Option<f64>,
    /// The averages.
    #[serde(flatten)]
    pub observables: Observables,
}

impl Point {
    /// Whether it was seen to reach equilibrium, and so has errors.
    pub(super) fn has_errors(&self) -> bool {
        self.observables.energy.error.is_some()
    }
}

/// Puts points in the order of these sizes, and then of rising temperature. The sort is stable.
pub(super) fn sort_points(points: &mut [Point], sizes: &[Size]) {
    let size_index = |point: &Point| sizes.iter().position(|&size| size == point.shape);
    points.sort_by(|a, b| {
        let by_size = size_index(a).cmp(&size_index(b));
        by_size.then(a.temperature.total_cmp(&b.temperature))
    });
}

/// Where the Binder cumulants of two sizes meet.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crossing {
    /// The sides along x.
    pub sizes: [usize; 2],
    /// The temperature, whose error leaves out the drift with size.
    pub temperature: Estimate,
}
