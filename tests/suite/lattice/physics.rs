//! Averages and distributions against exact answers.

use crate::support::*;
use heatbath::lattice::{self, Boundary, Job, Lattice, Model, Observables, Start, Update};
use heatbath::{Control, RunOptions, Schedule};

fn model(size: &str) -> Model {
    Model::new(size.parse().unwrap())
}

fn job(model: Model, temperature: f64, run: RunOptions) -> Job {
    Job {
        run: RunOptions {
            schedule: Schedule::constant(temperature).ok(),
            ..run
        },
        ..Job::new(model)
    }
}

fn averages(job: &Job) -> Observables {
    lattice::run(job, &CPU, &Control::new())
        .unwrap()
        .observables
}

/// Each state's probability, energy and magnetisation. Bit k of a state's index is site k.
fn enumerate(model: &Model, temperature: f64) -> Vec<(f64, f64, f64)> {
    let (sites, states) = (
        model.size.spins() as f64,
        crate::lattice_disorder::enumerate(model, 0, temperature),
    );
    let state = |((chance, energy), index): ((f64, f64), u32)| {
        (
            chance,
            energy / sites,
            2.0 * f64::from(index.count_ones()) / sites - 1.0,
        )
    };
    states.into_iter().zip(0..).map(state).collect()
}

/// Energy, |m|, specific heat, susceptibility and Binder cumulant.
fn exact_averages(model: &Model, temperature: f64) -> [f64; 5] {
    let (states, sites) = (enumerate(model, temperature), model.size.spins() as f64);
    let mean = |of: fn(f64, f64) -> f64| states.iter().map(|&(p, e, m)| p * of(e, m)).sum::<f64>();
    let (e, m, m2) = (mean(|e, _| e), mean(|_, m| m.abs()), mean(|_, m| m * m));
    let heat = sites * (mean(|e, _| e * e) - e * e) / temperature.powi(2);
    [
        e,
        m,
        heat,
        sites * (m2 - m * m) / temperature,
        1.0 - mean(|_, m| m.powi(4)) / (3.0 * m2 * m2),
    ]
}

fn listed(observed: &Observables) -> [heatbath::Estimate; 5] {
    [
        observed.energy,
        observed.abs_magnetization,
        observed.specific_heat,
        observed.susceptibility,
        observed.binder,
    ]
}

#[test]
fn state_histograms_match_enumeration() {
    const CHAINS: usize = 200_000;
    for (size, boundary, coupling, field, temperature) in [
        ("4x2", Boundary::Periodic, 1.0, 0.0, 4.0),
        ("2x4", Boundary::Periodic, -1.0, 0.8, 4.0),
        ("3x3", Boundary::Open, 1.0, -0.3, 2.5),
        ("2x2x2", Boundary::Periodic, 0.5, 0.0, 3.5),
        ("2x2x2", Boundary::Periodic, 0.5, 0.4, 3.5),
        ("1x3x3", Boundary::Open, -1.0, 0.0, 2.5),
    ] {
        for rule in [Update::Gibbs, Update::Metropolis] {
            let model = Model {
                boundary,
                coupling,
                field,
                rule,
                ..model(size)
            };
            let mut lattice = Lattice::new(&model, 0..CHAINS as u32, 1, &CPU).unwrap();
            lattice.restart(&Start::Random, 0.0).unwrap();
            lattice.sweep([temperature; 300]).unwrap();
            let exact = enumerate(&model, temperature);
            let mut counts = vec![0.0; exact.len()];
            for spins in lattice.spins().unwrap().chunks(model.size.spins() as usize) {
                counts[spins
                    .iter()
                    .rev()
                    .fold(0, |index, &spin| 2 * index + usize::from(spin > 0))] += 1.0;
            }
            assert_histogram(
                &counts,
                exact.iter().map(|state| state.0),
                &format!("{model:?}"),
            );
        }
    }
}

#[test]
fn energy_and_specific_heat_match_kaufman() {
    let Some(data) = public_data() else { return };
    for (seed, row) in (0..).zip(csv_rows(&data.join("ising-torus.csv"))) {
        let [width, _, temperature, energy, heat] =
            [0, 1, 2, 3, 4].map(|column| row[column].parse::<f64>().unwrap());
        let is_critical = (temperature - 2.27).abs() < 0.01;
        // At Tc the largest lattice needs millions of sweeps to forget its start.
        if is_critical && width > 100.0 {
            continue;
        }
        let (chains, sweeps) = if width > 100.0 {
            (1, 15_000)
        } else {
            (4, if is_critical { 600_000 } else { 50_000 })
        };
        let rule = if seed % 2 == 0 {
            Update::Gibbs
        } else {
            Update::Metropolis
        };
        let model = Model {
            rule,
            ..model(&format!("{}x{}", row[0], row[1]))
        };
        let observed = averages(&job(model, temperature, run_options(seed, chains, sweeps)));
        assert_agrees(observed.energy, energy, &format!("energy of {row:?}"));
        assert_agrees(
            observed.specific_heat,
            heat,
            &format!("specific heat of {row:?}"),
        );
    }
}

#[test]
fn order_matches_onsager_and_yang() {
    for (coupling, temperature) in [(1.0f64, 2.0), (1.0, 1.5), (-0.5, 1.05)] {
        let exact = (1.0 - (2.0 * coupling / temperature).sinh().powi(-4)).powf(0.125);
        let observed = averages(&job(
            Model {
                coupling,
                ..model("250x270")
            },
            temperature,
            run_options(1, 2, 20_000),
        ));
        assert_agrees(
            observed
                .abs_staggered_magnetization
                .unwrap_or(observed.abs_magnetization),
            exact,
            "order",
        );
    }
}

