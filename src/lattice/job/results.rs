//! What a lattice job finds, and what it shows its observer on the way.

use crate::lattice::averages::correlation::{Correlations, DomainSize};
use crate::lattice::averages::observables::Observables;
use crate::lattice::state::Lattice;
use crate::lattice::state::measurement::Measurement;
use crate::{Array, TemperingRates};
use serde::{Deserialize, Serialize};

/// What a lattice job found. The optional results are those that [`Wants`](crate::Wants) names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The sweeps that were run.
    pub sweeps_done: u64,
    /// The averages.
    #[serde(flatten)]
    pub observables: Observables,
    /// The correlation function and its length, if they were wanted.
    #[serde(flatten)]
    pub correlations: Option<Correlations>,
    /// The size of domains after 1, 2, 3, 4, 5, 6, 8, 10, 13, ... sweeps, if that was wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain_sizes: Option<Vec<DomainSize>>,
    /// How the ladder worked, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tempering: Option<TemperingRates>,
    /// The last state of the chain with the lowest energy.
    pub lowest: Measurement,
    /// The speed of the sweeps and their measurements, without set-up and the final files.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub updates_per_ns: f64,
    /// The [`Lattice::state_hash`] of the last spins, if it was wanted.
    pub state_hash: Option<String>,
    /// The sums behind the averages, by which parts are merged, if they were wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The last spins, chains x (depth x) height x width, if they were wanted and are at most 2^30.
    #[serde(skip)]
    pub states: Option<Array<i8>>,
}

/// What a lattice job shows its observer. A lattice is that of the wanted temperature, and can be
/// read a row at a time however large it is.
#[non_exhaustive]
pub enum Event<'a> {
    /// The run's length has been settled. This comes first, also when a run is resumed. The
    /// observer is asked for its [`closing_seconds`](crate::Observer::closing_seconds) after it.
    #[non_exhaustive]
    Planned {
        /// The most sweeps that it makes, unless only time limits it.
        sweeps: Option<u64>,
        /// A guess of the sweeps that it makes, which takes any time limit into account.
        expected_sweeps: u64,
        /// A guess of the wall time of a sweep, which errs on the short side.
        sweep_seconds: f64,
    },
    /// The chains have their first state. A resumed run does not show it again.
    Started(&'a Lattice),
    /// The chains have made the sweeps that [`next_look`](crate::Observer::next_look) asked for.
    Swept(&'a Lattice),
    /// The chains have their last state, also if the run was interrupted.
    Finished(&'a Lattice),
}
