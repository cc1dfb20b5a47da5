//! A density or a cost that the user writes: [`mcmc`] draws from one, and [`minimize`] anneals the other.
//!
//! A [`Model`] is built from a [`Description`], which has the keys of a model's TOML file, and from
//! columns of [`Data`]. With the feature `files`, it also parses from the text of such a file.
//!
//! ```
//! use heatbath::density::{Data, Description, Model, mcmc};
//! use heatbath::{Context, Job};
//!
//! let description: Description = serde_json::from_value(serde_json::json!({
//!     "log_density": "-x*y",
//!     "variables": { "x": { "min": 0, "max": 5 }, "y": { "min": 0, "max": 5 } },
//! }))?;
//! let model = Model::new(&description, &Data::default())?;
//! let mut job = mcmc::Job::default();
//! job.run.seed = Some(1);
//! let report = job.run(&model, &Context::auto()?)?;
//!
//! let x = &report.variables["x"];
//! assert!((x.mean - 1.26446).abs() < 4.0 * x.error.unwrap());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod mcmc;
pub mod minimize;

mod build;
mod coordinate;
mod data;
mod description;
mod model;
mod moves;
mod options;
pub(crate) mod order;
mod population;
mod runner;
mod shape;
mod start;

pub use crate::formula::Definition;
pub use data::{Column, Data};
pub use description::{Declaration, Description, PerElement};
pub use model::Model;
#[cfg(feature = "files")]
pub(crate) use {
    build::build_model,
    data::Columns,
    description::{DescriptionError, Entry},
};

/// The shader of a model that uses every kind of move.
pub(crate) fn kernel(model: &Model) -> crate::Result<crate::gpu::Kernel> {
    let recipe = moves::Recipe {
        rule: crate::Rule::Gibbs,
        scan: Default::default(),
        goal: moves::Goal::Sample,
    };
    let moves = moves::Moves::new(model, recipe)?;
    Ok(crate::formula::Shader::kernel(&moves.program))
}
