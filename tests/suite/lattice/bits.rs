//! The same settings give the same bits, wherever and however they run.

use crate::lattice_oracle as oracle;
use crate::support::*;
use heatbath::gpu::GpuOptions;
use heatbath::lattice::{self, Boundary, Job, Lattice, Model, Size, Start, Update};
use heatbath::{Control, Engine, EngineOptions, Error, RunOptions, Schedule, Stop};
use rand::RngExt;
use rand::seq::IndexedRandom;
use std::ops::Range;

const SEED: u64 = 0xFEDC_BA98_7654_3210;
const TEMPERATURES: [f64; 4] = [4.0, 2.2, 0.7, 0.0];

/// Sides around every boundary of the layout: members, long and short strips, tiles and vectors.
fn random_models(count: usize) -> Vec<Model> {
    let mut rng = rng(1);
    let model = |index: usize| {
        let boundary = *[Boundary::Periodic, Boundary::Open]
            .choose(&mut rng)
            .unwrap();
        let mut side = |sides: &[usize]| {
            *sides.choose(&mut rng).unwrap()
                - usize::from(boundary == Boundary::Open && rng.random())
        };
        let (long, short) = (
            [2, 4, 6, 10, 24, 34, 62, 64, 66, 100, 130, 514, 578, 1002],
            [2, 4, 6, 8],
        );
        let size = match index % 4 {
            0 => Size {
                width: side(&short),
                height: side(&short),
                depth: Some(side(&long)),
            },
            1 => Size {
                width: side(&[2, 6, 34]),
                height: side(&long[..11]),
                depth: Some(side(&short)),
            },
            _ => Size {
                width: side(&long[..9]),
                height: side(&long),
                depth: None,
            },
        };
        let (coupling, field) = (
            *[1.0, -0.7].choose(&mut rng).unwrap(),
            *[0.0, 0.0, 0.3, -2.0].choose(&mut rng).unwrap(),
        );
        Model {
            coupling,
            field,
            boundary,
            rule: *[Update::Gibbs, Update::Metropolis]
                .choose(&mut rng)
                .unwrap(),
            ..Model::new(size)
        }
    };
    (0..count).map(model).collect()
}

fn started(model: &Model, chains: Range<u32>, engine: &Engine) -> Lattice {
    let mut lattice = Lattice::new(model, chains, SEED, engine).unwrap();
    lattice.restart(&Start::Random, 0.0).unwrap();
    lattice
}

fn swept(
    model: &Model,
    chains: Range<u32>,
    engine: &Engine,
) -> (Vec<i8>, Vec<lattice::Measurement>) {
    let mut lattice = started(model, chains, engine);
    lattice.sweep(TEMPERATURES).unwrap();
    (lattice.spins().unwrap(), lattice.measure().unwrap())
}

#[test]
fn packed_kernels_equal_the_one_spin_oracle() {
    for model in random_models(120) {
        let (chains, sites) = (15..18, model.size.spins() as usize);
        let mut expected = started(&model, chains.clone(), &CPU).spins().unwrap();
        let (spins, measured) = swept(&model, chains.clone(), &CPU);
        for ((state, chain), measured) in expected.chunks_mut(sites).zip(chains).zip(&measured) {
            for (sweep, temperature) in (0..).zip(TEMPERATURES) {
                oracle::sweep(&model, state, (SEED, chain as usize, sweep), temperature);
            }
            let (width, height) = (model.size.width, model.size.height);
            let sign = |site: usize| {
                1.0 - 2.0
                    * ((site % width + site / width % height + site / (width * height)) % 2) as f64
            };
            let mean = |weight: &dyn Fn(usize) -> f64| {
                (0..sites)
                    .map(|site| weight(site) * f64::from(state[site]))
                    .sum::<f64>()
                    / sites as f64
            };
            assert!(
                (measured.energy - oracle::energy(&model, state) / sites as f64).abs() < 1e-9,
                "{model:?}"
            );
            assert_eq!(
                (measured.magnetization, measured.staggered_magnetization),
                (mean(&|_| 1.0), mean(&sign)),
                "{model:?}"
            );
        }
        assert!(spins == expected, "{model:?}");
    }
}

#[test]
fn every_backend_gives_the_same_bits() {
    let mut engines = cpu_engines();
    engines.push(("GPU".into(), GPU.clone()));
    let small = GpuOptions {
        binding_bytes: Some(3000),
        shader_checks: true,
        ..Default::default()
    };
    engines.push(("GPU in shards, with checks".into(), gpu(small, None)));
    for model in random_models(120) {
        // Shards must hold one tile.
        let fits = model.size.depth.is_none() || model.size.width < 30;
        let expected = swept(&model, 30..71, &CPU);
        for (name, engine) in engines
            .iter()
            .filter(|(name, _)| fits || !name.contains("shards"))
        {
            assert!(
                swept(&model, 30..71, engine) == expected,
                "{name}: {model:?}"
            );
        }
    }
}

