//! What `mcmc` answers.

use super::part::Part;
use super::statistics::Summary;
use crate::{Array, TemperingRates};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What was drawn. The proposals adapt on the CPU, whatever device the report names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// Each variable by its name, in the model's order.
    pub variables: IndexMap<String, Summary>,
    /// How the ladder worked, if there was one. Of merged parts, it is the first that had one.
    pub tempering: Option<TemperingRates>,
    /// What merging needs besides, if the observer wants that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The kept draws, as chains x draws x variables, if the observer wants them.
    #[serde(skip)]
    pub states: Option<Array<f64>>,
    /// The sweep count at each kept draw. Merged parts have none, since each has its own.
    #[serde(skip)]
    pub draw_sweeps: Vec<u64>,
}
