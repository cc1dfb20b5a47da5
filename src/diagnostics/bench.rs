//! The throughput of every kernel.

use super::listing::{Listed, Listing};
use super::models::{self, Weights};
use crate::density::mcmc;
use crate::error::require_option;
use crate::game::learn;
use crate::gpu::{self, AdapterKind};
use crate::lattice::{self, Boundary, Geometry, Values};
use crate::quadratic::solve;
use crate::text::table;
use crate::tsp::{self, Instance};
use crate::{
    Backend, Context, Control, Device, Engine, EngineOptions, Error, Job, Report, Result, Rule,
    RunOptions, Schedule, Stop, Wants, Warning, WarningKind,
};
use serde::Serialize;

/// The default time for each kernel on each backend.
pub const BENCH_SECONDS: f64 = 0.5;
/// The spin glasses are swept near their transition.
const GLASS_TEMPERATURE: f64 = 1.1;
/// A sweep of a formula's chain makes one random-walk proposal and one independence proposal.
const PROPOSALS_PER_SWEEP: f64 = 2.0;

/// One kernel on one backend.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Throughput {
    /// The kernel and its variant.
    pub kernel: &'static str,
    /// The size that it ran at.
    pub workload: String,
    /// What it ran on.
    #[serde(flatten)]
    pub device: Device,
    /// Whether that is a software adapter, whose speed says nothing about a GPU.
    pub software: bool,
    /// Units of work a second.
    pub rate: f64,
    /// What the rate counts: spin updates, consumed proposals or agent-steps.
    pub unit: &'static str,
}

/// Every kernel on every backend that was timed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Bench {
    /// By backend, and then by kernel.
    pub kernels: Vec<Throughput>,
}

/// The options of a benchmark.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BenchSettings {
    /// The time for each kernel on each backend.
    pub seconds: f64,
}

/// Times each kernel for about `seconds` on the backend that `options` name or, under [`Backend::Auto`], on the CPU
/// and on each adapter. If it is interrupted, it lists the kernels that it has timed.
pub fn bench(options: &EngineOptions, seconds: f64, control: &Control) -> Result<Listing<Bench>> {
    require_option!(
        seconds > 0.0 && seconds.is_finite(),
        "seconds",
        "a positive number"
    );
    let mut kernels = Vec::new();
    for options in backends(options) {
        let engine = Engine::new(options)?;
        match Timer::new(&engine, seconds, control, &mut kernels).time_all() {
            Err(Error::Interrupted) => break,
            outcome => outcome?,
        }
    }
    let mut warnings = Vec::new();
    if kernels.iter().any(|kernel| kernel.software) {
        let text = "a software adapter's speed says nothing about a GPU";
        warnings.push(Warning::new(WarningKind::SoftwareAdapter, text));
    }
    Ok(Listing {
        device: kernels.last().ok_or(Error::Interrupted)?.device.clone(),
        warnings,
        settings: BenchSettings { seconds },
        results: Bench { kernels },
        seconds: control.seconds(),
    })
}

fn backends(asked: &EngineOptions) -> Vec<EngineOptions> {
    if asked.backend != Backend::Auto {
        return vec![asked.clone()];
    }
    let on = |backend, adapter| {
        let mut options = asked.clone();
        options.backend = backend;
        options.gpu.adapter = adapter;
        options
    };
    let adapters = match &asked.gpu.adapter {
        Some(name) => vec![name.clone()],
        None => gpu::adapters()
            .iter()
            .map(|adapter| adapter.number.to_string())
            .collect(),
    };
    let mut backends = vec![on(Backend::Cpu, None)];
    backends.extend(
        adapters
            .into_iter()
            .map(|adapter| on(Backend::Gpu, Some(adapter))),
    );
    backends
}

impl Listed for Bench {
    const COMMAND: &'static str = "bench";
    type Settings = BenchSettings;

    fn lines(listing: &Listing<Self>) -> Vec<String> {
        let header = ["kernel", "chains", "     rate", "device"];
        let mut rows = vec![header.map(String::from).to_vec()];
        for row in &listing.results.kernels {
            let rate = match row.unit {
                "updates" => format!("{:9.2} updates/ns", row.rate / 1e9),
                unit => format!("{:9.1} million {unit}/s", row.rate / 1e6),
            };
            let device = format!(
                "{}{}",
                row.device.name,
                if row.software { " [software]" } else { "" }
            );
            rows.push(vec![row.kernel.into(), row.workload.clone(), rate, device]);
        }
        table(&rows)
    }
}

/// How much work the kernels are given.
struct Sizes {
    square: &'static str,
    cube: &'static str,
    /// The chains of a 32 x 32 lattice. Other small lattices have about as many spins in all.
    small_lattices: u32,
    /// The chains of a tour. The other families' kernels have multiples of this.
    tours: u32,
}