#[test]
fn error_bars_cover_the_truth_as_often_as_they_claim() {
    const SEEDS: u64 = 400;
    let (model, temperature) = (model("4"), 2.3);
    let exact = exact_averages(&model, temperature);
    for (chains, sweeps) in [(1, 20_000), (100, 1_000)] {
        let runs = (0..SEEDS).map(|seed| {
            listed(&averages(&job(
                model.clone(),
                temperature,
                run_options(seed, chains, sweeps),
            )))
        });
        let runs: Vec<_> = runs.filter(|run| run[0].error.is_some()).collect();
        assert!(
            runs.len() as f64 > 0.98 * SEEDS as f64,
            "only {} runs have errors",
            runs.len()
        );
        for (quantity, exact) in exact.iter().enumerate() {
            for (sigmas, claimed) in [(1.0, 0.6827), (2.0, 0.9545)] {
                let covers = |run: &&[heatbath::Estimate; 5]| {
                    (run[quantity].mean - exact).abs() <= sigmas * run[quantity].error.unwrap()
                };
                let share = runs.iter().filter(covers).count() as f64 / runs.len() as f64;
                let error = (claimed * (1.0 - claimed) / runs.len() as f64).sqrt();
                assert!(
                    (share - claimed).abs() < SIGMAS * error,
                    "{chains} chains, quantity {quantity}: {share} at {sigmas} sigma"
                );
            }
        }
    }
}

#[test]
fn chains_are_uncorrelated() {
    // Chains that shared random numbers would grow alike. These pairs share a word, or lie side by side.
    const PAIRS: usize = 2000;
    for (size, distance) in [("16", 1), ("16", 4), ("64", 1)] {
        let mut lattice = Lattice::new(&model(size), 0..8 * PAIRS as u32, 1, &CPU).unwrap();
        lattice.restart(&Start::Up, 0.0).unwrap();
        lattice.sweep([3.0; 200]).unwrap();
        let spins = lattice.spins().unwrap();
        let sites = spins.len() / (8 * PAIRS);
        let overlap = |eight: &[i8]| {
            eight[..sites]
                .iter()
                .zip(&eight[distance * sites..])
                .map(|(a, b)| f64::from(a * b))
                .sum::<f64>()
        };
        let overlaps: Vec<f64> = spins.chunks(8 * sites).map(overlap).collect();
        let error = overlaps
            .iter()
            .map(|overlap| overlap * overlap)
            .sum::<f64>()
            .sqrt();
        assert!(
            overlaps.iter().sum::<f64>().abs() < SIGMAS * error,
            "{size}, chains {distance} apart"
        );
    }
}

#[test]
fn the_ordered_start_has_its_boltzmann_odds() {
    let (model, temperature) = (
        Model {
            field: 0.01,
            ..model("4")
        },
        0.8,
    );
    let exact: f64 = enumerate(&model, temperature)
        .iter()
        .map(|state| state.0 * state.2)
        .sum();
    let mut lattice = Lattice::new(&model, 0..40_000, 1, &CPU).unwrap();
    lattice.restart(&Start::Auto, temperature).unwrap();
    let mean = lattice
        .measure()
        .unwrap()
        .iter()
        .map(|chain| chain.magnetization)
        .sum::<f64>()
        / 40_000.0;
    assert!(
        (mean - exact).abs() < SIGMAS / 200.0,
        "{mean} against {exact}"
    );
}

#[test]
fn metropolis_escapes_stripes_one_site_wide() {
    let folder = Folder::new();
    let stripes: Vec<i8> = (0..64)
        .map(|site| if site % 2 == 0 { 1 } else { -1 })
        .collect();
    let start = Start::File(folder.write_npy("stripes.npy", &[8, 8], npyz::Order::C, &stripes));
    for field in [0.0, 1e-12] {
        let model = Model {
            rule: Update::Metropolis,
            field,
            ..model("8")
        };
        assert!(
            averages(&Job {
                start: start.clone(),
                ..job(model, 1.0, run_options(1, 1, 500))
            })
            .energy
            .mean
                < -0.9
        );
    }
}

#[test]
fn runs_out_of_equilibrium_get_no_error_bars() {
    let cooling = RunOptions {
        schedule: "linear:from=3,to=2".parse().ok(),
        ..run_options(1, 1, 5000)
    };
    for (why, job) in [
        (
            "critical slowing down",
            job(model("512"), 2.269, run_options(1, 1, 5000)),
        ),
        (
            "stripes",
            Job {
                start: Start::Random,
                ..job(model("64"), 1.5, run_options(1, 40, 5000))
            },
        ),
        (
            "a sign that never turns",
            job(
                Model {
                    field: 2e-4,
                    ..model("64")
                },
                1.5,
                run_options(1, 1, 100_000),
            ),
        ),
        (
            "a Neel state that never turns",
            job(
                Model {
                    coupling: -1.0,
                    field: 0.5,
                    boundary: Boundary::Open,
                    ..model("9")
                },
                1.2,
                run_options(1, 1, 50_000),
            ),
        ),
        (
            "nothing moves",
            job(model("16"), 0.3, run_options(1, 1, 5000)),
        ),
        (
            "cooling",
            Job {
                run: cooling,
                burn_in: Some(100),
                ..Job::new(model("16"))
            },
        ),
    ] {
        let report = lattice::run(&job, &CPU, &Control::new()).unwrap();
        assert!(
            listed(&report.observables)
                .iter()
                .all(|estimate| estimate.error.is_none()),
            "{why}"
        );
        assert_eq!(report.warnings.len(), 1, "{why}");
    }
}
