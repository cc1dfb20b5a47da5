//! Searches that are interrupted and resumed, and saved searches that are at odds with their job.

use super::models::{glass, grouped, seeded_job};
use crate::support::{CPU, Folder, GPU, assert_resumes, cpu_in_batches, run_options};
use ciborium::Value;
use heatbath::files::quadratic::{Constraints, Source};
use heatbath::files::{Changes, Request};
use heatbath::quadratic::Model;
use heatbath::quadratic::solve::{Job, Report};
use heatbath::{Checkpoint, Context, Control, Error, Result};
use std::sync::atomic::{AtomicUsize, Ordering};

#[test]
fn a_search_of_growing_rounds_resumes() {
    let folder = Folder::new();
    let output = folder.path("best.csv");
    let mut request = Request::new(glass(30, 1).into(), seeded_job());
    request.outputs.output = Some(output.clone());
    assert_resumes(request, &[&output], &GPU);
}

#[test]
fn a_search_of_files_with_groups_resumes() {
    let folder = Folder::copy_of("tests/format1/quadratic");
    let mut source = Source::file(folder.path("glass.coo"));
    source.constraints = Some(Constraints::File(folder.path("groups.txt")));
    let mut job = Job::default();
    job.run = run_options(1, 40, 300);
    let schedule = format!("file:{}", folder.path("cooling.txt").display());
    job.schedule = Some(schedule.parse().unwrap());
    assert_resumes(Request::new(source, job), &[], &GPU);
}

#[test]
fn a_model_in_memory_keeps_its_description() {
    let sides = (0..40).flat_map(|i| [1, 2, 5].map(|step| (i, (i + step) % 40, 1.0)));
    let model = Model::max_cut((0..40).collect(), sides).unwrap();
    let mut job = Job::default();
    job.run = run_options(1, 8, 200);
    assert_resumes(Request::new(model.into(), job), &[], &CPU);
}

/// The value under these keys of maps, or places of arrays.
fn find<'a>(mut value: &'a mut Value, path: &str) -> &'a mut Value {
    for key in path.split('.') {
        value = match value {
            Value::Array(items) => &mut items[key.parse::<usize>().unwrap()],
            Value::Map(entries) => entries
                .iter_mut()
                .find_map(|(name, entry)| (name.as_text() == Some(key)).then_some(entry))
                .unwrap(),
            other => panic!("{other:?} has no {key}"),
        };
    }
    value
}

fn cbor(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).unwrap();
    bytes
}

/// Resumes a checkpoint after replacing one value of its search.
fn resume_changed(folder: &Folder, path: &str, replacement: Value) -> Result<Report> {
    let file = folder.path("saved");
    let mut checkpoint = Value::serialized(&Checkpoint::read(&file)?).unwrap();
    let state = find(&mut checkpoint, "state");
    let mut search: Value = ciborium::from_reader(state.as_bytes().unwrap().as_slice()).unwrap();
    *find(&mut search, path) = replacement;
    *state = Value::Bytes(cbor(&search));

    let checkpoint = ciborium::from_reader(cbor(&checkpoint).as_slice()).unwrap();
    let mut changes = Changes::default();
    changes.checkpoint = Some(folder.path("later"));
    let request = Request::<Job>::resume(&file, checkpoint, changes)?;
    Ok(request.run(&Context::new(&CPU))?.report)
}

#[test]
fn a_saved_search_that_does_not_fit_is_refused() {
    let folder = Folder::new();
    let mut request = Request::new(grouped(glass(30, 1)).into(), seeded_job());
    request.saving.checkpoint = Some(folder.path("saved"));
    // The first round has 40 batches, so this stops within the second.
    let batches = AtomicUsize::new(0);
    let control = Control::new();
    let control = control.clone().on_progress(move |_| {
        if batches.fetch_add(1, Ordering::Relaxed) == 50 {
            control.interrupt();
        }
    });
    let context = Context::with_control(&cpu_in_batches(1), control);
    request.run(&context).unwrap();
    resume_changed(&folder, "incumbent.hits", u64::MAX.into()).unwrap();

    let free_variables = 29;
    for (path, replacement) in [
        ("incumbent.energy", i64::MIN.into()),
        ("incumbent.energy", i64::MAX.into()),
        ("incumbent.state", Value::Array(Vec::new())),
        ("finished.0.round.chains", u32::MAX.into()),
        ("finished.0.round.annealing.sweeps", (1u64 << 50).into()),
        ("underway.round.chains", 0.into()),
        ("underway.round.annealing.sweeps", (1u64 << 50).into()),
        ("underway.fills", true.into()),
        ("underway.replicas.sweeps", u64::MAX.into()),
        ("underway.replicas.words", Value::Bytes(vec![0; 8])),
        (
            "underway.replicas.words",
            Value::Bytes(vec![0; 4 * free_variables]),
        ),
    ] {
        let outcome = resume_changed(&folder, path, replacement);
        let is_refused =
            matches!(&outcome, Err(Error::File { cause, .. }) if cause.contains("does not fit"));
        assert!(is_refused, "{path}: {outcome:?}");
    }
}