#[test]
fn a_large_lattice_is_the_same_on_any_threads_and_shards() {
    // Large enough for 32-row tiles, shared half-sweeps, and reading in windows.
    let model = Model::new("33002x16390".parse().unwrap());
    let state = |engine: &Engine| {
        let mut lattice = Lattice::new(&model, 0..1, SEED, engine).unwrap();
        lattice.restart(&Start::Up, 0.0).unwrap();
        lattice.sweep([3.0]).unwrap();
        (lattice.measure().unwrap(), lattice.state_hash().unwrap())
    };
    let expected = state(&cpu(EngineOptions {
        threads: Some(1),
        ..Default::default()
    }));
    assert_eq!(
        state(&cpu(EngineOptions {
            threads: Some(3),
            ..Default::default()
        })),
        expected
    );
    assert_eq!(
        state(&gpu(
            GpuOptions {
                binding_bytes: Some(7 << 20),
                ..Default::default()
            },
            None
        )),
        expected
    );
}

#[test]
fn a_chain_does_not_depend_on_which_others_run() {
    for size in ["6", "20x34", "4x4x4", "70"] {
        let model = Model::new(size.parse().unwrap());
        let ordered = |chains: Range<u32>| {
            let mut lattice = Lattice::new(&model, chains, SEED, &CPU).unwrap();
            lattice.restart(&Start::Auto, 2.0).unwrap();
            lattice.sweep([2.0; 3]).unwrap();
            lattice.spins().unwrap()
        };
        assert!(
            [ordered(0..5), ordered(5..6), ordered(6..600)].concat() == ordered(0..600),
            "{size}"
        );
    }
}

fn job(run: RunOptions) -> Job {
    Job {
        run,
        hash: true,
        ..Job::new(Model::new("520x130".parse().unwrap()))
    }
}

#[test]
fn whole_jobs_agree_at_any_batch_size() {
    let job = Job {
        measure_every: Some(3),
        ..job(RunOptions {
            schedule: Schedule::constant(3.0).ok(),
            ..run_options(SEED, 3, 500)
        })
    };
    let outcome = |engine: &Engine| {
        lattice::run(&job, engine, &Control::new())
            .map(|report| (report.observables, report.state_hash))
            .unwrap()
    };
    let expected = outcome(&CPU);
    assert!(expected.0.energy.error.is_some());
    for engine in cpu_engines()
        .into_iter()
        .map(|engine| engine.1)
        .chain([GPU.clone(), gpu(GpuOptions::default(), Some(7))])
    {
        assert_eq!(outcome(&engine), expected);
    }
}

#[test]
fn a_timed_run_is_repeated_by_its_settings() {
    for (schedule, sweeps) in [
        ("linear:from=4,to=0", None),
        ("geometric:from=4,alpha=1.000001", Some(1 << 30)),
        ("constant:at=3", None),
    ] {
        let timed = RunOptions {
            seed: Some(1),
            schedule: schedule.parse().ok(),
            sweeps,
            time_limit: Some(0.1),
            ..Default::default()
        };
        let first = lattice::run(&job(timed), &CPU, &Control::new()).unwrap();
        let settings = &first.settings;
        if settings.schedule.as_constant().is_none() {
            assert!(
                settings
                    .schedule
                    .temperatures(settings.sweeps)
                    .last()
                    .unwrap()
                    < 1e-9,
                "{schedule} was cut off hot"
            );
        }
        let again = RunOptions {
            schedule: settings.schedule.to_string().parse().ok(),
            ..run_options(1, 1, settings.sweeps)
        };
        let second = lattice::run(
            &Job {
                burn_in: Some(settings.burn_in),
                ..job(again)
            },
            &CPU,
            &Control::new(),
        )
        .unwrap();
        assert_eq!(
            (second.state_hash, second.observables.energy),
            (first.state_hash, first.observables.energy),
            "{schedule}"
        );
    }
}

#[test]
fn a_target_stops_every_backend_at_the_same_sweep() {
    let job = job(RunOptions {
        schedule: "linear:from=4,to=1".parse().ok(),
        target: Some(-1.0),
        ..run_options(1, 1, 1000)
    });
    let [first, second] =
        [&*CPU, &*GPU].map(|engine| lattice::run(&job, engine, &Control::new()).unwrap());
    assert_eq!(
        (first.stop, first.sweeps_done, &first.state_hash),
        (Stop::Target, second.sweeps_done, &second.state_hash)
    );
    assert!(first.sweeps_done < 1000 && first.lowest.energy <= -1.0);
}

#[test]
fn a_lost_device_is_an_error() {
    let engine = gpu(GpuOptions::default(), Some(5));
    let saboteur = engine.clone();
    let control = Control::new().on_progress(move |_| saboteur.destroy_device());
    for _ in 0..2 {
        let outcome = lattice::run(&job(run_options(1, 1, 100)), &engine, &control);
        assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
    }
}
