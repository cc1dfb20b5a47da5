//! Samples, marginals and log Z against enumeration.

use crate::quadratic_solve::{grouped, index_of, random_model};
use crate::support::*;
use heatbath::quadratic::sample::{self, Job, Ladder, Report};
use heatbath::quadratic::{Domain, Model};
use heatbath::{Control, Engine, Rule, RunOptions, Scan, Schedule, exact};

fn job(temperature: f64, samples: u64) -> Job {
    let run = RunOptions {
        seed: Some(1),
        schedule: Schedule::constant(temperature).ok(),
        ..Default::default()
    };
    Job {
        run,
        samples,
        keep_states: true,
        ..Default::default()
    }
}

fn sample(model: &Model, job: &Job, engine: &Engine) -> Report {
    sample::run(model, job, engine, &Control::new()).unwrap()
}

#[track_caller]
fn assert_exact(model: &Model, report: &Report, what: &str) {
    let (temperature, variables) = (report.settings.temperature, model.ids().len());
    let (exact, weights) = (
        exact::enumerate(model, temperature, &CPU).unwrap(),
        exact::probabilities(&exact::energies(model).unwrap(), temperature),
    );
    assert!(report.warnings.is_empty(), "{what}: {:?}", report.warnings);
    assert_agrees(
        report.log_z.unwrap(),
        exact.log_z,
        &format!("{what}, log Z"),
    );
    assert_agrees(report.energy, exact.energy, &format!("{what}, energy"));
    for (variable, &marginal) in report.marginals.iter().enumerate() {
        assert_agrees(
            marginal,
            exact.marginals[variable],
            &format!("{what}, variable {variable}"),
        );
    }
    let mut counts = vec![0.0; weights.len()];
    report
        .states
        .chunks(variables)
        .for_each(|state| counts[index_of(state)] += 1.0);
    assert_eq!(counts.iter().sum::<f64>(), report.settings.samples as f64);
    assert_histogram(&counts, weights.iter().copied(), what);
}

/// Two ferromagnetic wells of unequal depth, with a barrier of about 40 T between them.
fn two_wells() -> Model {
    let core = (0..10).flat_map(|a| (0..a).map(move |b| (a, b, -0.8)));
    let loose = (10..14).map(|variable| (variable, variable - 10, 0.1 * (variable - 9) as f64));
    Model::new(
        Domain::Spin,
        (0..14).collect(),
        0.0,
        core.chain(loose).chain([(0, 0, 0.6)]),
    )
    .unwrap()
}

#[test]
fn small_models_match_enumeration() {
    let mut clamped = random_model(Domain::Spin, 11, 25, 3, |weight| weight);
    (clamped.restrictions.clamps, clamped.maximize) = (vec![(2, true), (7, false)], true);
    let mut pinned = random_model(Domain::Binary, 18, 60, 6, |weight| weight);
    (pinned.restrictions.permutations, pinned.restrictions.clamps) =
        (vec![(0..16).collect()], vec![(6, true)]);
    for (name, model, temperature) in [
        (
            "whole",
            random_model(Domain::Spin, 9, 16, 1, f64::signum),
            2.5,
        ),
        (
            "real",
            random_model(Domain::Binary, 9, 30, 2, |weight| weight),
            0.7,
        ),
        ("clamped", clamped, 1.3),
        (
            "groups",
            grouped(random_model(Domain::Spin, 14, 40, 4, |weight| weight)),
            2.0,
        ),
        ("clamped permutation", pinned, 1.0),
        (
            "penalties",
            random_model(Domain::Binary, 9, 30, 5, |weight| {
                if weight > 0.7 { 1e12 } else { weight }
            }),
            1.0,
        ),
    ] {
        for (rule, scan) in [
            (Rule::Gibbs, Scan::Systematic),
            (Rule::Metropolis, Scan::Systematic),
            (Rule::Gibbs, Scan::Random),
        ] {
            assert_exact(
                &model,
                &sample(
                    &model,
                    &Job {
                        rule,
                        scan,
                        ..job(temperature, 60_000)
                    },
                    &CPU,
                ),
                &format!("{name}, {rule:?}, {scan:?}"),
            );
        }
        assert_exact(
            &model,
            &sample(&model, &job(temperature, 10_000), &GPU),
            &format!("{name}, GPU"),
        );
    }
}

#[test]
fn two_wells_are_weighed_right_by_tempering() {
    let model = two_wells();
    let stuck = sample(
        &model,
        &Job {
            ladder: Ladder::Given(Vec::new()),
            run: RunOptions {
                time_limit: Some(0.3),
                ..job(1.0, 1).run
            },
            ..job(1.0, 500)
        },
        &CPU,
    );
    assert!(
        !stuck.warnings.is_empty()
            && stuck
                .marginals
                .iter()
                .all(|marginal| marginal.error.is_none())
    );
    for (engine, samples) in [(&*CPU, 20_000), (&*GPU, 2_000)] {
        let report = sample(&model, &job(1.0, samples), engine);
        assert_exact(&model, &report, "two wells");
        let rates = report.tempering.unwrap();
        assert!(
            rates.round_trip_rate > 0.0 && rates.swap_rates.iter().all(|&rate| rate > 0.2),
            "{rates:?}"
        );
    }
}

