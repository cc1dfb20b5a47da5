//! Runs every kernel on an adapter, and compares the bits with the CPU's.

use super::{MIXED_MODEL, generators, random_graph, random_matrix, random_points, ring_game};
use crate::density::mcmc;
use crate::game::learn;
use crate::gpu::GpuOptions;
use crate::lattice::{Boundary, Disorder, Geometry, Lattice, Model, Start, Update, Values};
use crate::quadratic::{self, solve};
use crate::tsp::{self, Instance};
use crate::{
    Backend, Control, Device, Engine, EngineOptions, Error, Estimate, Result, Rule, RunOptions,
    SimdLevel,
};
use serde::Serialize;

const SEED: u64 = 0x0123_4567_89AB_CDEF;
/// Small enough to cut the checked lattices into shards, and to keep tours out of workgroup memory.
const TINY_BINDING: u64 = 1 << 18;
const TINY_WORKGROUP: u32 = 512;

/// One comparison.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The kernel and its variant.
    pub name: String,
    /// Whether every bit was right or, for formulas, every mean.
    pub passed: bool,
}

/// Checks the adapter that `options` select, whatever their backend.
pub fn check(options: &EngineOptions) -> Result<(Device, Vec<Check>)> {
    let on_gpu = |gpu: GpuOptions| {
        Engine::new(EngineOptions {
            backend: Backend::Gpu,
            gpu,
            ..options.clone()
        })
    };
    let cpu = Engine::new(EngineOptions {
        backend: Backend::Cpu,
        gpu: GpuOptions::default(),
        ..options.clone()
    })?;
    let roomy = on_gpu(options.gpu.clone())?;
    let sharded = on_gpu(GpuOptions {
        binding_bytes: Some(TINY_BINDING),
        ..options.gpu.clone()
    })?;
    let cramped = on_gpu(GpuOptions {
        workgroup_bytes: Some(TINY_WORKGROUP),
        ..options.gpu.clone()
    })?;
    let gpu = roomy
        .gpu_for(true)
        .ok_or_else(|| Error::Gpu("no adapter is open".into()))?;

    let mut checks = vec![Check {
        name: "generators, published vectors".into(),
        passed: generators::agree_on_gpu(&gpu)?,
    }];
    for level in SimdLevel::available() {
        checks.push(Check {
            name: format!("generators, published vectors, CPU {level}"),
            passed: generators::agree_on_cpu(level),
        });
    }
    for (name, model) in lattice_models()? {
        let passed = lattice_bits(&model, &sharded)? == lattice_bits(&model, &cpu)?;
        checks.push(Check { name, passed });
    }
    for (name, instance) in [
        ("points", random_points(1200)?),
        ("table", random_points(150)?),
        ("asymmetric", random_matrix(70)?),
    ] {
        for (memory, engine) in [("workgroup", &roomy), ("storage", &cramped)] {
            let passed = tour_bits(&instance, engine)? == tour_bits(&instance, &cpu)?;
            checks.push(Check {
                name: format!("tours, {name}, {memory} memory"),
                passed,
            });
        }
    }
    let mut grouped = random_graph(300, 8, |weight| weight)?;
    grouped.restrictions.one_hot = vec![(0..5).collect(), (5..8).collect()];
    grouped.restrictions.permutations = vec![(10..26).collect()];
    for (name, model) in [
        ("whole", random_graph(700, 8, f64::signum)?),
        ("real", random_graph(700, 8, |weight| weight)?),
        ("groups", grouped),
    ] {
        for rule in [Rule::Gibbs, Rule::Metropolis] {
            let passed = graph_bits(&model, rule, &roomy)? == graph_bits(&model, rule, &cpu)?;
            checks.push(Check {
                name: format!("graph, {name}, {rule:?}"),
                passed,
            });
        }
    }
    checks.push(Check {
        name: "learning".into(),
        passed: learning_bits(&roomy)? == learning_bits(&cpu)?,
    });
    let means = [formula_means(&roomy)?, formula_means(&cpu)?];
    let passed = means[0]
        .iter()
        .zip(&means[1])
        .all(|(&gpu, &cpu)| gpu.is_near(cpu, 5.0, 0.0));
    checks.push(Check {
        name: "formulas, in distribution".into(),
        passed,
    });
    Ok((Device::of(&gpu), checks))
}

