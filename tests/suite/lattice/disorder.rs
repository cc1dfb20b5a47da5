//! Other geometries, disorder and tempering, against enumeration and exact results.

use super::enumeration::{Distribution, Sampling, assert_boltzmann};
use super::models::*;
use super::precision::{MARGIN, Thermodynamics, independent_samples};
use crate::support::*;
use heatbath::lattice::{Boundary, Geometry};
use heatbath::{Estimate, Ladder};

#[test]
fn state_histograms_match_enumeration() {
    let mut in_field = disordered("3x3", Geometry::Triangular, "", "");
    in_field.field = -0.2;
    let mut frustrated = disordered("4x2", Geometry::Triangular, "", "");
    frustrated.coupling = -1.0;
    frustrated.boundary = Boundary::Open;
    for (model, temperature) in [
        (plain("3x3"), 3.5),
        (in_field, 5.0),
        (frustrated, 2.0),
        (
            disordered("4x2", Geometry::Honeycomb, "diluted:p=0.8", ""),
            2.0,
        ),
        (glass("2x2x2", "pm"), 4.0),
        (
            disordered("3x3", Geometry::Square, "gaussian", "pm:p=0.7"),
            2.5,
        ),
    ] {
        for rule in RULES {
            let sampling = Sampling {
                rule,
                temperature,
                chains: 30_000,
                sweeps: 60,
            };
            assert_boltzmann(&model, sampling);
        }
    }
}

#[test]
fn tempering_matches_enumeration_where_plain_chains_stick() {
    /// Exchanges come every 8 sweeps, and a state crosses the six rungs in about as many of those.
    const INEFFICIENCY: f64 = 48.0;
    for (bonds, temperature) in [("pm", 0.4), ("gaussian", 0.25)] {
        let mut model = glass("4x4", bonds);
        model.field = 0.05;
        let mut job = job_at(temperature, run_options(1, 16, 40_000));
        job.ladder = Ladder::above(vec![0.5, 0.7, 1.0, 1.4, 2.0]);
        let found = run(&job, &model).results.observables;

        let distribution = Distribution::of(&model, 0, temperature);
        let exact = Thermodynamics {
            sites: 16.0,
            temperature,
            energy: distribution.energy(),
            specific_heat: distribution.specific_heat(),
        };
        let samples = independent_samples(&job.run, INEFFICIENCY);
        exact.assert_found(&found, samples, bonds);

        // A number between 0 and 1 with the mean q has at most the variance q (1 - q).
        let overlap = distribution.square_overlap();
        let error = (overlap * (1.0 - overlap) / (samples / 2.0)).sqrt();
        assert_agrees(
            found.overlap.unwrap().square,
            overlap,
            MARGIN * error,
            "overlap",
        );
    }
}

#[test]
fn averages_over_disorder_match_enumeration_of_other_samples() {
    const SAMPLES: u32 = 400;
    const TEMPERATURE: f64 = 1.5;
    let mut model = glass("3x3", "gaussian");
    model.disorder.replicas = Some(2);
    let job = job_at(TEMPERATURE, run_options(1, 2 * SAMPLES, 6000));
    let found = run(&job, &model).results.observables;
    let overlap = found.overlap.unwrap();

    // With ten times the samples, the exact mean's own error adds a twentieth.
    let others: Vec<[f64; 3]> = (1000..1000 + 10 * SAMPLES)
        .map(|sample| Distribution::of(&model, sample, TEMPERATURE))
        .map(|exact| {
            [
                exact.energy(),
                exact.specific_heat(),
                exact.square_overlap(),
            ]
        })
        .collect();
    let estimates = [found.energy, found.specific_heat, overlap.square];
    for (quantity, estimate) in estimates.into_iter().enumerate() {
        let values: Vec<f64> = others.iter().map(|sample| sample[quantity]).collect();
        let Estimate { mean, error } = mean_of(&values);
        let expected_error = error.unwrap() * 10f64.sqrt();
        assert_agrees(estimate, mean, MARGIN * expected_error, "the average");
    }

    let bin_width = 2.0 / 9.0;
    let bins = overlap.distribution.iter();
    let from_bins: f64 = bins
        .map(|bin| bin.overlap.powi(2) * bin.density * bin_width)
        .sum();
    assert!((from_bins - overlap.square.mean).abs() < overlap.square.error.unwrap());
}

#[test]
fn the_energy_on_the_nishimori_line_is_exact() {
    const SAMPLES: u32 = 128;
    for (size, p) in [
        ("32x32", 0.8),
        ("32x32", 0.95),
        ("8x8x8", 0.7),
        ("15x15", 0.8f64),
    ] {
        let mut model = glass(size, &format!("pm:p={p}"));
        model.disorder.replicas = Some(2);
        let temperature = 2.0 / (p / (1.0 - p)).ln();
        let report = run(
            &job_at(temperature, run_options(1, 2 * SAMPLES, 10_000)),
            &model,
        );

        // On this line the bonds are satisfied independently, each with the probability p.
        let bonds_per_site = model.size.sides().count() as f64;
        let exact = -bonds_per_site * (2.0 * p - 1.0);
        let variance = 4.0 * p * (1.0 - p) * bonds_per_site / model.size.spins() as f64;
        let error = (variance / f64::from(SAMPLES)).sqrt();
        assert_agrees(report.observables.energy, exact, MARGIN * error, size);
    }
}

#[test]
fn a_frozen_glass_gets_no_error_bars() {
    for (replicas, chains) in [(None, 1), (None, 8), (Some(2), 64)] {
        let mut model = glass("8x8x8", "pm");
        model.disorder.replicas = replicas;
        let report = run(&job_at(0.4, run_options(1, chains, 50_000)), &model);
        assert!(report.observables.energy.error.is_none(), "{chains} chains");
        assert_eq!(report.warnings.len(), 1, "{chains} chains");
    }
}

/// No measurement is ever due here, and the next one's sweep count must not wrap around to 0.
#[test]
fn a_glass_that_cools_and_is_measured_at_every_sweep_ends() {
    let model = glass("8", "pm");
    let mut job = job_along("linear:from=3,to=1", run_options(1, 8, 50));
    let by_default = run(&job, &model);
    job.measure_every = Some(1);
    let report = run(&job, &model);
    assert_eq!(report.sweeps_done, 50);
    assert_eq!(report.state_hash, by_default.state_hash);
    assert_eq!(report.observables.energy, by_default.observables.energy);
}
