//! Runs every kernel on an adapter, and compares the bits with the CPU's.

use super::generators;
use super::listing::{Listed, Listing};
use super::models::{self, Weights};
use crate::density::mcmc;
use crate::game::learn;
use crate::gpu::GpuOptions;
use crate::lattice::{Boundary, Geometry, Lattice, Measurement, Model, Start, Values};
use crate::quadratic::{self, solve};
use crate::text::table;
use crate::tsp::{self, Instance};
use crate::{
    Backend, Context, Control, Device, Engine, EngineOptions, Error, Estimate, Job, Result, Rule,
    RunOptions, SimdLevel,
};
use serde::Serialize;

const SEED: u64 = 0x0123_4567_89AB_CDEF;
/// Buffers of so few bytes cut the checked lattices into shards.
const TINY_BINDING: u64 = 1 << 18;
/// Workgroup memory of so few bytes holds none of the checked tours.
const TINY_WORKGROUP: u32 = 512;
/// Formulas have other bits on a GPU, so their means need only agree within so many standard errors.
const FORMULA_ERRORS: f64 = 5.0;

/// One comparison.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The kernel and its variant.
    pub name: String,
    /// Whether every bit was right or, for formulas, every mean.
    pub passed: bool,
}

/// All comparisons on one adapter.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checks {
    /// Whether every one passed.
    pub passed: bool,
    /// The comparisons.
    pub checks: Vec<Check>,
}

/// The options of a check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckSettings {
    /// The adapter as it was named, if it was.
    pub adapter: Option<String>,
}

/// Checks the adapter that `options` select.
pub fn check(options: &GpuOptions) -> Result<Listing<Checks>> {
    let control = Control::new();
    let mut checker = Checker::new(options)?;
    let device = checker.generators()?;
    checker.lattices()?;
    checker.tours()?;
    checker.graphs()?;
    checker.learning()?;
    checker.formulas()?;
    Ok(Listing {
        device,
        warnings: Vec::new(),
        settings: CheckSettings {
            adapter: options.adapter.clone(),
        },
        results: Checks {
            passed: checker.checks.iter().all(|check| check.passed),
            checks: checker.checks,
        },
        seconds: control.seconds(),
    })
}

impl Listed for Checks {
    const COMMAND: &'static str = "devices";
    type Settings = CheckSettings;

    fn lines(listing: &Listing<Self>) -> Vec<String> {
        let checks = &listing.results.checks;
        let row = |check: &Check| {
            vec![
                if check.passed { "ok" } else { "DIFFERS" }.into(),
                check.name.clone(),
            ]
        };
        let mut lines = table(&checks.iter().map(row).collect::<Vec<_>>());
        let passed = checks.iter().filter(|check| check.passed).count();
        lines.push(format!(
            "\n{passed} of {} checks passed on {}",
            checks.len(),
            listing.device.name
        ));
        lines
    }
}

struct Checker {
    cpu: Engine,
    /// The adapter with its own limits.
    gpu: Engine,
    /// The adapter with tiny buffers.
    sharded_gpu: Engine,
    /// The adapter with tiny workgroup memory.
    cramped_gpu: Engine,
    checks: Vec<Check>,
}

impl Checker {
    fn new(options: &GpuOptions) -> Result<Self> {
        let engine = |backend, gpu| {
            Engine::new(EngineOptions {
                backend,
                gpu,
                ..EngineOptions::default()
            })
        };
        let sharded = GpuOptions {
            binding_bytes: Some(TINY_BINDING),
            ..options.clone()
        };
        let cramped = GpuOptions {
            workgroup_bytes: Some(TINY_WORKGROUP),
            ..options.clone()
        };
        Ok(Self {
            cpu: engine(Backend::Cpu, GpuOptions::default())?,
            gpu: engine(Backend::Gpu, options.clone())?,
            sharded_gpu: engine(Backend::Gpu, sharded)?,
            cramped_gpu: engine(Backend::Gpu, cramped)?,
            checks: Vec::new(),
        })
    }

    fn record(&mut self, name: impl Into<String>, passed: bool) {
        let name = name.into();
        self.checks.push(Check { name, passed });
    }

    /// Returns the device that is being checked.
    fn generators(&mut self) -> Result<Device> {
        let gpu = self
            .gpu
            .gpu_for(true)
            .ok_or_else(|| Error::Gpu("no adapter is open".into()))?;
        self.record(
            "generators, published vectors",
            generators::agree_on_gpu(&gpu)?,
        );
        for level in SimdLevel::available() {
            self.record(
                format!("generators, published vectors, CPU {level}"),
                generators::agree_on_cpu(level),
            );
        }
        Ok(Device::of(&gpu))
    }

    fn lattices(&mut self) -> Result<()> {
        // The packed kernels, with sides that are no multiple of a word or a tile.
        for (size, boundary, field) in [
            ("1102x4090", Boundary::Periodic, 0.0),
            ("10x24", Boundary::Periodic, 0.3),
            ("1233x4203", Boundary::Open, -0.2),
            ("14x40x8100", Boundary::Periodic, 0.0),
            ("6x70x4", Boundary::Periodic, 0.3),
            ("9x5x7", Boundary::Open, 0.0),
        ] {
            for rule in [Rule::Gibbs, Rule::Metropolis] {
                for (bonds, suffix) in [(None, ""), (Some(Values::Signs(0.7)), ", +-J")] {
                    let mut model = models::lattice(size, bonds)?;
                    model.field = field;
                    model.boundary = boundary;
                    self.lattice(
                        format!("lattice {size}, {boundary:?}, h = {field}, {rule:?}{suffix}"),
                        &model,
                        rule,
                    )?;
                }
            }
        }
        // The kernels that take a site at a time.
        let gaussian = Values::Gaussian { mean: 0.5, sd: 1.0 };
        for (geometry, bonds, suffix) in [
            (Geometry::Triangular, None, ""),
            (Geometry::Square, Some(gaussian), ", Gaussian bonds"),
        ] {
            let mut model = models::lattice("67x45", bonds)?;
            model.field = 0.02;
            model.geometry = geometry;
            for rule in [Rule::Gibbs, Rule::Metropolis, Rule::Cluster] {
                self.lattice(
                    format!("lattice {geometry:?}, {rule:?}{suffix}"),
                    &model,
                    rule,
                )?;
            }
        }
        Ok(())
    }

