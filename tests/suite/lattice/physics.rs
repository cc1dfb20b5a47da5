//! Averages and distributions of uniform lattices against exact answers.

use super::enumeration::{Distribution, Sampling, assert_boltzmann};
use super::models::*;
use super::precision::{MARGIN, Torus, independent_samples};
use crate::support::*;
use heatbath::lattice::{Boundary, Job, Lattice, Model, Observables, Start};
use heatbath::{Rule, Warning, WarningKind};

fn uniform(size: &str, boundary: Boundary, coupling: f64, field: f64) -> Model {
    let mut model = plain(size);
    model.boundary = boundary;
    model.coupling = coupling;
    model.field = field;
    model
}

#[test]
fn state_histograms_match_enumeration() {
    for (model, temperature) in [
        (uniform("4x2", Boundary::Periodic, 1.0, 0.0), 4.0),
        (uniform("2x4", Boundary::Periodic, -1.0, 0.8), 4.0),
        (uniform("3x3", Boundary::Open, 1.0, -0.3), 2.5),
        (uniform("2x2x2", Boundary::Periodic, 0.5, 0.0), 3.5),
        (uniform("2x2x2", Boundary::Periodic, 0.5, 0.4), 3.5),
        (uniform("1x3x3", Boundary::Open, -1.0, 0.0), 2.5),
    ] {
        for rule in LOCAL_RULES {
            let sampling = Sampling {
                rule,
                temperature,
                chains: 200_000,
                sweeps: 300,
            };
            assert_boltzmann(&model, sampling);
        }
    }
}

/// About the sweeps of local updates for each independent sample of the energy. They grow with the
/// correlation length, which the lattice's size limits at the critical point.
fn local_inefficiency(torus: &Torus) -> f64 {
    if torus.is_critical() {
        4.0 + torus.exact.sites / 8.0
    } else {
        4.0 / torus.distance()
    }
}

#[test]
fn energy_and_specific_heat_match_kaufman() {
    let Some(tori) = Torus::all() else { return };
    for (index, torus) in tori.iter().enumerate() {
        let seed = index as u64;
        let is_large = torus.exact.sites > 1e4;
        let options = match (is_large, torus.is_critical()) {
            // This one needs millions of sweeps to forget its start.
            (true, true) => continue,
            (true, false) => run_options(seed, 1, 15_000),
            (false, true) => run_options(seed, 4, 600_000),
            (false, false) => run_options(seed, 4, 50_000),
        };
        let samples = independent_samples(&options, local_inefficiency(torus));
        let mut job = job_at(torus.exact.temperature, options);
        job.rule = Some(LOCAL_RULES[index % 2]);
        let report = run(&job, &plain(&torus.size));
        let what = format!("{} at {}", torus.size, torus.exact.temperature);
        torus
            .exact
            .assert_found(&report.observables, samples, &what);
    }
}

#[test]
fn clusters_match_kaufman_at_the_critical_point() {
    let Some(mut tori) = Torus::all() else { return };
    tori.retain(|torus| torus.is_critical() && torus.exact.sites < 1e4);
    assert!(!tori.is_empty());
    for torus in tori {
        let options = run_options(1, 2, 30_000);
        // Cluster updates need about ten sweeps for an independent sample, at any of these sizes.
        let samples = independent_samples(&options, 10.0);
        let mut job = job_at(torus.exact.temperature, options);
        job.rule = Some(Rule::Cluster);
        let report = run(&job, &plain(&torus.size));
        torus
            .exact
            .assert_found(&report.observables, samples, &torus.size);
    }
}

