//! A scan with its defaults settled, as all of its parts see it.

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::format1;
use crate::lattice::scan::options::{DEFAULT_PRECISION, DeviceKind, Job};
use crate::run::{DeviceClass, Session};
use crate::{Control, Engine};
use std::sync::Arc;

const MAX_POINTS: usize = 10_000;
/// The averages of a data set's scan serve only to show that its chains are in equilibrium.
const DATASET_PRECISION: f64 = 10.0 * DEFAULT_PRECISION;
/// The chains that share a sample of drawn disorder, by default. An overlap takes two.
const DEFAULT_REPLICAS: u32 = 2;

/// A scan with a longer time limit, in seconds, repays the start-up of a GPU.
const MIN_GPU_SECONDS: f64 = 10.0;
/// A scan with a lattice of this many spins does so too.
const MIN_GPU_SPINS: u64 = 1 << 16;

// The seconds of one core's work that each kind of device is taken to do in one second.
const CPU_SPEED: f64 = 1.0;
const GPU_SPEED: f64 = 50.0;
const SOFTWARE_ADAPTER_SPEED: f64 = 0.05;

pub(super) struct Setup<'a> {
    pub job: &'a Job,
    pub engine: &'a Engine,
    pub control: &'a Control,
    pub gpu: Option<Arc<Gpu>>,
    pub seed: u64,
    /// The kind of device that the defaults follow, wherever the scan runs.
    pub tuned_for: DeviceKind,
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

impl<'a> Setup<'a> {
    /// Checks the job, picks its device, and begins the session.
    pub fn begin(job: &'a Job, model: &Model, session: &Session<'a>) -> Result<Self> {
        job.validate()?;
        let sizes = job.resolved_sizes(model)?;
        let temperatures = job.resolved_temperatures(model)?;
        if sizes.len() * temperatures.len() > MAX_POINTS {
            let reason = format!("a scan has at most {MAX_POINTS} points");
            return Err(Error::unusable("temperatures", reason));
        }

        let gpu = session.engine.gpu_for(gains_from_gpu(job, &sizes));
        let launch = session.begin(&job.run, gpu.as_deref(), || {
            format1::digest(job, model, &sizes, &temperatures)
        })?;
        let launched_on = match launch.device_class() {
            DeviceClass::Cpu => DeviceKind::Cpu,
            DeviceClass::Hardware => DeviceKind::Gpu,
            DeviceClass::Software => DeviceKind::Software,
        };

        let mut model = model.seeded(launch.seed);
        if model.disorder.is_drawn() {
            model.disorder.replicas.get_or_insert(DEFAULT_REPLICAS);
        }
        let wants_tempering = job.ladder.tempers().unwrap_or(model.disorder.is_rugged());
        Ok(Self {
            job,
            engine: session.engine,
            control: session.control,
            gpu,
            seed: launch.seed,
            tuned_for: job.tuned_for.unwrap_or(launched_on),
            model,
            sizes,
            uses_tempering: wants_tempering && temperatures.len() > 1,
            temperatures,
            precision: job.precision.unwrap_or(default_precision(job)),
        })
    }

    /// The factor by which budgets of work grow on this device, compared with the CPU.
    pub fn device_speed(&self) -> f64 {
        match self.tuned_for {
            DeviceKind::Cpu => CPU_SPEED,
            DeviceKind::Gpu => GPU_SPEED,
            DeviceKind::Software => SOFTWARE_ADAPTER_SPEED,
        }
    }

    pub fn largest_size(&self) -> Size {
        self.sizes[self.sizes.len() - 1]
    }

    /// The temperatures of each simulation of a size: all on one ladder, or each alone.
    pub fn ladders(&self) -> impl Iterator<Item = &[f64]> {
        let rungs = if self.uses_tempering {
            self.temperatures.len()
        } else {
            1
        };
        self.temperatures.chunks(rungs)
    }

    /// Whether to add temperatures near the critical one. With disorder it is the number of
    /// samples, and not the spacing of the temperatures, that limits a crossing.
    pub fn refines(&self) -> bool {
        self.job.refine && !self.uses_tempering && !self.model.disorder.is_present()
    }
}

fn gains_from_gpu(job: &Job, sizes: &[Size]) -> bool {
    if let Some(kind) = job.tuned_for {
        return kind == DeviceKind::Gpu;
    }
    // A scan as precise as the default is over before a GPU would gain much.
    let is_precise = job.precision.is_some_and(|own| own < DEFAULT_PRECISION);
    let is_long = job.run.time_limit.is_some_and(|own| own > MIN_GPU_SECONDS);
    let is_large = sizes.iter().any(|size| size.spins() >= MIN_GPU_SPINS);
    is_precise || is_long || is_large
}

fn default_precision(job: &Job) -> f64 {
    if job.samples.is_some() {
        DATASET_PRECISION
    } else if job.run.time_limit.is_some() {
        // This is never reached, so the scan uses all its time.
        0.0
    } else {
        DEFAULT_PRECISION
    }
}
