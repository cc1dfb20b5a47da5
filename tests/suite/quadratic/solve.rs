//! Ground states against enumeration and published values, and the same bits everywhere.

use crate::support::*;
use heatbath::gpu::GpuOptions;
use heatbath::quadratic::solve::{self, Job, Report, Round};
use heatbath::quadratic::{Domain, Model, ReadOptions, Restrictions};
use heatbath::{Annealing, Control, Engine, Error, Rule, RunOptions, Scan, Schedule, Stop, exact};
use rand::RngExt;

/// `weight` turns uniform numbers from -1 to 1 into weights.
pub fn random_model(
    domain: Domain,
    variables: usize,
    terms: usize,
    seed: u64,
    weight: fn(f64) -> f64,
) -> Model {
    let mut rng = rng(seed);
    let term = |_| {
        (
            rng.random_range(0..variables),
            rng.random_range(0..variables),
            weight(rng.random_range(-1.0..1.0)),
        )
    };
    Model::new(
        domain,
        (0..variables as i64).collect(),
        0.25,
        (0..terms).map(term),
    )
    .unwrap()
}

pub fn index_of(state: &[i8]) -> usize {
    state
        .iter()
        .rev()
        .fold(0, |index, &value| 2 * index + usize::from(value == 1))
}

pub fn grouped(mut model: Model) -> Model {
    model.restrictions = Restrictions {
        clamps: vec![(13, false)],
        one_hot: vec![vec![0, 12, 10, 13]],
        permutations: vec![(1..10).collect()],
    };
    model
}

fn seeded() -> Job {
    Job {
        run: RunOptions {
            seed: Some(1),
            ..Default::default()
        },
        ..Default::default()
    }
}

fn solve(model: &Model, job: &Job, engine: &Engine) -> Report {
    solve::run(model, job, engine, &Control::new()).unwrap()
}

#[test]
fn small_models_reach_their_ground_states() {
    let weights: [fn(f64) -> f64; 4] = [
        f64::signum,
        |weight| weight,
        // Twelve orders of magnitude apart, and spread over as many.
        |weight| {
            if weight.abs() > 0.85 {
                1e12 * weight.signum()
            } else {
                (20.0 * weight).round()
            }
        },
        |weight| weight.signum() * 1e12f64.powf(weight.abs()).round(),
    ];
    for seed in 0..96 {
        let domain = if seed % 8 < 4 {
            Domain::Spin
        } else {
            Domain::Binary
        };
        let mut model = random_model(
            domain,
            14,
            [12, 30, 90][seed as usize % 3],
            seed,
            weights[seed as usize % 4],
        );
        model.maximize = seed % 5 == 0;
        let model = if seed % 7 == 0 { grouped(model) } else { model };
        let (energies, report) = (
            exact::energies(&model).unwrap(),
            solve(&model, &seeded(), &CPU),
        );
        let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
        assert!(
            energies[index_of(&report.assignment)] - least < 1e-6,
            "seed {seed}: {} against {least}",
            report.value
        );
    }
}

/// A 10 x 10 assignment with a penalty on every row and column, and its optimum.
fn assignment(seed: u64, penalty: f64) -> (Model, f64) {
    let mut rng = rng(seed);
    let costs: Vec<f64> = (0..100).map(|_| rng.random_range(1..100).into()).collect();
    let mut best = vec![0.0; 1 << 10];
    for used in 1..best.len() {
        let (row, columns) = (
            used.count_ones() as usize - 1,
            (0..10).filter(|column| used >> column & 1 == 1),
        );
        best[used] = columns
            .map(|column| best[used ^ 1 << column] + costs[10 * row + column])
            .fold(f64::INFINITY, f64::min);
    }
    let clashes = (0..100)
        .flat_map(|a| (0..a).map(move |b| (a, b, 2.0 * penalty)))
        .filter(|&(a, b, _)| a / 10 == b / 10 || a % 10 == b % 10);
    let terms = (0..100)
        .map(|at| (at, at, costs[at] - 2.0 * penalty))
        .chain(clashes);
    (
        Model::new(Domain::Binary, (0..100).collect(), 20.0 * penalty, terms).unwrap(),
        best[1023],
    )
}

