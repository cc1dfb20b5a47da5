//! The throughput of every kernel.

use super::{random_graph, random_matrix, random_points, ring_game};
use crate::density::mcmc;
use crate::game::learn;
use crate::gpu::AdapterKind;
use crate::lattice::{self, Boundary, Disorder, Geometry, Model, Update, Values};
use crate::quadratic::solve;
use crate::tsp::{self, Instance};
use crate::{Control, Device, Engine, Result, Rule, RunOptions};
use serde::Serialize;

/// One kernel on one backend.
#[derive(Clone, Debug, Serialize)]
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
    /// Spin updates, or consumed proposals, a second.
    pub rate: f64,
    /// What the rate counts.
    pub unit: &'static str,
}

/// Times each kernel for about `seconds`, on the engine's GPU if it has one and otherwise on the CPU.
pub fn bench(engine: &Engine, seconds: f64, control: &Control) -> Result<Vec<Throughput>> {
    let adapter = engine.gpu_for(false).map(|gpu| gpu.info.kind);
    let software = adapter == Some(AdapterKind::Software);
    // A GPU needs more to fill it.
    let (square, cube, small_chains, tour_chains) = if adapter.is_some() && !software {
        ("32768", "1024x1024x1024", 1 << 18, 4096)
    } else {
        ("4096", "256x256x256", 1024, 32)
    };
    let (square, cube) = (Model::new(square.parse()?), Model::new(cube.parse()?));
    let run = |chains| RunOptions {
        seed: Some(1),
        chains: Some(chains),
        time_limit: Some(seconds),
        ..Default::default()
    };
    let with = |size: &str, bonds| {
        Ok(Model {
            disorder: Disorder {
                bonds: Some(bonds),
                ..Default::default()
            },
            ..Model::new(size.parse()?)
        })
    };
    let (glass, gaussian): (Result<_>, _) = (
        with("16x16x16", Values::Signs(0.5)),
        with("16x16x16", Values::Gaussian { mean: 0.0, sd: 1.0 }),
    );
    let (middling, some_chains) = (Model::new("256".parse()?), small_chains / 256);
    let mut rows = Vec::new();

    for (kernel, model, chains, measure_every) in [
        ("2D Gibbs", square.clone(), 1, u64::MAX),
        ("2D Gibbs, measured every sweep", square.clone(), 1, 1),
        (
            "2D Metropolis",
            Model {
                rule: Update::Metropolis,
                ..square.clone()
            },
            1,
            u64::MAX,
        ),
        (
            "2D Gibbs, field",
            Model {
                field: 0.1,
                ..square.clone()
            },
            1,
            u64::MAX,
        ),
        (
            "2D Gibbs, open",
            Model {
                boundary: Boundary::Open,
                ..square.clone()
            },
            1,
            u64::MAX,
        ),
        (
            "2D Gibbs, small lattices",
            Model::new("32".parse()?),
            small_chains,
            u64::MAX,
        ),
        ("3D Gibbs", cube.clone(), 1, u64::MAX),
        (
            "3D Gibbs, field",
            Model {
                field: 0.1,
                ..cube.clone()
            },
            1,
            u64::MAX,
        ),
        (
            "3D Gibbs, open",
            Model {
                boundary: Boundary::Open,
                ..cube
            },
            1,
            u64::MAX,
        ),
        ("3D Gibbs, +-J", glass?, small_chains / 16, u64::MAX),
        (
            "3D Gibbs, Gaussian bonds",
            gaussian?,
            small_chains / 16,
            u64::MAX,
        ),
        (
            "triangular Gibbs",
            Model {
                geometry: Geometry::Triangular,
                ..middling.clone()
            },
            some_chains,
            u64::MAX,
        ),
        (
            "2D cluster",
            Model {
                rule: Update::Cluster,
                ..middling
            },
            some_chains,
            u64::MAX,
        ),
    ] {
        if control.is_interrupted() {
            return Ok(rows);
        }
        let schedule = Some(crate::Schedule::constant(
            model.critical_temperature().unwrap_or(1.1),
        )?);
        let run = |chains| RunOptions {
            schedule: schedule.clone(),
            ..run(chains)
        };
        let job = lattice::Job {
            run: run(chains),
            burn_in: Some(0),
            measure_every: Some(measure_every),
            ..lattice::Job::new(model)
        };
        // The first run compiles the kernels.
        lattice::run(
            &lattice::Job {
                run: RunOptions {
                    sweeps: Some(1),
                    ..run(chains)
                },
                ..job.clone()
            },
            engine,
            &Control::new(),
        )?;
        let report = lattice::run(&job, engine, &control.restarted())?;
        let (workload, rate) = (
            format!("{chains} of {}", job.model.size),
            1e9 * report.updates_per_ns,
        );
        rows.push(Throughput {
            kernel,
            workload,
            device: report.device,
            software,
            rate,
            unit: "updates",
        });
    }

    let tours: [(_, Instance); 3] = [
        ("tours, table", random_points(1000)?),
        ("tours, points", random_points(2500)?),
        ("tours, asymmetric", random_matrix(200)?),
    ];
    for (kernel, instance) in tours.iter().take_while(|_| !control.is_interrupted()) {
        let job = |run| tsp::Job {
            run,
            no_merge: true,
            ..Default::default()
        };
        tsp::run(
            instance,
            &job(RunOptions {
                sweeps: Some(1),
                ..run(1)
            }),
            engine,
            &Control::new(),
        )?;
        let report = tsp::run(
            instance,
            &job(run(tour_chains)),
            engine,
            &control.restarted(),
        )?;
        let (workload, rate) = (
            format!("{tour_chains} of {} cities", instance.cities()),
            report.proposals_per_second,
        );
        rows.push(Throughput {
            kernel,
            workload,
            device: report.device,
            software,
            rate,
            unit: "proposals",
        });
    }

    let graphs = [
        (
            "graph, degree 15, weights +-1",
            random_graph(4000, 15, f64::signum)?,
            Rule::Metropolis,
        ),
        (
            "graph, degree 15, real weights",
            random_graph(4000, 15, |weight| weight)?,
            Rule::Metropolis,
        ),
        (
            "graph, degree 15, real weights, Gibbs",
            random_graph(4000, 15, |weight| weight)?,
            Rule::Gibbs,
        ),
        (
            "graph, degree 15, 64-bit weights",
            random_graph(4000, 15, |weight| weight.powi(31))?,
            Rule::Metropolis,
        ),
    ];
    for (kernel, model, rule) in graphs.iter().take_while(|_| !control.is_interrupted()) {
        let (job, chains) = (
            |run| solve::Job {
                run,
                rule: Some(*rule),
                ..Default::default()
            },
            8 * tour_chains,
        );
        solve::run(
            model,
            &job(RunOptions {
                sweeps: Some(1),
                time_limit: None,
                ..run(1)
            }),
            engine,
            &Control::new(),
        )?;
        let report = solve::run(model, &job(run(chains)), engine, &control.restarted())?;
        let (workload, rate) = (
            format!("{chains} of {} variables", model.ids().len()),
            1e9 * report.updates_per_ns,
        );
        rows.push(Throughput {
            kernel,
            workload,
            device: report.device,
            software,
            rate,
            unit: "updates",
        });
    }

    for agents in [3, 30]
        .into_iter()
        .take_while(|_| !control.is_interrupted())
    {
        let job = learn::Job {
            run: run(32 * tour_chains),
            ..Default::default()
        };
        let report = learn::run(&ring_game(agents)?, &job, engine, &control.restarted())?;
        let (workload, rate) = (
            format!("{} of {agents} agents", report.settings.chains),
            report.agent_steps_per_second,
        );
        rows.push(Throughput {
            kernel: "learning",
            workload,
            device: report.device,
            software,
            rate,
            unit: "agent-steps",
        });
    }

    if !control.is_interrupted() {
        let model = "log_density = '-sum((x[1:] - 0.9*x[:-1])^2) - x[0]^2'\nvariables.x.size = 10"
            .parse()?;
        let (chains, started) = (8 * tour_chains, control.restarted());
        let job = mcmc::Job {
            run: run(chains),
            burn_in: Some(0),
            thin: Some(16),
            samples: Some(1),
            ..Default::default()
        };
        let report = mcmc::run(&model, &job, engine, &started)?;
        let (workload, rate) = (
            format!("{chains} of 10 variables"),
            2.0 * (report.settings.sweeps * u64::from(chains)) as f64 / started.seconds(),
        );
        rows.push(Throughput {
            kernel: "formula, normal density",
            workload,
            device: report.device,
            software,
            rate,
            unit: "proposals",
        });
    }
    Ok(rows)
}
