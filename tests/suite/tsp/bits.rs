//! The same settings give the same tour, wherever and however they run.

use crate::support::*;
use crate::tsp_search::{random_matrix, random_points, seeded, solve};
use heatbath::gpu::GpuOptions;
use heatbath::tsp::{self, Instance, Job};
use heatbath::{Control, Engine, Error, RunOptions};

fn points(cities: usize) -> Instance {
    Instance::from_points(&random_points(cities, 1)).unwrap()
}

/// The tour, and the mean of all chains at each look, which one wrong move in any would change.
fn history(instance: &Instance, job: &Job, engine: &Engine) -> (Vec<usize>, Vec<Vec<String>>) {
    let folder = Folder::new();
    let report = solve(
        instance,
        &Job {
            trace: Some(folder.path("t.csv")),
            ..job.clone()
        },
        engine,
    );
    let trace: Vec<_> = csv_rows(&folder.path("t.csv"))
        .into_iter()
        .map(|row| row[1..].to_vec())
        .collect();
    assert!(!trace.is_empty());
    (report.order, trace)
}

#[test]
fn every_backend_gives_the_same_chains() {
    let mut engines = cpu_engines();
    engines.push(("GPU".into(), GPU.clone()));
    let small = GpuOptions {
        binding_bytes: Some(140_000),
        workgroup_bytes: Some(1024),
        shader_checks: true,
        ..Default::default()
    };
    engines.push(("small GPU, with checks".into(), gpu(small, Some(9))));
    let cube: Vec<[f64; 3]> = random_points(1800, 2).as_flattened().as_chunks().0.into();
    let hot = "constant:at=1e9".parse().ok();
    for (instance, open, chains, schedule) in [
        (points(10), false, 40, None),
        (points(65), true, 7, None),
        (points(150), false, 3, hot),
        (points(1301), true, 10, None),
        (Instance::from_points(&cube).unwrap(), false, 2, None),
        (random_matrix(50, 1), false, 5, None),
        (random_matrix(21, 1), true, 5, None),
    ] {
        let job = Job {
            run: RunOptions {
                schedule,
                first_chain: 3,
                ..run_options(1 << 40, chains, 45)
            },
            open,
            no_merge: true,
            ..seeded()
        };
        let expected = history(&instance, &job, &CPU);
        for (name, engine) in &engines {
            assert!(
                history(&instance, &job, engine) == expected,
                "{name}, {} cities",
                instance.cities()
            );
        }
    }
}

#[test]
fn a_batch_longer_than_one_dispatch_is_finished() {
    // So hot that every proposal reverses a long section.
    let job = Job {
        run: RunOptions {
            schedule: "constant:at=1e9".parse().ok(),
            ..run_options(1, 2, 8)
        },
        no_merge: true,
        ..seeded()
    };
    assert!(
        history(&points(3000), &job, &gpu(GpuOptions::default(), Some(8)))
            == history(&points(3000), &job, &CPU)
    );
}

#[test]
fn pieces_merges_and_windows_are_the_same_everywhere() {
    let plan = r#"[{"pieces": {"cities": 200, "cut_every": 7, "annealing": {"sweeps": 30, "schedule": "linear:from=0.01,to=0"}}},
        {"windows": {"cities": 200, "chains": 6, "count": 5}},
        {"round": {"chains": 12, "merged": 10, "generations": 999, "annealing": {"sweeps": 20, "schedule": "linear:from=0.005,to=0"}}}]"#;
    let (instance, job) = (
        points(1200),
        Job {
            open: true,
            plan: serde_json::from_str(plan).unwrap(),
            ..seeded()
        },
    );
    let expected = history(&instance, &job, &GPU);
    for (name, engine) in cpu_engines() {
        assert!(history(&instance, &job, &engine) == expected, "{name}");
    }
}

#[test]
fn the_default_search_does_not_depend_on_threads() {
    let expected = history(&points(400), &seeded(), &CPU);
    for (name, engine) in cpu_engines() {
        assert!(
            history(&points(400), &seeded(), &engine) == expected,
            "{name}"
        );
    }
}

#[test]
fn chains_split_over_runs_find_what_they_find_together() {
    let length = |first_chain, chains| {
        let job = Job {
            run: RunOptions {
                first_chain,
                ..run_options(1, chains, 300)
            },
            no_merge: true,
            ..seeded()
        };
        solve(&points(200), &job, &CPU).length
    };
    assert_ne!(length(0, 5), length(5, 7));
    assert_eq!(length(0, 5).min(length(5, 7)), length(0, 12));
}

#[test]
fn a_timed_search_is_repeated_by_its_plan() {
    for (cities, no_merge) in [(900, false), (900, true), (9_000, false), (20_000, true)] {
        let timed = Job {
            run: RunOptions {
                time_limit: Some(0.4),
                ..seeded().run
            },
            no_merge,
            ..seeded()
        };
        let first = solve(&points(cities), &timed, &CPU);
        let plan =
            serde_json::from_str(&serde_json::to_string(&first.settings.plan).unwrap()).unwrap();
        assert!(
            solve(&points(cities), &Job { plan, ..seeded() }, &CPU).order == first.order,
            "{:?}",
            first.settings
        );
    }
}

#[test]
fn a_lost_device_is_an_error() {
    let engine = gpu(GpuOptions::default(), Some(5));
    let saboteur = engine.clone();
    let outcome = tsp::run(
        &points(50),
        &seeded(),
        &engine,
        &Control::new().on_progress(move |_| saboteur.destroy_device()),
    );
    assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
}