#[test]
fn order_matches_onsager_and_yang() {
    for (coupling, temperature) in [(1.0f64, 2.0), (1.0, 1.5), (-0.5, 1.05)] {
        let model = uniform("250x270", Boundary::Periodic, coupling, 0.0);
        let job = job_at(temperature, run_options(1, 2, 20_000));
        let found = run(&job, &model).results.observables;
        let order = found
            .abs_staggered_magnetization
            .unwrap_or(found.abs_magnetization);

        // Below the critical point, N times the variance is 0.026 t^(-7/4), and relaxation takes
        // about 0.1 t^(-2.2) sweeps.
        let t = 1.0 - temperature / model.critical_temperature().unwrap();
        let variance = 0.026 * t.powf(-1.75) / model.size.spins() as f64;
        let samples = independent_samples(&job.run, 1.0 + 0.2 * t.powf(-2.2));
        let exact = (1.0 - (2.0 * coupling / temperature).sinh().powi(-4)).powf(0.125);
        assert_agrees(order, exact, MARGIN * (variance / samples).sqrt(), "order");
    }
}

/// The share of the runs in which one of the basic averages lies within so many errors of the truth.
fn coverage(runs: &[Observables], quantity: usize, exact: f64, sigmas: f64) -> f64 {
    let covers = |run: &&Observables| {
        let (_, estimate) = run.basic()[quantity];
        (estimate.mean - exact).abs() <= sigmas * estimate.error.unwrap()
    };
    runs.iter().filter(covers).count() as f64 / runs.len() as f64
}

#[test]
fn error_bars_cover_the_truth_as_often_as_they_claim() {
    const SEEDS: u64 = 400;
    const TEMPERATURE: f64 = 2.3;
    let model = plain("4");
    let exact = Distribution::of(&model, 0, TEMPERATURE).basic_averages();
    for (chains, sweeps) in [(1, 20_000), (100, 1_000)] {
        let runs: Vec<Observables> = (0..SEEDS)
            .map(|seed| job_at(TEMPERATURE, run_options(seed, chains, sweeps)))
            .map(|job| run(&job, &model).results.observables)
            .filter(|found| found.energy.error.is_some())
            .collect();
        let count = runs.len() as f64;
        assert!(count > 0.98 * SEEDS as f64, "only {count} runs have errors");
        for (quantity, &exact) in exact.iter().enumerate() {
            for (sigmas, claimed) in [(1.0, 0.6827), (2.0, 0.9545)] {
                let share = coverage(&runs, quantity, exact, sigmas);
                let error = (claimed * (1.0 - claimed) / count).sqrt();
                assert!(
                    (share - claimed).abs() < SIGMAS * error,
                    "{chains} chains, quantity {quantity}: {share} at {sigmas} sigma"
                );
            }
        }
    }
}

/// Chains that shared random numbers would grow alike. These pairs share a word, or lie side by side.
#[test]
fn chains_are_uncorrelated() {
    const PAIRS: u32 = 2000;
    const CHAINS_PER_PAIR: u32 = 8;
    for (size, distance) in [("16", 1), ("16", 4), ("64", 1)] {
        let model = plain(size);
        let sites = model.size.spins() as usize;
        let chains = 0..CHAINS_PER_PAIR * PAIRS;
        let mut lattice = Lattice::new(&model, Rule::Gibbs, chains, 1, &CPU).unwrap();
        lattice.restart(&Start::Up, 0.0).unwrap();
        let spins = swept(lattice, &[3.0; 200]).spins;

        let mut sum = 0.0;
        let mut squares = 0.0;
        for group in spins.chunks(CHAINS_PER_PAIR as usize * sites) {
            let pairs = group[..sites].iter().zip(&group[distance * sites..]);
            let overlap: f64 = pairs.map(|(a, b)| f64::from(a * b)).sum();
            sum += overlap;
            squares += overlap * overlap;
        }
        assert!(
            sum.abs() < SIGMAS * squares.sqrt(),
            "{size}, chains {distance} apart"
        );
    }
}

#[test]
fn the_ordered_start_has_its_boltzmann_odds() {
    const CHAINS: u32 = 40_000;
    const TEMPERATURE: f64 = 0.8;
    let model = uniform("4", Boundary::Periodic, 1.0, 0.01);
    let exact = Distribution::of(&model, 0, TEMPERATURE).mean(|state| state.magnetization);
    let mut lattice = Lattice::new(&model, Rule::Gibbs, 0..CHAINS, 1, &CPU).unwrap();
    lattice.restart(&Start::Auto, TEMPERATURE).unwrap();
    let chains = lattice.measure().unwrap();
    let signs: Vec<f64> = chains.iter().map(|chain| chain.magnetization).collect();
    assert_agrees(
        mean_of(&signs),
        exact,
        MARGIN / f64::from(CHAINS).sqrt(),
        "the sign",
    );
}

