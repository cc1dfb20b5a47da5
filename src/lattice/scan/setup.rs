//! A scan with its defaults settled, as all of its parts see it.

use crate::Engine;
use crate::gpu::Gpu;
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::job::Job;
use crate::run::Origin;
use std::sync::Arc;

// The seconds of one core's work that each kind of device is taken to do in one second.
const CPU_SPEED: f64 = 1.0;
const GPU_SPEED: f64 = 50.0;
const SOFTWARE_ADAPTER_SPEED: f64 = 0.05;

pub(super) struct Setup<'a> {
    pub job: &'a Job,
    pub engine: &'a Engine,
    pub gpu: Option<Arc<Gpu>>,
    /// The seed and the kind of device with which the scan began. Its defaults follow these.
    pub origin: Origin,
    /// The job's model, with the seed and the replicas of its disorder settled.
    pub model: Model,
    /// The sizes, by rising number of spins.
    pub sizes: Vec<Size>,
    /// The temperatures that were asked for, in rising order.
    pub temperatures: Vec<f64>,
    pub precision: f64,
    /// Whether the temperatures of each size form a ladder for parallel tempering.
    pub uses_tempering: bool,
}

impl Setup<'_> {
    /// The factor by which budgets of work grow on this device, compared with the CPU.
    pub fn device_speed(&self) -> f64 {
        self.origin
            .pick(CPU_SPEED, GPU_SPEED, SOFTWARE_ADAPTER_SPEED)
    }

    /// Whether the job limits neither the time nor the slices of work.
    pub fn is_unbounded(&self) -> bool {
        self.job.run.time_limit.is_none() && self.job.turns.is_none()
    }

    /// Whether there are sizes of one shape, and a transition for their cumulants to cross at.
    pub fn can_cross(&self) -> bool {
        let model = &self.model;
        let has_transition = if model.ordering_coupling() == 0.0 {
            // Frustrated bonds can still freeze into a spin glass.
            model.disorder.bonds.is_some()
        } else {
            // A uniform field removes the transition of a ferromagnet, but not of an antiferromagnet.
            model.field == 0.0 || model.is_staggered()
        };
        let smallest = self.sizes[0];
        let have_one_shape = self.sizes.iter().all(|&size| are_similar(size, smallest));
        self.sizes.len() > 1 && have_one_shape && has_transition
    }

    /// Whether to add temperatures near the critical one. With disorder it is the number of
    /// samples, and not the spacing of the temperatures, that limits a crossing.
    pub fn refines(&self) -> bool {
        self.job.refines && !self.uses_tempering && !self.model.disorder.is_present()
    }
}

/// Whether the sides of two lattices are in the same proportions.
fn are_similar(first: Size, second: Size) -> bool {
    first
        .sides()
        .zip(second.sides())
        .all(|(first_side, second_side)| first_side * second.width == second_side * first.width)
}