fn learning_bits(engine: &Engine) -> Result<Vec<(Vec<u8>, f64)>> {
    let run = RunOptions {
        seed: Some(SEED),
        chains: Some(70),
        sweeps: Some(6000),
        ..Default::default()
    };
    let job = learn::Job {
        run,
        epsilons: vec![0.2],
        measure_every: Some(2000),
        ..Default::default()
    };
    let report = learn::run(&ring_game(5)?, &job, engine, &Control::new())?;
    Ok(report
        .outcome
        .profiles
        .into_iter()
        .map(|profile| (profile.actions, profile.share.mean))
        .collect())
}

fn formula_means(engine: &Engine) -> Result<Vec<Estimate>> {
    let job = mcmc::Job {
        run: RunOptions {
            seed: Some(SEED),
            ..Default::default()
        },
        ..Default::default()
    };
    let report = mcmc::run(&MIXED_MODEL.parse()?, &job, engine, &Control::new())?;
    Ok(report
        .variables
        .values()
        .map(|of| Estimate {
            mean: of.mean,
            error: of.error,
        })
        .collect())
}

fn lattice_models() -> Result<Vec<(String, Model)>> {
    let mut models = Vec::new();
    for (size, boundary, field) in [
        ("1102x4090", Boundary::Periodic, 0.0),
        ("10x24", Boundary::Periodic, 0.3),
        ("1233x4203", Boundary::Open, -0.2),
        ("14x40x8100", Boundary::Periodic, 0.0),
        ("6x70x4", Boundary::Periodic, 0.3),
        ("9x5x7", Boundary::Open, 0.0),
    ] {
        for (rule, bonds) in [Update::Gibbs, Update::Metropolis]
            .into_iter()
            .flat_map(|rule| [(rule, None), (rule, Some(Values::Signs(0.7)))])
        {
            let name = format!(
                "lattice {size}, {boundary:?}, h = {field}, {rule:?}{}",
                if bonds.is_some() { ", +-J" } else { "" }
            );
            models.push((
                name,
                Model {
                    field,
                    boundary,
                    rule,
                    disorder: Disorder {
                        bonds,
                        ..Default::default()
                    },
                    ..Model::new(size.parse()?)
                },
            ));
        }
    }
    for (geometry, bonds) in [
        (Geometry::Triangular, None),
        (
            Geometry::Square,
            Some(Values::Gaussian { mean: 0.5, sd: 1.0 }),
        ),
    ] {
        for rule in [Update::Gibbs, Update::Metropolis, Update::Cluster] {
            let name = format!(
                "lattice {geometry:?}, {rule:?}{}",
                if bonds.is_some() {
                    ", Gaussian bonds"
                } else {
                    ""
                }
            );
            let disorder = Disorder {
                bonds: bonds.clone(),
                ..Default::default()
            };
            models.push((
                name,
                Model {
                    geometry,
                    field: 0.02,
                    rule,
                    disorder,
                    ..Model::new("67x45".parse()?)
                },
            ));
        }
    }
    Ok(models)
}

fn lattice_bits(model: &Model, engine: &Engine) -> Result<impl PartialEq + use<>> {
    let mut lattice = Lattice::new(model, 1..4, SEED, engine)?;
    lattice.restart(&Start::Random, 0.0)?;
    lattice.sweep([5.0, 3.0, 2.3, 2.3, 1.0, 0.0])?;
    Ok((lattice.measure()?, lattice.state_hash()?))
}

fn tour_bits(instance: &Instance, engine: &Engine) -> Result<Vec<usize>> {
    let run = RunOptions {
        seed: Some(SEED),
        chains: Some(3),
        sweeps: Some(60),
        ..Default::default()
    };
    Ok(tsp::run(
        instance,
        &tsp::Job {
            run,
            no_merge: true,
            ..Default::default()
        },
        engine,
        &Control::new(),
    )?
    .order)
}

fn graph_bits(model: &quadratic::Model, rule: Rule, engine: &Engine) -> Result<Vec<i8>> {
    let run = RunOptions {
        seed: Some(SEED),
        chains: Some(40),
        sweeps: Some(10),
        ..Default::default()
    };
    Ok(solve::run(
        model,
        &solve::Job {
            run,
            rule: Some(rule),
            ..Default::default()
        },
        engine,
        &Control::new(),
    )?
    .assignment)
}