#[test]
fn a_well_that_random_starts_miss_is_found_or_flagged() {
    for visible in [5, 14] {
        let units = (1..=visible).flat_map(|unit| [(unit, unit, 8.0), (0, unit, -108.0)]);
        let terms = units.chain([(0, 0, 100.0 * visible as f64 - 5.0)]);
        let model = Model::new(Domain::Binary, (0..=visible as i64).collect(), 0.0, terms).unwrap();
        let report = sample(
            &model,
            &Job {
                run: RunOptions {
                    time_limit: Some(1.0),
                    ..job(1.0, 1).run
                },
                ..job(1.0, 200)
            },
            &CPU,
        );
        let odds = 5f64.exp() / (1.0 + (-8f64).exp()).powi(visible as i32);
        match report.marginals[0].error {
            Some(_) => assert_agrees(report.marginals[0], odds / (1.0 + odds), "the hidden unit"),
            None => assert!(!report.warnings.is_empty() && report.log_z.unwrap().error.is_none()),
        }
    }
}

#[test]
fn extreme_scales_are_right_or_flagged() {
    let pair = Model::new(Domain::Spin, vec![0, 1], 0.0, [(0, 1, -1.0), (0, 0, 0.1)]).unwrap();
    for temperature in [1e-2, 1e-6] {
        assert_agrees(
            sample(
                &pair,
                &Job {
                    log_z: false,
                    ..job(temperature, 100)
                },
                &CPU,
            )
            .marginals[0],
            -1.0,
            "a cold pair",
        );
    }
    let blurred = Model::new(
        Domain::Binary,
        vec![0, 1],
        0.0,
        [(0, 0, 1e20), (1, 1, -1.0)],
    )
    .unwrap();
    let report = sample(
        &blurred,
        &Job {
            log_z: false,
            ..job(1.0, 100)
        },
        &CPU,
    );
    assert!(
        report.marginals[1].error.is_none()
            && report
                .warnings
                .iter()
                .any(|warning| warning.contains("64 bits"))
    );
}

#[test]
fn settings_repeat_the_samples_on_any_backend_and_in_parts() {
    let model = two_wells();
    let first = sample(
        &model,
        &Job {
            log_z: false,
            ..job(1.0, 64)
        },
        &CPU,
    );
    let settings = &first.settings;
    let part = |first_chain, chains: u32, engine| {
        let run = RunOptions {
            first_chain,
            chains: Some(chains),
            ..job(1.0, 1).run
        };
        let (burn_in, thin, ladder) = (
            Some(settings.burn_in),
            Some(settings.thin),
            Ladder::Given(settings.ladder.clone()),
        );
        sample(
            &model,
            &Job {
                run,
                burn_in,
                thin,
                ladder,
                log_z: false,
                ..job(1.0, chains.into())
            },
            engine,
        )
        .states
    };
    assert_eq!(
        [part(0, 61, &CPU), part(61, 3, &GPU)].concat(),
        first.states
    );
}

#[test]
fn error_bars_cover_the_truth_as_often_as_they_claim() {
    // One spin in a field, tied to a second: <s> = -tanh(h), and Z = 4 cosh(h) cosh(J).
    const SEEDS: u64 = 300;
    let model = Model::new(Domain::Spin, vec![0, 1], 0.0, [(0, 0, 0.4), (0, 1, -1.2)]).unwrap();
    let run = |seed| {
        sample(
            &model,
            &Job {
                run: RunOptions {
                    seed: Some(seed),
                    ..Default::default()
                },
                ..Default::default()
            },
            &CPU,
        )
    };
    let estimates: Vec<_> = (0..SEEDS)
        .map(run)
        .map(|report| [report.marginals[0], report.log_z.unwrap()])
        .collect();
    for (quantity, exact) in [-0.4f64.tanh(), (4.0 * 0.4f64.cosh() * 1.2f64.cosh()).ln()]
        .into_iter()
        .enumerate()
    {
        let covered = estimates
            .iter()
            .filter(|run| (run[quantity].mean - exact).abs() <= run[quantity].error.unwrap())
            .count();
        let share = covered as f64 / SEEDS as f64;
        assert!(
            (share - 0.6827).abs() < SIGMAS * (0.6827 * 0.3173 / SEEDS as f64).sqrt(),
            "quantity {quantity}: {share}"
        );
    }
}

#[test]
fn sampling_refuses_to_anneal_and_takes_an_empty_model() {
    let empty = Model::new(Domain::Binary, Vec::new(), 3.0, []).unwrap();
    assert_eq!(sample(&empty, &job(2.0, 5), &CPU).log_z.unwrap().mean, -1.5);
    let cooling = Job {
        run: RunOptions {
            schedule: "linear:from=2,to=1".parse().ok(),
            ..Default::default()
        },
        ..Default::default()
    };
    assert!(
        sample::run(&empty, &cooling, &CPU, &Control::new())
            .is_err_and(|error| error.is_bad_input())
    );
}
