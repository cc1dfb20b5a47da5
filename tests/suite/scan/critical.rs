//! Critical temperatures against exact ones.

use super::{ONSAGER, ferromagnet, job, precise_job, scanned, warning_kinds};
use crate::support::*;
use heatbath::lattice::Geometry;
use heatbath::{Ladder, Rule, WarningKind};

#[track_caller]
fn assert_finds(geometry: Geometry, sizes: &[&str], coupling: f64, exact: f64) {
    let job = precise_job(sizes, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 0.15);
    let mut model = ferromagnet(&job);
    model.geometry = geometry;
    model.coupling = coupling;
    let critical = scanned(&job, &model).critical_temperature.unwrap();
    // The noise is to be 0.15%, and the drift of such small sizes adds a few times that.
    let what = format!("{geometry:?}, {sizes:?}");
    assert_agrees(critical, exact, 0.01 * exact, &what);
}

#[test]
fn a_wide_window_gives_each_lattice_its_critical_temperature() {
    let flat = ["8", "12", "20"];
    assert_finds(Geometry::Square, &flat, 1.0, ONSAGER);
    assert_finds(Geometry::Square, &flat, -2.0, 2.0 * ONSAGER);
    assert_finds(Geometry::Triangular, &flat, 1.0, 4.0 / 3f64.ln());
    let honeycomb = 2.0 / (2.0 + 3f64.sqrt()).ln();
    assert_finds(Geometry::Honeycomb, &flat, 1.0, honeycomb);
    let cubes = ["4x4x4", "6x6x6", "10x10x10"];
    assert_finds(Geometry::Square, &cubes, 1.0, 1.0 / 0.221_654_626);
}

#[test]
fn a_window_on_one_side_gives_no_critical_temperature() {
    for temperatures in [[1.6, 1.8, 2.0], [2.6, 3.0, 5.0]] {
        let job = precise_job(&["8", "16"], &temperatures, 0.05);
        let report = scanned(&job, &ferromagnet(&job));
        assert!(report.critical_temperature.is_none());
        assert!(warning_kinds(&report).contains(&WarningKind::NoCrossing));
    }
}

#[test]
fn a_coarse_grid_widens_the_error_of_the_critical_temperature() {
    for temperatures in [&[1.5, 2.0, 2.5, 3.0][..], &[2.1, 2.4]] {
        let mut job = job(&["8", "16"], temperatures);
        job.refine = false;
        job.run = run_options(1, 64, 2000);
        let critical = scanned(&job, &ferromagnet(&job)).critical_temperature;
        // The crossing is known to a quarter of the span of the data, which is about two steps.
        let step = temperatures[1] - temperatures[0];
        assert_agrees(critical.unwrap(), ONSAGER, step, "Tc");
    }
}

#[test]
fn random_fields_in_a_plane_give_crossings_and_no_critical_temperature() {
    let mut job = job(&["4", "8"], &[1.6, 1.8, 2.0, 2.2, 2.4, 2.6, 2.8, 3.0]);
    job.run = run_options(1, 64, 3000);
    job.rule = Some(Rule::Cluster);
    job.ladder = Ladder::None;
    let mut model = ferromagnet(&job);
    model.disorder.fields = Some("gaussian:sd=0.1".parse().unwrap());
    for report in [scanned(&job, &model), run_in_parts(&job, &model, 2)] {
        assert!(report.critical_temperature.is_none());
        assert_eq!(report.crossings.len(), 1, "{report}");
        assert!(report.to_string().contains("Sizes 4 and 8 cross at"));
        let kinds = warning_kinds(&report);
        assert_eq!(kinds.last(), Some(&WarningKind::NoTransition));
        assert!(!kinds.contains(&WarningKind::NoCrossing));
    }

    model.disorder.field_scale = 0.0;
    let critical = scanned(&job, &model).critical_temperature.unwrap();
    assert_agrees(critical, ONSAGER, 1.0, "with fields of no strength");
}
