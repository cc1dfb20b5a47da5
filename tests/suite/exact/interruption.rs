//! Every stage shows its progress, and stops when it is interrupted.

use super::models::*;
use crate::games::examples::random_game;
use crate::support::*;
use heatbath::exact::{Job, Report, Subject};
use heatbath::{Context, Control, EngineOptions, Error, Job as _, Progress, Result};
use std::sync::{Arc, Mutex};

/// A job's outcome, with all the progress that it reported.
struct Watched {
    outcome: Result<Report>,
    reports: Vec<Progress>,
}

/// Runs a job on one thread, and interrupts it when it reports the phase `fatal`.
fn watch(job: &Job, subject: &Subject, fatal: Option<&'static str>) -> Watched {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let control = Control::new();
    let interrupter = control.clone();
    let record = reports.clone();
    let control = control.on_progress(move |progress| {
        record.lock().unwrap().push(progress);
        if fatal == Some(progress.phase) {
            interrupter.interrupt();
        }
    });
    let mut options = EngineOptions::default();
    options.threads = Some(1);
    let outcome = job.run(subject, &Context::with_control(&cpu(options), control));
    let reports = reports.lock().unwrap().clone();
    Watched { outcome, reports }
}

/// Asserts that a job goes through these phases, and that in each it takes no step after an interruption.
#[track_caller]
fn assert_stops_in_each(phases: &[&'static str], job: &Job, subject: &Subject) {
    let whole = watch(job, subject, None);
    whole.outcome.unwrap();
    let mut shown: Vec<&str> = whole.reports.iter().map(|report| report.phase).collect();
    shown.dedup();
    assert_eq!(shown, phases);
    assert!(
        whole
            .reports
            .iter()
            .all(|report| (0.0..=1.0).contains(&report.fraction))
    );

    for &phase in phases {
        let watched = watch(job, subject, Some(phase));
        assert!(
            matches!(watched.outcome, Err(Error::Interrupted)),
            "{phase}"
        );
        let first_report = watched
            .reports
            .iter()
            .position(|report| report.phase == phase);
        assert_eq!(first_report, Some(watched.reports.len() - 1), "{phase}");
    }
}

#[test]
fn a_model_stops_in_every_stage() {
    let mut job = Job::default();
    job.mixing = true;
    let phases = [
        "evaluating",
        "balancing",
        "gaps",
        "cutting",
        "powers",
        "bisecting",
        "evaluating",
        "flooding",
        "evaluating",
        "enumerating",
        "evaluating",
    ];
    assert_stops_in_each(&phases, &job, &Subject::Model(ring(4)));
}

#[test]
fn a_chain_stops_in_every_stage() {
    let chain = Subject::Chain(circular_walk(41, 0.5));
    assert_stops_in_each(
        &["balancing", "gaps", "powers", "bisecting"],
        &Job::default(),
        &chain,
    );
}

#[test]
fn a_game_stops_in_every_stage() {
    let game = Subject::Game(random_game(&[3, 3], 1));
    assert_stops_in_each(
        &["transitions", "balancing", "paths", "ranking"],
        &Job::default(),
        &game,
    );
}

#[test]
fn the_largest_model_stops_after_a_hundredth_of_its_work() {
    let watched = watch(
        &Job::default(),
        &Subject::Model(ring(30)),
        Some("enumerating"),
    );
    assert!(matches!(watched.outcome, Err(Error::Interrupted)));
    assert!(watched.reports.last().unwrap().fraction < 0.01);
}