#[test]
fn metropolis_escapes_stripes_one_site_wide() {
    let mut job = job_at(1.0, run_options(1, 1, 500));
    job.rule = Some(Rule::Metropolis);
    job.start = Start::given(vec![8, 8], &[1, -1].repeat(32)).unwrap();
    for field in [0.0, 1e-12] {
        let report = run(&job, &uniform("8", Boundary::Periodic, 1.0, field));
        assert!(report.observables.energy.mean < -0.9);
    }
}

#[track_caller]
fn warnings_without_error_bars(job: &Job, model: &Model) -> Vec<Warning> {
    let report = run(job, model);
    for (name, estimate) in report.observables.basic() {
        assert!(estimate.error.is_none(), "{name}");
    }
    report.warnings
}

#[track_caller]
fn assert_no_error_bars(job: &Job, model: &Model) {
    let warnings = warnings_without_error_bars(job, model);
    assert_eq!(warnings.len(), 1);
    assert_eq!(warnings[0].kind, WarningKind::NotEquilibrated);
}

#[test]
fn critical_slowing_down_gets_no_error_bars() {
    assert_no_error_bars(&job_at(2.269, run_options(1, 1, 5000)), &plain("512"));
}

#[test]
fn a_quench_gets_no_error_bars_and_no_warning() {
    let mut job = job_at(1.5, run_options(1, 40, 5000));
    job.start = Start::Random;
    assert_eq!(warnings_without_error_bars(&job, &plain("64")), []);
    let to_zero = job_at(0.0, run_options(1, 1, 100));
    assert_eq!(warnings_without_error_bars(&to_zero, &plain("64")), []);
}

#[test]
fn a_sign_that_never_turns_gets_no_error_bars() {
    let ferromagnet = uniform("64", Boundary::Periodic, 1.0, 2e-4);
    assert_no_error_bars(&job_at(1.5, run_options(1, 1, 100_000)), &ferromagnet);
    let antiferromagnet = uniform("9", Boundary::Open, -1.0, 0.5);
    assert_no_error_bars(&job_at(1.2, run_options(1, 1, 50_000)), &antiferromagnet);
}

#[test]
fn a_state_that_never_changes_gets_no_error_bars() {
    assert_no_error_bars(&job_at(0.3, run_options(1, 1, 5000)), &plain("16"));
}

#[test]
fn cooling_gets_no_error_bars_and_no_warning() {
    let mut job = job_along("linear:from=3,to=2", run_options(1, 1, 5000));
    job.burn_in = Some(100);
    assert_eq!(warnings_without_error_bars(&job, &plain("16")), []);
}

#[test]
fn the_advice_to_a_short_run_gives_error_bars() {
    // The last of each row is whether clusters are faster.
    let cases = [
        ("64", 2.269, true),
        ("8x8x8", 4.5, false),
        ("48", 4.0, false),
    ];
    for (size, temperature, favours_clusters) in cases {
        let model = plain(size);
        let mut job = job_at(temperature, run_options(1, 1, 30));
        let advice = warnings_without_error_bars(&job, &model)[0].to_string();
        assert_eq!(
            advice.contains("`rule` = cluster"),
            favours_clusters,
            "{advice}"
        );

        let lengths: Vec<u64> = advice.split(' ').flat_map(str::parse).collect();
        assert_eq!(lengths.len(), 1 + usize::from(favours_clusters), "{advice}");
        for (sweeps, rule) in lengths.into_iter().zip([Rule::Gibbs, Rule::Cluster]) {
            job.run.sweeps = Some(sweeps);
            job.rule = Some(rule);
            assert_eq!(run(&job, &model).warnings, [], "{advice}");
        }
    }
}
