//! Correlations and the size of domains, in memory.

use super::models::*;
use super::precision::{MARGIN, independent_samples};
use crate::support::*;
use heatbath::lattice::{Boundary, Job, Model, Report, Start};
use heatbath::{Context, Job as _, Rule, Wants};

fn run_wanting(job: &Job, model: &Model, mut wants: Wants) -> Report {
    job.run_observed(model, &Context::new(&CPU), &mut wants)
        .unwrap()
}

#[test]
fn a_ring_has_its_exact_correlations() {
    const SITES: f64 = 200.0;
    let mut wants = Wants::default();
    wants.correlations = true;
    for (coupling, boundary) in [(1.0f64, Boundary::Periodic), (-1.0, Boundary::Open)] {
        let mut model = plain("200x1");
        model.coupling = coupling;
        model.boundary = boundary;
        let mut job = job_at(1.0, run_options(1, 16, 20_000));
        job.rule = Some(Rule::Cluster);
        let found = run_wanting(&job, &model, wants)
            .results
            .correlations
            .unwrap();
        assert_eq!(found.correlation.last().unwrap().distance, 100);

        // Products of spins are alike over about a correlation length, and at least half the sites
        // have a partner. Correlations are measured at every second sweep.
        let decay = coupling.abs().tanh();
        let length = decay.sqrt() / (1.0 - decay);
        let samples = independent_samples(&job.run, 2.0);
        let error = (length / (SITES / 2.0) / samples).sqrt();
        for point in &found.correlation[1..] {
            let exact = decay.powi(point.distance as i32);
            let what = format!("distance {}", point.distance);
            assert_agrees(point.value, exact, MARGIN * error, &what);
        }
        if boundary == Boundary::Periodic {
            // The ratio of the two modes has the variance 3, and exceeds 1 by (k length)².
            let wave_number = std::f64::consts::TAU / SITES;
            let error = (3.0 / samples).sqrt() / (2.0 * wave_number.powi(2) * length);
            assert_agrees(
                found.correlation_length,
                length,
                MARGIN * error,
                "the length",
            );
        }
    }
}

#[test]
fn domains_grow_as_the_root_of_time() {
    let mut wants = Wants::default();
    wants.domains = true;
    let mut job = job_at(1.0, run_options(1, 4, 100));
    job.start = Start::Random;
    let report = run_wanting(&job, &plain("600x500"), wants);
    assert!(report.correlations.is_none());
    let sizes = report.results.domain_sizes.unwrap();
    let size_after = |sweep| {
        sizes
            .iter()
            .find(|size| size.sweep == sweep)
            .unwrap()
            .domain_size
    };
    // Allen and Cahn's law gives 2. Some 1,000 domains leave a scatter of about 3%.
    assert!(
        (size_after(100) / size_after(25) - 2.0).abs() < 0.25,
        "{sizes:?}"
    );
}

#[test]
fn what_is_wanted_changes_no_average() {
    let job = job_at(2.5, run_options(1, 2, 2000));
    let bare = run_wanting(&job, &plain("8"), Wants::default());
    assert!(bare.states.is_none() && bare.state_hash.is_none() && bare.part.is_none());

    let mut wants = Wants::WHOLE_REPORT;
    wants.trace = true;
    wants.correlations = true;
    wants.domains = true;
    let full = run_wanting(&job, &plain("8"), wants);
    assert_eq!(full.observables, bare.observables);
    assert_eq!(full.states.as_ref().unwrap().shape(), [2, 8, 8]);

    let document = serde_json::to_value(&full).unwrap();
    let read_back: Report = serde_json::from_value(document.clone()).unwrap();
    assert_eq!(serde_json::to_value(&read_back).unwrap(), document);
    assert_eq!(read_back.to_string(), full.to_string());
}
