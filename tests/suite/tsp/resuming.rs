//! A search that is stopped at any moment goes on to the same end.

use super::common::*;
use crate::support::*;
use heatbath::files::{Changes, Request};
use heatbath::tsp::{Id, Job, Report};
use heatbath::{Checkpoint, Context, Control, Error, Input, Job as _, Result, Stop};
use proptest::prelude::*;
use proptest::sample::Index;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

const ANNEALING: &str =
    r#""annealing": {"sweeps": 60, "schedule": "geometric:from=0.02,to=0.002"}"#;

fn round() -> Job {
    planned(&format!(
        r#"[{{"round": {{"chains": 8, {ANNEALING}, "merged": 8, "generations": 99}}}}]"#
    ))
}

fn pieces_and_windows() -> Job {
    planned(&format!(
        r#"[{{"pieces": {{"cities": 64, "cut_every": 16, {ANNEALING}}}}},
            {{"windows": {{"cities": 64, "chains": 4, "count": 99}}}}]"#
    ))
}

#[test]
fn every_kind_of_step_resumes() {
    let mut from_a_start = unmerged(3, 60);
    from_a_start.start = Some(Input::new((0..300).map(Id::Number).collect()));
    let folder = Folder::new();
    let output = folder.path("best.csv");
    for job in [round(), pieces_and_windows(), from_a_start] {
        let mut request = Request::new(point_source(300), job);
        request.outputs.output = Some(output.clone());
        assert_resumes(request, &[&output], &GPU);
    }
}

#[test]
fn the_planner_goes_on_as_it_would_have() {
    assert_resumes(Request::new(point_source(60), search()), &[], &CPU);
}

/// Makes a control interrupt its job at the second report of progress in this phase.
fn interrupting_in(phase: &'static str, control: Control) -> Control {
    let reports = AtomicUsize::new(0);
    control.clone().on_progress(move |progress| {
        if progress.phase == phase && reports.fetch_add(1, Ordering::Relaxed) == 1 {
            control.interrupt();
        }
    })
}

/// Leaves at `path` the checkpoint of a job that was interrupted in this phase.
fn save_in(phase: &'static str, mut request: Request<Job>, path: &Path, mut context: Context) {
    request.saving.checkpoint = Some(path.into());
    context.control = interrupting_in(phase, context.control);
    let report = request.run(&context).unwrap().report;
    assert_eq!(report.stop, Stop::Interrupted);
}

fn resume(path: &Path, changes: Changes, context: &Context) -> Result<Report> {
    let request = Request::<Job>::resume(path, Checkpoint::read(path)?, changes)?;
    Ok(request.run(context)?.report)
}

#[test]
fn a_large_search_that_is_interrupted_in_its_setup_takes_no_step() {
    let folder = Folder::new();
    let path = folder.path("saved");
    let mut job = unmerged(1, 3);
    job.run.chains = None;
    job.from = Some(Id::Number(7));
    job.to = Some(Id::Number(11));
    let request = || Request::new(point_source(50_000), job.clone());
    let interrupted = || {
        let context = Context::new(&CPU);
        context.control.interrupt();
        context
    };
    let whole = request().run(&Context::new(&CPU)).unwrap().report;

    let mut saving = request();
    saving.saving.checkpoint = Some(path.clone());
    let rough = saving.run(&interrupted()).unwrap().report;
    assert_eq!(rough.stop, Stop::Interrupted);
    assert_is_tour(&points(50_000), &rough);
    assert_eq!([rough.order[0], rough.order[49_999]], [7, 11]);
    assert_eq!(rough.settings.plan, Some(Vec::new()));
    assert!(rough.length < 3.0 * whole.length);
    let resumed = resume(&path, Changes::default(), &Context::new(&CPU)).unwrap();
    assert!(resumed.order == whole.order);

    // A step that was under way outlives an interruption of the resumed setup.
    save_in(
        "annealing",
        request(),
        &path,
        Context::new(&cpu_in_batches(1)),
    );
    let again = resume(&path, Changes::default(), &interrupted()).unwrap();
    assert!(again.length < rough.length);
    let resumed = resume(&path, Changes::default(), &Context::new(&CPU)).unwrap();
    assert!(resumed.order == whole.order);
}