const CPU_SIZES: Sizes = Sizes {
    square: "4096",
    cube: "256x256x256",
    small_lattices: 1024,
    tours: 32,
};

/// A real GPU needs more to fill it.
const HARDWARE_SIZES: Sizes = Sizes {
    square: "32768",
    cube: "1024x1024x1024",
    small_lattices: 1 << 18,
    tours: 4096,
};

/// What one timed job came to.
struct Measured {
    workload: String,
    rate: f64,
    unit: &'static str,
}

/// A lattice kernel's variant, and what it runs on.
#[derive(Clone)]
struct LatticeCase {
    model: lattice::Model,
    rule: Rule,
    chains: u32,
    measure_every: u64,
}

impl LatticeCase {
    /// Gibbs updates with no measurements.
    fn new(size: &str, bonds: Option<Values>, chains: u32) -> Result<Self> {
        Ok(Self {
            model: models::lattice(size, bonds)?,
            rule: Rule::Gibbs,
            chains,
            measure_every: u64::MAX,
        })
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut case = self.clone();
        change(&mut case);
        case
    }
}

/// Times the kernels on one engine.
struct Timer<'a> {
    engine: &'a Engine,
    control: &'a Control,
    seconds: f64,
    is_software: bool,
    sizes: &'static Sizes,
    rows: &'a mut Vec<Throughput>,
}

impl<'a> Timer<'a> {
    fn new(
        engine: &'a Engine,
        seconds: f64,
        control: &'a Control,
        rows: &'a mut Vec<Throughput>,
    ) -> Self {
        let adapter = engine.gpu_for(false).map(|gpu| gpu.info.kind);
        let is_software = adapter == Some(AdapterKind::Software);
        Self {
            engine,
            control,
            seconds,
            is_software,
            sizes: if adapter.is_some() && !is_software {
                &HARDWARE_SIZES
            } else {
                &CPU_SIZES
            },
            rows,
        }
    }

    fn time_all(&mut self) -> Result<()> {
        self.lattices()?;

        self.tours("tours, table", &models::random_points(1000)?)?;
        self.tours("tours, points", &models::random_points(2500)?)?;
        self.tours("tours, asymmetric", &models::random_matrix(200)?)?;

        self.graph(
            "graph, degree 15, weights +-1",
            Weights::Signs,
            Rule::Metropolis,
        )?;
        self.graph(
            "graph, degree 15, real weights",
            Weights::Real,
            Rule::Metropolis,
        )?;
        self.graph(
            "graph, degree 15, real weights, Gibbs",
            Weights::Real,
            Rule::Gibbs,
        )?;
        self.graph(
            "graph, degree 15, 64-bit weights",
            Weights::Wide,
            Rule::Metropolis,
        )?;

        self.learning(3)?;
        self.learning(30)?;
        self.formula()
    }

    fn run_options(&self, chains: u32) -> RunOptions {
        RunOptions {
            seed: Some(1),
            chains: Some(chains),
            time_limit: Some(self.seconds),
            ..RunOptions::default()
        }
    }

    /// Runs a job with a clock of its own, and makes none of its optional results.
    fn run<J: Job>(&self, job: &J, model: &J::Model) -> Result<Report<J>> {
        let context = Context::with_control(self.engine, self.control.restarted());
        let report = job.run_observed(model, &context, &mut Wants::default())?;
        if report.stop == Stop::Interrupted {
            return Err(Error::Interrupted);
        }
        Ok(report)
    }

    /// Makes one sweep, so that a GPU compiles its kernels before they are timed.
    fn warm_up<J: Job>(&self, job: &J, model: &J::Model) -> Result<()> {
        let mut brief = job.clone();
        if let Some(run) = brief.run_options_mut() {
            run.sweeps = Some(1);
            run.time_limit = None;
        }
        self.run(&brief, model).map(drop)
    }

    fn record(&mut self, kernel: &'static str, device: Device, measured: Measured) {
        self.rows.push(Throughput {
            kernel,
            workload: measured.workload,
            device,
            software: self.is_software,
            rate: measured.rate,
            unit: measured.unit,
        });
    }

