//! A run that is stopped at any moment goes on, on either backend, to the same end.

use crate::command::{command, json};
use crate::support::*;
use heatbath::density::{mcmc, minimize};
use heatbath::lattice::{self, Model, scan};
use heatbath::quadratic::{self, sample, solve};
use heatbath::{Checkpoint, Control, Engine, EngineOptions, Result, RunOptions, Schedule, tsp};
use rand::RngExt;
use serde_json::Value;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A report without what the clock or the device sets.
fn timeless(mut report: Value) -> Value {
    let is_timed = |key: &str| {
        ["second", "_per_ns", "device", "backend"]
            .iter()
            .any(|part| key.contains(part))
    };
    report
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !is_timed(key));
    report
}

/// Interrupts a job at several moments, the last of them late, and resumes it. `files` must come out the same too.
fn check<R: serde::Serialize>(
    files: &[&Path],
    other: &Engine,
    run: impl Fn(&Engine, &Control) -> Result<R>,
) {
    let (folder, engine) = (
        Folder::new(),
        cpu(EngineOptions {
            batch_sweeps: Some(7),
            ..Default::default()
        }),
    );
    let outcome = |engine: &Engine, control: &Control| {
        let report = timeless(serde_json::to_value(run(engine, control).unwrap()).unwrap());
        (
            report,
            Vec::from_iter(files.iter().map(|file| std::fs::read(file).unwrap())),
        )
    };
    let stopping = |after: usize, calls: Arc<AtomicUsize>| {
        let (control, clock) = (Control::new(), calls);
        control.clone().on_progress(move |_| {
            if clock.fetch_add(1, Ordering::Relaxed) == after {
                control.interrupt();
            }
        })
    };
    let calls = Arc::new(AtomicUsize::new(0));
    let (expected, path) = (
        outcome(&engine, &stopping(usize::MAX, calls.clone())),
        folder.path("saved"),
    );
    for (part, resumer) in [
        (0.0, &engine),
        (0.3, &engine),
        (0.6, &engine),
        (0.8, &engine),
        (0.9, other),
    ] {
        let after = (part * calls.load(Ordering::Relaxed) as f64) as usize;
        let first = run(
            &engine,
            &stopping(after, Arc::default())
                .saving(&path, 1e9, "a note".into())
                .unwrap(),
        )
        .unwrap();
        assert_eq!(serde_json::to_value(first).unwrap()["stop"], "interrupted");
        let checkpoint = Checkpoint::read(&path).unwrap();
        assert_eq!(checkpoint.note, "a note");
        let later = Arc::new(AtomicUsize::new(0));
        let resumed = outcome(
            resumer,
            &stopping(usize::MAX, later.clone()).resuming(checkpoint),
        );
        assert!(
            resumed == expected,
            "after {part}: {} against {}",
            resumed.0,
            expected.0
        );
        assert!(
            part != 0.8 || later.load(Ordering::Relaxed) < calls.load(Ordering::Relaxed),
            "the run began again"
        );
    }
}

#[test]
fn lattices_resume_with_their_averages_traces_and_movies() {
    let folder = Folder::new();
    let [trace, movie, correlation] = ["a.csv", "a.gif", "b.csv"].map(|name| folder.path(name));
    for (size, bonds, ladder) in [
        ("70x66", "", vec![]),
        ("6x4x4", "pm", vec![3.5, 4.0]),
        ("9x5", "gaussian", vec![]),
    ] {
        let mut job = lattice::Job {
            ladder,
            hash: true,
            movie_every: Some(50),
            ..lattice::Job::new(Model::new(size.parse().unwrap()))
        };
        job.run = RunOptions {
            schedule: Schedule::constant(3.0).ok(),
            ..run_options(1, 20, 600)
        };
        (job.model.disorder.bonds, job.model.disorder.replicas) =
            (bonds.parse().ok(), (bonds == "pm").then_some(2));
        (job.trace, job.movie, job.correlation) = (
            Some(trace.clone()),
            Some(movie.clone()),
            Some(correlation.clone()),
        );
        check(&[&trace, &movie, &correlation], &GPU, |engine, control| {
            lattice::run(&job, engine, control)
        });
    }
}

#[test]
fn scans_resume() {
    let mut job = scan::Job {
        temperatures: vec![2.0, 2.6],
        precision: Some(0.0),
        turns: Some(12),
        ..scan::Job::new(Model::new("4".parse().unwrap()))
    };
    (job.sizes, job.run.seed) = (vec![job.model.size, "6".parse().unwrap()], Some(1));
    check(&[], &CPU, |engine, control| {
        scan::run(&job, engine, control)
    });
}

#[test]
fn tours_resume_in_every_kind_of_step() {
    let instance = tsp::Instance::from_points(&crate::tsp_search::random_points(300, 1)).unwrap();
    let annealing = r#"{"sweeps": 60, "schedule": "geometric:from=0.02,to=0.002"}"#;
    for plan in [
        format!(
            r#"[{{"round": {{"chains": 8, "annealing": {annealing}, "merged": 8, "generations": 99}}}}]"#
        ),
        format!(
            r#"[{{"pieces": {{"cities": 64, "cut_every": 16, "annealing": {annealing}}}}}, {{"windows": {{"cities": 64, "chains": 4, "count": 99}}}}]"#
        ),
        format!(
            r#"[{{"round": {{"chains": 3, "annealing": {annealing}, "merged": 0, "generations": 0}}}}]"#
        ),
    ] {
        let job = tsp::Job {
            plan: serde_json::from_str(&plan).unwrap(),
            run: RunOptions {
                seed: Some(1),
                ..Default::default()
            },
            ..Default::default()
        };
        check(&[], &GPU, |engine, control| {
            tsp::run(&instance, &job, engine, control)
        });
    }
}