    fn lattice(&mut self, name: String, model: &Model, rule: Rule) -> Result<()> {
        let passed =
            lattice_bits(model, rule, &self.sharded_gpu)? == lattice_bits(model, rule, &self.cpu)?;
        self.record(name, passed);
        Ok(())
    }

    fn tours(&mut self) -> Result<()> {
        for (name, instance) in [
            ("points", models::random_points(1200)?),
            ("table", models::random_points(150)?),
            ("asymmetric", models::random_matrix(70)?),
        ] {
            let expected = tour_bits(&instance, &self.cpu)?;
            let in_workgroup = tour_bits(&instance, &self.gpu)?;
            let in_storage = tour_bits(&instance, &self.cramped_gpu)?;
            self.record(
                format!("tours, {name}, workgroup memory"),
                in_workgroup == expected,
            );
            self.record(
                format!("tours, {name}, storage memory"),
                in_storage == expected,
            );
        }
        Ok(())
    }

    fn graphs(&mut self) -> Result<()> {
        let mut grouped = models::random_graph(300, 8, Weights::Real)?;
        grouped.restrictions.one_hot = vec![(0..5).collect(), (5..8).collect()];
        grouped.restrictions.permutations = vec![(10..26).collect()];
        for (name, model) in [
            ("whole", models::random_graph(700, 8, Weights::Signs)?),
            ("real", models::random_graph(700, 8, Weights::Real)?),
            ("groups", grouped),
        ] {
            for rule in [Rule::Gibbs, Rule::Metropolis] {
                let passed =
                    graph_bits(&model, rule, &self.gpu)? == graph_bits(&model, rule, &self.cpu)?;
                self.record(format!("graph, {name}, {rule:?}"), passed);
            }
        }
        Ok(())
    }

    fn learning(&mut self) -> Result<()> {
        let passed = learning_bits(&self.gpu)? == learning_bits(&self.cpu)?;
        self.record("learning", passed);
        Ok(())
    }

    fn formulas(&mut self) -> Result<()> {
        let on_gpu = formula_means(&self.gpu)?;
        let on_cpu = formula_means(&self.cpu)?;
        let passed = on_gpu
            .iter()
            .zip(&on_cpu)
            .all(|(&gpu, &cpu)| gpu.is_near(cpu, FORMULA_ERRORS, 0.0));
        self.record("formulas, in distribution", passed);
        Ok(())
    }
}

fn run_options(chains: u32, sweeps: u64) -> RunOptions {
    RunOptions {
        seed: Some(SEED),
        chains: Some(chains),
        sweeps: Some(sweeps),
        ..RunOptions::default()
    }
}

#[derive(PartialEq)]
struct LatticeBits {
    measurements: Vec<Measurement>,
    state_hash: String,
}

fn lattice_bits(model: &Model, rule: Rule, engine: &Engine) -> Result<LatticeBits> {
    let mut lattice = Lattice::new(model, rule, 1..4, SEED, engine)?;
    lattice.restart(&Start::Random, 0.0)?;
    lattice.sweep([5.0, 3.0, 2.3, 2.3, 1.0, 0.0])?;
    Ok(LatticeBits {
        measurements: lattice.measure()?,
        state_hash: lattice.state_hash()?,
    })
}

fn tour_bits(instance: &Instance, engine: &Engine) -> Result<Vec<usize>> {
    let job = tsp::Job {
        run: run_options(3, 60),
        no_merge: true,
        ..tsp::Job::default()
    };
    Ok(job.run(instance, &Context::new(engine))?.results.order)
}

fn graph_bits(model: &quadratic::Model, rule: Rule, engine: &Engine) -> Result<Vec<i8>> {
    let job = solve::Job {
        run: run_options(40, 10),
        rule: Some(rule),
        ..solve::Job::default()
    };
    Ok(job.run(model, &Context::new(engine))?.results.assignment)
}

/// The actions of each profile that was played, with its share.
fn learning_bits(engine: &Engine) -> Result<Vec<(Vec<u8>, f64)>> {
    let job = learn::Job {
        run: run_options(70, 6000),
        epsilon: Some(vec![0.2]),
        measure_every: Some(2000),
        ..learn::Job::default()
    };
    let report = job.run(&models::ring_game(5)?, &Context::new(engine))?;
    let profiles = report.results.outcome.profiles.into_iter();
    Ok(profiles
        .map(|profile| (profile.actions, profile.share.mean))
        .collect())
}

fn formula_means(engine: &Engine) -> Result<Vec<Estimate>> {
    let mut job = mcmc::Job::default();
    job.run.seed = Some(SEED);
    let report = job.run(&models::mixed_density()?, &Context::new(engine))?;
    let estimate = |variable: &mcmc::Summary| Estimate {
        mean: variable.mean,
        error: variable.error,
    };
    Ok(report.variables.values().map(estimate).collect())
}