#[test]
fn an_assignment_is_solved_whether_declared_or_by_penalties() {
    for (seed, penalty) in [(1, 100.0), (3, 1e12)] {
        let (mut model, optimum) = assignment(seed, penalty);
        assert_eq!(
            solve(&model, &seeded(), &CPU).value,
            optimum,
            "penalty {penalty}"
        );
        model.restrictions.permutations.push((0..100).collect());
        assert_eq!(
            solve(&model, &seeded(), &CPU).value,
            optimum,
            "declared, penalty {penalty}"
        );
    }
}

#[test]
fn every_public_qubo_reaches_its_best_known_value() {
    let Some(data) = public_data() else { return };
    for row in csv_rows(&data.join("best_known.csv")).iter().filter(|row| {
        row[0].starts_with("qubo") || ["gset/G1", "gset/G11"].contains(&row[0].as_str())
    }) {
        let mut model = Model::read(
            &data.join(&row[0]),
            &ReadOptions {
                problem: row[1].parse().ok(),
                ..Default::default()
            },
        )
        .unwrap();
        assert!(
            row[2] == "qbsolv" || model.maximize == (row[3] == "max"),
            "{row:?}"
        );
        model.maximize = row[3] == "max";
        assert!(
            (solve(&model, &seeded(), &CPU).value - row[4].parse::<f64>().unwrap()).abs() < 1e-9,
            "{row:?}"
        );
    }
}

#[test]
fn empty_models_and_isolated_variables_work() {
    let empty = Model::new(Domain::Spin, Vec::new(), 2.5, []).unwrap();
    let loose = Model::new(
        Domain::Spin,
        vec![3, 7, 9],
        0.0,
        [(0, 0, 1.0), (2, 2, -2.0)],
    )
    .unwrap();
    for engine in [&*CPU, &*GPU] {
        assert_eq!(solve(&empty, &seeded(), engine).value, 2.5);
        assert_eq!(solve(&loose, &seeded(), engine).value, -3.0);
    }
}

#[test]
fn one_hub_or_one_tiny_weight_leaves_the_schedule_alone() {
    let schedule = |extra: Vec<(usize, usize, f64)>| {
        let torus = (0..400).flat_map(|site| {
            [
                (site, (site + 1) % 400, 1.0),
                (site, (site + 20) % 400, -1.0),
            ]
        });
        let model = Model::new(Domain::Spin, (0..401).collect(), 0.0, torus.chain(extra)).unwrap();
        solve(
            &model,
            &Job {
                run: run_options(1, 1, 1),
                ..seeded()
            },
            &CPU,
        )
        .settings
        .plan[0]
            .annealing
            .schedule
            .clone()
    };
    assert_eq!(schedule(vec![(0, 7, 1e-9)]), schedule(Vec::new()));
    assert_eq!(
        schedule((0..10).map(|site| (400, 30 * site, 500.0)).collect()),
        schedule(Vec::new())
    );
}

