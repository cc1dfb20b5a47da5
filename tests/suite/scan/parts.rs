//! Scans that are split by their temperatures, and merged.

use super::{ONSAGER, ferromagnet, job, precise_job, scanned, warning_kinds};
use crate::support::*;
use heatbath::files::merge_documents;
use heatbath::lattice::scan::{Job, Report};
use heatbath::lattice::{Model, Values};
use heatbath::{Job as _, Split, WarningKind};
use serde_json::{Value, json};

fn short_job(temperatures: &[f64]) -> Job {
    let mut job = job(&["4", "8"], temperatures);
    job.run.sweeps = Some(3000);
    job.refine = false;
    job
}

fn report_of(job: &Job) -> Report {
    scanned(job, &ferromagnet(job))
}

fn results(report: &Report) -> Value {
    json!(report.results)
}

#[track_caller]
fn assert_not_merged(parts: Vec<Report>, cause: &str) {
    let error = Job::merge(parts).unwrap_err();
    assert!(
        error.is_bad_input() && error.to_string().contains(cause),
        "{error}"
    );
}

#[test]
fn parts_merge_to_the_whole_scan_which_their_settings_repeat() {
    // These lie so close that a fit takes more than the nearest three.
    let temperatures = [1.9, 2.2, 2.22, 2.24, 2.26, 2.28, 2.3, 2.7];
    let mut to_precision = precise_job(&["6", "12"], &temperatures, 0.02);
    to_precision.refine = false;
    for job in [short_job(&temperatures), to_precision] {
        let merged = run_in_parts(&job, &ferromagnet(&job), 3);
        assert_eq!(results(&merged), results(&report_of(&job)));
        assert_eq!(results(&merged), results(&report_of(&merged.settings)));
        assert_eq!(merged.warnings, []);
        // The drift of such small sizes is bounded by about 5%.
        assert_agrees(
            merged.critical_temperature.unwrap(),
            ONSAGER,
            0.1 * ONSAGER,
            "Tc",
        );
        assert!(merged.to_string().starts_with("3 parts of scan"));
    }
}

#[test]
fn warnings_are_those_of_the_whole_also_from_json() {
    let cold = report_of(&short_job(&[1.8, 2.0]));
    let hot = report_of(&short_job(&[2.6, 3.0]));
    let hotter = report_of(&short_job(&[3.5, 4.0]));
    assert_eq!(warning_kinds(&hot), [WarningKind::NoCrossing]);

    let crossing = merge_documents::<Job>(vec![json!(hot), json!(cold)]).unwrap();
    assert_eq!(crossing.warnings, []);
    let one_sided = merge_documents::<Job>(vec![json!(hot), json!(hotter)]).unwrap();
    assert_eq!(warning_kinds(&one_sided), [WarningKind::NoCrossing]);
}

#[test]
fn points_without_errors_are_counted_over_all_parts() {
    let mut job = job(&["16"], &[2.2, 2.25, 2.3]);
    job.run = run_options(1, 2, 10);
    let merged = run_in_parts(&job, &ferromagnet(&job), 3);
    assert_eq!(warning_kinds(&merged), [WarningKind::NotEquilibrated]);
    assert!(merged.warnings[0].text.starts_with("3 of 3 points"));
}

#[test]
fn windows_that_share_an_end_have_that_point_once() {
    let cold = report_of(&short_job(&[1.8, 2.3]));
    let hot = report_of(&short_job(&[2.3, 3.0]));
    let merged = Job::merge(vec![cold, hot]).unwrap();
    assert_eq!(merged.settings.temperatures, [1.8, 2.3, 3.0]);
    assert_eq!(merged.points.len(), 6);
    assert!(warning_kinds(&merged).contains(&WarningKind::Input));
}

#[test]
fn the_settings_of_merged_timed_parts_can_be_run() {
    let mut job = job(&["4"], &[2.0, 3.0]);
    job.run.time_limit = Some(0.1);
    let model = ferromagnet(&job);
    let mut parts = Vec::new();
    for part in job.split(&model, 2).unwrap() {
        parts.push(part.run(&model, &ticking(&CPU, 0.01)).unwrap());
    }
    let merged = Job::merge(parts).unwrap();
    assert_eq!(scanned(&merged.settings, &model).points.len(), 2);
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let cold = report_of(&short_job(&[2.0]));
    let hot = report_of(&short_job(&[3.0]));
    assert_not_merged(vec![cold.clone(), hot.clone(), cold.clone()], "same scan");

    let mut longer = short_job(&[3.0]);
    longer.run.sweeps = Some(3001);
    assert_not_merged(vec![cold.clone(), report_of(&longer)], "`sweeps`");

    let mut rougher = short_job(&[3.0]);
    rougher.precision = Some(0.5);
    assert_not_merged(vec![cold.clone(), report_of(&rougher)], "`precision`");

    let mut emptied = hot;
    emptied.points.clear();
    assert_not_merged(vec![cold, emptied], "damaged");
}

#[test]
fn parts_with_other_arrays_of_one_size_are_refused() {
    let part = |temperature: f64, bond: f64| {
        let mut job = job(&["4"], &[temperature]);
        job.run.sweeps = Some(100);
        let mut model = Model::new(job.sizes[0]);
        model.disorder.bonds = Values::given(vec![4, 4], vec![bond; 16]).ok();
        scanned(&job, &model)
    };
    let alike = vec![json!(part(2.0, 1.0)), json!(part(3.0, 1.0))];
    assert_eq!(merge_documents::<Job>(alike).unwrap().points.len(), 2);
    assert_not_merged(vec![part(2.0, 1.0), part(3.0, 0.5)], "different inputs");
}

#[test]
fn a_data_set_is_not_split() {
    let mut job = job(&["4"], &[2.0, 3.0]);
    job.samples = Some(5);
    assert!(job.split(&ferromagnet(&job), 2).unwrap_err().is_bad_input());
}