fn glass(variables: usize) -> quadratic::Model {
    let mut rng = rng(1);
    let term = |_| {
        (
            rng.random_range(0..variables),
            rng.random_range(0..variables),
            rng.random_range(-1.0..1.0),
        )
    };
    quadratic::Model::new(
        quadratic::Domain::Spin,
        (0..variables as i64).collect(),
        0.0,
        (0..4 * variables).map(term),
    )
    .unwrap()
}

#[test]
fn searches_and_samples_resume() {
    let (folder, model, run) = (
        Folder::new(),
        glass(30),
        RunOptions {
            seed: Some(1),
            ..Default::default()
        },
    );
    let job = solve::Job {
        run: run.clone(),
        ..Default::default()
    };
    check(&[], &GPU, |engine, control| {
        solve::run(&model, &job, engine, control)
    });
    let (output, ladder) = (Some(folder.path("a.npy")), sample::Ladder::Given(vec![3.0]));
    let run = RunOptions {
        chains: Some(16),
        schedule: Schedule::constant(2.0).ok(),
        ..run
    };
    let job = sample::Job {
        run,
        output,
        ladder,
        samples: 3000,
        log_z: false,
        ..Default::default()
    };
    check(&[&folder.path("a.npy")], &GPU, |engine, control| {
        sample::run(&model, &job, engine, control)
    });
}

#[test]
fn learning_resumes_within_a_list_of_epsilons() {
    let game = include_str!("../../examples/games/wifi.toml")
        .parse()
        .unwrap();
    let job = heatbath::game::learn::Job {
        run: run_options(1, 20, 2000),
        epsilons: vec![0.3, 0.1],
        ..Default::default()
    };
    check(&[], &GPU, |engine, control| {
        heatbath::game::learn::run(&game, &job, engine, control)
    });
}

/// Formulas have the same bits only on the CPU.
#[test]
fn densities_and_costs_resume() {
    let run = RunOptions {
        seed: Some(1),
        ..Default::default()
    };
    let model = "log_density = '-(x^2 - 4)^2'\nvariables.x = {}"
        .parse()
        .unwrap();
    let job = mcmc::Job {
        run: run.clone(),
        tempering: Some(true),
        samples: Some(100),
        ..Default::default()
    };
    check(&[], &CPU, |engine, control| {
        mcmc::run(&model, &job, engine, control)
    });
    let (model, job) = (
        "cost = 'abs(x - 1)'\nvariables.x = {}".parse().unwrap(),
        minimize::Job {
            run,
            ..Default::default()
        },
    );
    check(&[], &CPU, |engine, control| {
        minimize::run(&model, &job, engine, control)
    });
}

#[test]
fn a_killed_command_resumes_and_a_damaged_or_foreign_checkpoint_is_refused() {
    let folder = Folder::new();
    let arguments =
        "lattice --size 128 --schedule linear:from=3,to=2 --sweeps 300000 --backend cpu --json";
    let mut child = command(&folder, arguments)
        .args(["--checkpoint", "saved", "--checkpoint-every", "0"])
        .spawn()
        .unwrap();
    while folder.path("saved").metadata().map_or(0, |file| file.len()) < 2000 {
        std::thread::yield_now();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let saved = std::fs::read(folder.path("saved")).unwrap();
    let resumed = json(
        &command(&folder, "resume saved --threads 1 --checkpoint-every 9")
            .output()
            .unwrap(),
    );
    let whole = command(&folder, arguments)
        .args(["--seed", &resumed["seed"].to_string()])
        .output()
        .unwrap();
    assert_eq!(timeless(resumed), timeless(json(&whole)));

    for at in [3, 22, saved.len() / 2, saved.len() - 1] {
        let mut flipped = saved.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &saved[..at]] {
            folder.write("damaged", damaged);
            let output = command(&folder, "resume damaged").output().unwrap();
            assert!(
                output.status.code() == Some(2)
                    && String::from_utf8_lossy(&output.stderr).contains("is damaged"),
                "{output:?}"
            );
        }
    }

    folder.write("ring", "3 3\n1 2 1\n2 3 1\n3 1 1\n");
    assert!(
        command(&folder, "solve ring --checkpoint saved")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(
        Checkpoint::read(&folder.path("saved.old"))
            .unwrap()
            .note
            .contains("lattice")
    );
    folder.write("ring", "3 3\n1 2 1\n2 3 1\n3 1 2\n");
    assert!(
        String::from_utf8_lossy(&command(&folder, "resume saved").output().unwrap().stderr)
            .contains("an input has changed")
    );
}

/// Each was saved in mid-run by a release, and `expected.json` has what that release ended with.
#[test]
fn checkpoints_of_every_format_version_still_resume() {
    let (fixtures, mut resumed) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checkpoints"),
        0,
    );
    for version in fixtures
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let folder = Folder::new();
        for file in version.read_dir().unwrap().map(std::io::Result::unwrap) {
            std::fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
        }
        let expected: Value =
            serde_json::from_slice(&std::fs::read(folder.path("expected.json")).unwrap()).unwrap();
        for (name, results) in expected.as_object().unwrap() {
            let report = json(
                &command(&folder, &format!("resume {name} --checkpoint-every 99"))
                    .output()
                    .unwrap(),
            );
            results
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(key, value)| assert_eq!(&report[key], value, "{name}: {key}"));
            resumed += 1;
        }
    }
    assert!(resumed >= 5);
}
