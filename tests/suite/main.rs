//! All integration tests, in one binary so that they link once.

#[cfg(feature = "wip-all")]
mod checkpoints;
#[cfg(feature = "wip-all")]
mod command;
#[cfg(feature = "wip-density")]
mod density;
#[cfg(feature = "wip-exact")]
mod exact;
#[cfg(feature = "wip-all")]
mod faults;
#[cfg(feature = "wip-game")]
mod games;
#[cfg(feature = "wip-ground")]
mod ground;
#[cfg(feature = "wip-lattice")]
mod lattice;
#[cfg(feature = "wip-quadratic")]
mod quadratic;
#[cfg(feature = "wip-sample")]
mod sample;
#[cfg(feature = "wip-scan")]
mod scan;
#[cfg(feature = "wip-all")]
mod schedules;
#[cfg(feature = "wip-all")]
mod settings;
#[cfg(feature = "wip-all")]
mod shaders;
mod support;
#[cfg(feature = "wip-tsp")]
mod tsp;
