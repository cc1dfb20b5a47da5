//! Steps of the learning rule in integers, with the same bits on both backends.
//!
//! After any step, each agent's benchmark is the action just played with its payoff. So a run's
//! state is its last profile and its moods.
//!
//! A step that begins with all agents content is a *visit*. Nearly every such step would be quiet,
//! with nobody experimenting. So at a visit the kernel makes someone experiment, and the host
//! accounts for the quiet steps that would have come first.
//!
//! A *stretch* is a number of steps at one epsilon, from one seeding of the random streams.

mod cpu;
mod gpu;
mod layout;
mod runs;
mod tables;

pub(crate) use gpu::kernel;
pub(super) use layout::{BestKind, RunView, Sample};
pub(super) use runs::Runs;
pub(super) use tables::WORTH_OF_ONE;
