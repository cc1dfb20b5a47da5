//! Short tours and paths, by annealing many chains and merging their edges.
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
mod assignment;
mod exhaustive;
mod greedy;
mod instance;
mod job;
mod kdtree;
mod merge;
mod planner;
mod problem;
mod progress;
mod read;
mod record;
mod reduction;
mod rule;
mod search;
mod step;
mod table;
mod windows;
mod write;

pub(crate) use anneal::kernels;
pub use instance::{Id, Instance};
pub use job::{Job, Report, Settings, run};
pub use read::{Format, ReadOptions};
pub use step::Step;
