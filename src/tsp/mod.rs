//! Short tours and paths, by annealing many chains and merging their edges.
//!
//! A job passes through these modules:
//!
//! 1. `read` makes an [`Instance`]: the cities and distances as the user gave them.
//! 2. `reduction` turns that into a `problem`: a closed, symmetric tour with whole-number costs.
//! 3. `construction` builds a first tour.
//! 4. `planner` chooses each [`Step`], and `search` takes it by means of `anneal` and `merge`.
//! 5. `write` puts the best tour in files.
//!
//! ```
//! use heatbath::tsp::{Instance, Job};
//! use heatbath::{Control, Engine, EngineOptions};
//!
//! let grid: Vec<[f64; 2]> = (0..100).map(|city| [city % 10, city / 10].map(f64::from)).collect();
//! let instance = Instance::from_points(&grid)?;
//! let report = heatbath::tsp::run(&instance, &Job::default(), &Engine::new(EngineOptions::default())?, &Control::new())?;
//! assert_eq!(report.length, 100.0);
//! # Ok::<(), heatbath::Error>(())
//! ```

mod anneal;
mod construction;
mod geometry;
mod instance;
mod job;
mod merge;
mod order;
mod planner;
mod problem;
mod progress;
mod read;
mod record;
mod reduction;
mod search;
mod step;
mod write;

pub(crate) use anneal::kernels;
pub use instance::{Id, Instance};
pub use job::{Job, Report, Settings, run};
pub use read::{Format, ReadOptions};
pub use step::Step;
