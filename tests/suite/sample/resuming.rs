//! Interrupted jobs go on from their checkpoints.

use super::models::*;
use crate::support::*;
use heatbath::files::Request;
use heatbath::files::quadratic::Source;
use heatbath::quadratic::sample::Job;
use heatbath::{Checkpoint, Context, Control, Job as _, Ladder, Stop};

fn request(job: Job) -> Request<Job> {
    let model = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/format1/sample/wells.coo"
    );
    Request::new(Source::file(model), job)
}

#[test]
fn tempered_sampling_resumes_with_its_files() {
    let folder = Folder::new();
    let files = ["draws.npy", "trace.csv", "marginals.svg"].map(|name| folder.path(name));
    let [output, trace, plot] = &files;
    let mut job = job(2.0, 3000);
    job.run.chains = Some(16);
    job.ladder = Ladder::Given(vec![3.0]);
    job.no_log_z = true;

    let mut request = request(job);
    request.outputs.output = Some(output.clone());
    request.outputs.trace = Some(trace.clone());
    request.outputs.plot = Some(plot.clone());
    assert_resumes(request, &[output, trace, plot], &GPU);
}

#[test]
fn a_job_that_is_interrupted_in_log_z_keeps_its_samples() {
    let folder = Folder::new();
    let path = folder.path("saved");
    let model = small_glass();
    let job = job(2.5, 1000);

    let control = Control::new();
    let interrupter = control.clone();
    let control = control.on_progress(move |progress| {
        if progress.phase == "estimating log Z" {
            interrupter.interrupt();
        }
    });
    let control = control.saving(&path, 1e9, String::new()).unwrap();
    let first = job.run(&model, &Context::with_control(&CPU, control));
    assert_eq!(first.unwrap().stop, Stop::Interrupted);

    let control = Control::new()
        .resuming(Checkpoint::read(&path).unwrap())
        .on_progress(|progress| assert_ne!(progress.phase, "sampling"));
    let resumed = job
        .run(&model, &Context::with_control(&CPU, control))
        .unwrap();
    let whole = sample(&model, &job, &CPU);
    assert_eq!(timeless(&resumed), timeless(&whole));
    assert_eq!(states(&resumed), states(&whole));
}

#[test]
fn a_job_that_had_time_for_few_chains_resumes_with_those() {
    let folder = Folder::new();
    let path = folder.path("saved");
    let model = small_glass();
    let engine = cpu_in_batches(1);
    let mut job = job(2.5, 100);
    job.ladder = Ladder::Given((3..34).map(f64::from).collect());
    job.run.time_limit = Some(1e-9);
    job.no_log_z = true;

    // The run goes on to its first sweep, and is saved there.
    let control = Control::new();
    control.interrupt();
    let control = control.saving(&path, 1e9, String::new()).unwrap();
    let first = job.run(&model, &Context::with_control(&engine, control));
    assert_eq!(first.unwrap().settings.run.chains, Some(8));

    let control = Control::new().resuming(Checkpoint::read(&path).unwrap());
    let resumed = job.run(&model, &Context::with_control(&engine, control));
    assert_eq!(resumed.unwrap().settings.run.chains, Some(8));
}