#[test]
fn a_timed_search_ends_with_its_limit_which_may_be_changed() {
    let folder = Folder::new();
    let path = folder.path("saved");
    let engine = cpu_in_batches(20);
    let mut job = search();
    job.no_merge = true;
    job.run.time_limit = Some(1.0);
    for limit in [None, Some(0.5), Some(2.0)] {
        let request = Request::new(point_source(50), job.clone());
        save_in("annealing", request, &path, ticking(&engine, 1e-3));
        let mut changes = Changes::default();
        changes.time_limit = limit;
        let report = resume(&path, changes, &ticking(&engine, 1e-3)).unwrap();
        let overrun = report.seconds - limit.unwrap_or(1.0);
        assert!(overrun.abs() < 0.04, "{limit:?}: {overrun}");
        assert_eq!(
            solve(&points(50), &report.settings, &CPU).order,
            report.order
        );
    }
}

#[test]
fn a_checkpoint_is_refused_for_any_other_matrix() {
    let folder = Folder::new();
    let path = folder.path("saved");
    let saving = Control::new().saving(&path, 0.0, String::new()).unwrap();
    let one = random_matrix(20, 1);
    search()
        .run(&one, &Context::with_control(&CPU, saving))
        .unwrap();

    let other = matrix_of(20, |from, to| {
        let detour = if [from, to] == [3, 11] { 1.0 } else { 0.0 };
        one.distance(from, to) + detour
    });
    let resuming = Control::new().resuming(Checkpoint::read(&path).unwrap());
    let outcome = search().run(&other, &Context::with_control(&CPU, resuming));
    assert!(matches!(outcome, Err(Error::Checkpoint(_))), "{outcome:?}");
}

/// A checkpoint with one byte of the search's state replaced, and a checksum that matches.
fn damaged(original: &[u8], place: Index, byte: u8) -> Vec<u8> {
    let position = |key: &[u8]| {
        original
            .windows(key.len())
            .rposition(|bytes| bytes == key)
            .unwrap()
    };
    let state = position(b"estate")..position(b"hobserver");
    let mut bytes = original[..original.len() - size_of::<u128>()].to_vec();
    bytes[state.start + place.index(state.len())] = byte;
    bytes.extend(xxhash_rust::xxh3::xxh3_128(&bytes).to_le_bytes());
    bytes
}

/// A control that fails the test if the job takes far more steps than it needs.
fn impatient() -> Control {
    let reports = AtomicUsize::new(0);
    Control::new().on_progress(move |_| {
        let count = reports.fetch_add(1, Ordering::Relaxed);
        assert!(count < 1000, "the job does not end");
    })
}

#[test]
fn a_damaged_state_gives_a_tour_or_is_refused() {
    let folder = Folder::new();
    let path = folder.path("saved");
    let engine = cpu_in_batches(20);
    let instance = points(70);
    let mut few_chains = search();
    few_chains.run.chains = Some(2);
    for (phase, job) in [
        ("annealing", few_chains.clone()),
        ("merging", few_chains),
        ("annealing", pieces_and_windows()),
        (
            "refining",
            planned(
                r#"[{"windows": {"cities": 64, "chains": 2, "count": 9}},
            {"windows": {"cities": 64, "chains": 2, "count": 9}}]"#,
            ),
        ),
    ] {
        let request = Request::new(point_source(70), job);
        save_in(phase, request, &path, Context::new(&engine));
        let original = folder.read("saved");
        check_property(300, (any::<Index>(), any::<u8>()), |(place, byte)| {
            folder.write("saved", damaged(&original, place, byte));
            let context = Context::with_control(&engine, impatient());
            match resume(&path, Changes::default(), &context) {
                Ok(report) => assert_is_tour(&instance, &report),
                Err(error) => prop_assert!(error.is_bad_input(), "{error}"),
            }
            Ok(())
        });
    }
}
