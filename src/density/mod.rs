//! A density or a cost that the user writes: [`mcmc`] draws from one, and [`minimize`] anneals the other.
//!
//! ```
//! use heatbath::density::{Model, mcmc};
//! use heatbath::{Control, Engine};
//!
//! let model: Model = r#"
//!     log_density = "-x*y"
//!     [variables]
//!     x = { min = 0, max = 5 }
//!     y = { min = 0, max = 5 }
//! "#.parse()?;
//! let mut job = mcmc::Job::default();
//! job.run.seed = Some(1);
//! let report = mcmc::run(&model, &job, &Engine::new(Default::default())?, &Control::new())?;
//!
//! let x = &report.variables["x"];
//! assert!((x.mean - 1.26446).abs() < 4.0 * x.error.unwrap());
//! # Ok::<(), heatbath::Error>(())
//! ```

pub mod mcmc;
pub mod minimize;

mod build;
mod coordinate;
mod description;
mod model;
mod moves;
mod order;
mod population;
mod read;
mod runner;
mod shape;
mod start;

pub use model::Model;

/// The shader of a model that uses every kind of move.
pub(crate) fn kernel(model: &Model) -> crate::Result<crate::gpu::Kernel> {
    let recipe = moves::Recipe {
        rule: crate::Rule::Gibbs,
        scan: Default::default(),
        goal: moves::Goal::Sample,
    };
    let moves = moves::Moves::new(model, recipe)?;
    let (kernel, _) = crate::formula::Shader::kernel(&moves.program);
    Ok(kernel)
}
