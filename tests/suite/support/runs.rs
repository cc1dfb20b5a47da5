//! What must hold for every job: its settings repeat it, it resumes, and its parts merge.

use super::engines::{CPU, cpu_in_batches};
use super::files::Folder;
use heatbath::files::{Changes, ReadPart, Request, WithFiles, merge_documents};
use heatbath::{Checkpoint, Context, Control, Engine, Job, Report, Stop, Trace, Wants};
use serde_json::Value;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A report's JSON without what the clock or the device sets.
pub fn timeless(report: &impl serde::Serialize) -> Value {
    let is_timed = |key: &str| {
        ["second", "_per_ns", "device", "backend"]
            .iter()
            .any(|part| key.contains(part))
    };
    let mut document = serde_json::to_value(report).unwrap();
    document
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !is_timed(key));
    document
}

/// The same without the warnings, which may tell of the time limit that a repeated run does not have.
pub fn repeatable(report: &impl serde::Serialize) -> Value {
    let mut document = timeless(report);
    document.as_object_mut().unwrap().remove("warnings");
    document
}

/// Runs a job, and asserts that its reported settings, after a trip through JSON, give the same report.
#[track_caller]
pub fn assert_repeats<J: Job>(job: &J, model: &J::Model, context: &Context) -> Report<J> {
    let report = job.run(model, context).unwrap();
    let settings: J =
        serde_json::from_value(serde_json::to_value(&report.settings).unwrap()).unwrap();
    let repeated = settings.run(model, &Context::new(&context.engine)).unwrap();
    assert_eq!(repeatable(&repeated), repeatable(&report), "{job:?}");
    report
}

/// Splits a job, runs the parts, and merges them. It asserts that their JSON merges to the same report.
#[track_caller]
pub fn run_in_parts<J: ReadPart>(job: &J, model: &J::Model, parts: usize) -> Report<J> {
    let jobs = job.split(model, parts).unwrap();
    assert_eq!(jobs.len(), parts);
    let reports: Vec<Report<J>> = jobs
        .iter()
        .map(|job| job.run(model, &Context::new(&CPU)).unwrap())
        .collect();
    let documents = reports
        .iter()
        .rev()
        .map(|report| serde_json::to_value(report).unwrap())
        .collect();
    let whole = J::merge(reports).unwrap();
    assert_eq!(
        repeatable(&merge_documents::<J>(documents).unwrap()),
        repeatable(&whole)
    );
    whole
}

/// A control that counts progress reports, and interrupts the job at one of them.
fn interrupting_at(report: usize, reports: Arc<AtomicUsize>) -> Control {
    let control = Control::new();
    control.clone().on_progress(move |_| {
        if reports.fetch_add(1, Ordering::Relaxed) == report {
            control.interrupt();
        }
    })
}

/// All that a request gave.
#[derive(PartialEq)]
struct Outcome {
    report: Value,
    /// The bits of the trace's numbers, among which NaN equals itself.
    trace: Vec<u64>,
    files: Vec<Vec<u8>>,
}

/// A trace's numbers as bits, without the columns that the clock sets.
fn timeless_trace(trace: &Trace) -> Vec<u64> {
    let columns = trace
        .columns()
        .iter()
        .filter(|column| !column.contains("second"));
    columns
        .flat_map(|column| trace.column(column).unwrap())
        .map(f64::to_bits)
        .collect()
}

/// Runs a request to its end, and returns the number of its progress reports too.
fn finish<J: WithFiles>(request: Request<J>, files: &[&Path], engine: &Engine) -> (Outcome, usize) {
    let reports = Arc::new(AtomicUsize::new(0));
    let context = Context::with_control(engine, interrupting_at(usize::MAX, reports.clone()));
    let delivery = request.run(&context).unwrap();
    let outcome = Outcome {
        report: timeless(&delivery.report),
        trace: timeless_trace(&delivery.trace.unwrap()),
        files: files
            .iter()
            .map(|file| std::fs::read(file).unwrap())
            .collect(),
    };
    (outcome, reports.load(Ordering::Relaxed))
}

/// Interrupts a request at several moments and resumes it, the last time on `other`. The report, the trace and
/// `files` must come out as those of an unbroken run.
pub fn assert_resumes<J: WithFiles>(mut request: Request<J>, files: &[&Path], other: &Engine) {
    let folder = Folder::new();
    let path = folder.path("saved");
    let engine = cpu_in_batches(7);
    request.keep = Wants::WHOLE_REPORT;
    request.keep.trace = true;
    let (expected, all_reports) = finish(request.clone(), files, &engine);

    request.saving.checkpoint = Some(path.clone());
    request.saving.checkpoint_every = Some(1e9);
    request.note = "a note".into();
    for (share, resumer) in [
        (0.0, &engine),
        (0.3, &engine),
        (0.6, &engine),
        (0.8, &engine),
        (0.9, other),
    ] {
        let control = interrupting_at((share * all_reports as f64) as usize, Arc::default());
        let first = request
            .clone()
            .run(&Context::with_control(&engine, control))
            .unwrap();
        assert_eq!(first.report.stop, Stop::Interrupted, "after {share}");

        let checkpoint = Checkpoint::read(&path).unwrap();
        assert_eq!(checkpoint.note, "a note");
        let rest = Request::<J>::resume(&path, checkpoint, Changes::default()).unwrap();
        let (resumed, later_reports) = finish(rest, files, resumer);
        assert_eq!(resumed.report, expected.report, "after {share}");
        assert!(
            resumed == expected,
            "after {share}, the trace or a file differs"
        );
        assert!(
            share != 0.8 || later_reports < all_reports,
            "the run began again"
        );
    }
}