    fn lattices(&mut self) -> Result<()> {
        let small_chains = self.sizes.small_lattices;
        let square = LatticeCase::new(self.sizes.square, None, 1)?;
        let cube = LatticeCase::new(self.sizes.cube, None, 1)?;
        let middling = LatticeCase::new("256", None, small_chains / 256)?;
        let glass = |bonds| LatticeCase::new("16x16x16", Some(bonds), small_chains / 16);
        let cases = [
            ("2D Gibbs", square.clone()),
            (
                "2D Gibbs, measured every sweep",
                square.with(|case| case.measure_every = 1),
            ),
            (
                "2D Metropolis",
                square.with(|case| case.rule = Rule::Metropolis),
            ),
            (
                "2D Gibbs, field",
                square.with(|case| case.model.field = 0.1),
            ),
            (
                "2D Gibbs, open",
                square.with(|case| case.model.boundary = Boundary::Open),
            ),
            (
                "2D Gibbs, small lattices",
                LatticeCase::new("32", None, small_chains)?,
            ),
            ("3D Gibbs", cube.clone()),
            ("3D Gibbs, field", cube.with(|case| case.model.field = 0.1)),
            (
                "3D Gibbs, open",
                cube.with(|case| case.model.boundary = Boundary::Open),
            ),
            ("3D Gibbs, +-J", glass(Values::Signs(0.5))?),
            (
                "3D Gibbs, Gaussian bonds",
                glass(Values::Gaussian { mean: 0.0, sd: 1.0 })?,
            ),
            (
                "triangular Gibbs",
                middling.with(|case| case.model.geometry = Geometry::Triangular),
            ),
            (
                "2D cluster",
                middling.with(|case| case.rule = Rule::Cluster),
            ),
        ];
        for (kernel, case) in cases {
            self.lattice(kernel, &case)?;
        }
        Ok(())
    }

    fn lattice(&mut self, kernel: &'static str, case: &LatticeCase) -> Result<()> {
        let temperature = case
            .model
            .critical_temperature()
            .unwrap_or(GLASS_TEMPERATURE);
        let job = lattice::Job {
            run: self.run_options(case.chains),
            rule: Some(case.rule),
            schedule: Some(Schedule::constant(temperature)?),
            burn_in: Some(0),
            measure_every: Some(case.measure_every),
            ..lattice::Job::default()
        };
        self.warm_up(&job, &case.model)?;
        let report = self.run(&job, &case.model)?;
        let measured = Measured {
            workload: format!("{} of {}", case.chains, case.model.size),
            rate: 1e9 * report.updates_per_ns,
            unit: "updates",
        };
        self.record(kernel, report.device, measured);
        Ok(())
    }

    fn tours(&mut self, kernel: &'static str, instance: &Instance) -> Result<()> {
        let chains = self.sizes.tours;
        let job = tsp::Job {
            run: self.run_options(chains),
            no_merge: true,
            ..tsp::Job::default()
        };
        self.warm_up(&job, instance)?;
        let report = self.run(&job, instance)?;
        let measured = Measured {
            workload: format!("{chains} of {} cities", instance.cities()),
            rate: report.proposals_per_second,
            unit: "proposals",
        };
        self.record(kernel, report.device, measured);
        Ok(())
    }

    fn graph(&mut self, kernel: &'static str, weights: Weights, rule: Rule) -> Result<()> {
        let model = models::random_graph(4000, 15, weights)?;
        let chains = 8 * self.sizes.tours;
        let job = solve::Job {
            run: self.run_options(chains),
            rule: Some(rule),
            ..solve::Job::default()
        };
        self.warm_up(&job, &model)?;
        let report = self.run(&job, &model)?;
        let measured = Measured {
            workload: format!("{chains} of {} variables", model.ids().len()),
            rate: 1e9 * report.updates_per_ns,
            unit: "updates",
        };
        self.record(kernel, report.device, measured);
        Ok(())
    }

    fn learning(&mut self, agents: usize) -> Result<()> {
        let chains = 32 * self.sizes.tours;
        let job = learn::Job {
            run: self.run_options(chains),
            ..learn::Job::default()
        };
        let report = self.run(&job, &models::ring_game(agents)?)?;
        let measured = Measured {
            workload: format!("{chains} of {agents} agents"),
            rate: report.agent_steps_per_second,
            unit: "agent-steps",
        };
        self.record("learning", report.device, measured);
        Ok(())
    }

    fn formula(&mut self) -> Result<()> {
        let variables = 10;
        let chains = 8 * self.sizes.tours;
        let job = mcmc::Job {
            run: self.run_options(chains),
            burn_in: Some(0),
            thin: Some(16),
            samples: Some(1),
            ..mcmc::Job::default()
        };
        let report = self.run(&job, &models::normal_density(variables)?)?;
        let sweeps = report.settings.run.sweeps.unwrap_or(0);
        let measured = Measured {
            workload: format!("{chains} of {variables} variables"),
            rate: PROPOSALS_PER_SWEEP * sweeps as f64 * f64::from(chains) / report.seconds,
            unit: "proposals",
        };
        self.record("formula, normal density", report.device, measured);
        Ok(())
    }
}