#[test]
fn every_backend_gives_the_same_chains() {
    let mut engines = cpu_engines();
    engines.push(("GPU".into(), GPU.clone()));
    engines.push((
        "GPU with checks".into(),
        gpu(
            GpuOptions {
                shader_checks: true,
                ..Default::default()
            },
            Some(7),
        ),
    ));
    let history = |model: &Model, job: &Job, engine: &Engine| {
        let folder = Folder::new();
        let report = solve(
            model,
            &Job {
                trace: Some(folder.path("t.csv")),
                ..job.clone()
            },
            engine,
        );
        (
            report.bits,
            report.assignment,
            csv_rows(&folder.path("t.csv"))
                .into_iter()
                .map(|row| row[1..].to_vec())
                .collect::<Vec<_>>(),
        )
    };
    for (bits, model) in [
        (16, random_model(Domain::Spin, 2500, 9000, 1, f64::signum)),
        (
            32,
            random_model(Domain::Binary, 300, 3000, 2, |weight| weight),
        ),
        (
            32,
            random_model(Domain::Spin, 170, 40_000, 3, |weight| {
                (1e4 * weight).round()
            }),
        ),
        (
            64,
            random_model(Domain::Spin, 300, 3000, 4, |weight| weight.powi(31)),
        ),
        (
            64,
            grouped(random_model(Domain::Binary, 200, 2000, 5, |weight| weight)),
        ),
    ] {
        for (rule, scan, schedule) in [
            (Rule::Metropolis, Scan::Systematic, None),
            (
                Rule::Gibbs,
                Scan::Random,
                "geometric:from=1e14,to=1e-3".parse().ok(),
            ),
        ] {
            let job = Job {
                run: RunOptions {
                    first_chain: 50,
                    schedule,
                    ..run_options(1 << 40, 50, 22)
                },
                rule: Some(rule),
                scan,
                ..seeded()
            };
            let expected = history(&model, &job, &CPU);
            assert_eq!(expected.0, bits);
            for (name, engine) in &engines {
                assert!(
                    history(&model, &job, engine) == expected,
                    "{name}, {bits} bits, {rule:?}"
                );
            }
        }
    }
}

#[test]
fn selection_is_the_same_everywhere_and_lowers_the_mean() {
    for model in [
        random_model(Domain::Spin, 600, 3000, 1, f64::signum),
        random_model(Domain::Spin, 150, 20_000, 1, f64::signum),
    ] {
        let means = |selects: bool, engine| {
            let (folder, annealing) = (
                Folder::new(),
                Annealing {
                    sweeps: 60,
                    schedule: Schedule::linear(8.0, 0.5).unwrap(),
                },
            );
            let plan = Some(vec![Round {
                chains: 256,
                annealing,
                selects,
            }]);
            solve(
                &model,
                &Job {
                    plan,
                    trace: Some(folder.path("t.csv")),
                    ..seeded()
                },
                engine,
            );
            csv_rows(&folder.path("t.csv"))
                .iter()
                .map(|row| row[5].parse().unwrap())
                .collect::<Vec<f64>>()
        };
        assert_eq!(means(true, &CPU), means(true, &GPU));
        assert!(means(true, &CPU).last() < means(false, &CPU).last());
    }
}

#[test]
fn a_timed_search_is_repeated_by_its_plan_and_a_target_stops_one() {
    let model = random_model(Domain::Spin, 3000, 12_000, 1, |weight| weight);
    let first = solve(
        &model,
        &Job {
            run: RunOptions {
                time_limit: Some(0.3),
                ..seeded().run
            },
            ..seeded()
        },
        &CPU,
    );
    let plan = serde_json::from_str(&serde_json::to_string(&first.settings.plan).unwrap()).unwrap();
    assert!(solve(&model, &Job { plan, ..seeded() }, &CPU).assignment == first.assignment);
    let aimed = solve(
        &model,
        &Job {
            run: RunOptions {
                target: Some(0.97 * first.value),
                ..seeded().run
            },
            ..seeded()
        },
        &CPU,
    );
    assert!(aimed.stop == Stop::Target && aimed.value <= 0.97 * first.value);
}

#[test]
fn a_lost_device_is_an_error() {
    let engine = gpu(GpuOptions::default(), Some(5));
    let saboteur = engine.clone();
    let control = Control::new().on_progress(move |_| saboteur.destroy_device());
    let outcome = solve::run(
        &random_model(Domain::Spin, 50, 500, 1, f64::signum),
        &seeded(),
        &engine,
        &control,
    );
    assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
}
