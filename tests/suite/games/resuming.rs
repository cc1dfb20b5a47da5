//! Runs that are interrupted and go on from their checkpoints.

use super::examples::*;
use crate::support::*;
use heatbath::files::game::Source;
use heatbath::files::{Changes, Request};
use heatbath::game::learn::Job;
use heatbath::{Checkpoint, Context, Control, Stop};

#[test]
fn learning_resumes_within_a_list_of_epsilons() {
    let folder = Folder::new();
    let job = job(&[0.3, 0.1], 9.0, run_options(1, 20, 2000));
    let mut request = Request::new(Source::Text(WIFI.into()), job);
    let output = folder.path("profiles.csv");
    let trace = folder.path("trace.csv");
    request.outputs.output = Some(output.clone());
    request.outputs.trace = Some(trace.clone());
    assert_resumes(request, &[&output, &trace], &GPU);
}

#[test]
fn learning_resumes_along_a_schedule_from_a_file() {
    let folder = Folder::new();
    let epsilons = folder.write("epsilons.csv", "0.4\n0.2\n0.1\n");
    let mut job = job(&[], 2.0, run_options(1, 20, 2000));
    job.schedule = format!("file:{}", epsilons.display()).parse().ok();
    let mut request = Request::new(Source::File(folder.write("a.nfg", DILEMMA)), job);
    let plot = folder.path("welfare.svg");
    request.outputs.plot = Some(plot.clone());
    assert_resumes(request, &[&plot], &GPU);
}

#[test]
fn a_run_that_is_interrupted_between_two_epsilons_goes_on_with_the_second() {
    let folder = Folder::new();
    let saved = folder.path("saved");
    let job = job(&[0.3, 0.1], 2.0, run_options(1, 20, 500));
    let unbroken = learn(&job, &dilemma());
    let mut request = Request::new(Source::File(folder.write("a.nfg", DILEMMA)), job);
    request.saving.checkpoint = Some(saved.clone());

    let control = Control::new();
    let interrupter = control.clone();
    let control = control.on_progress(move |progress| {
        if progress.fraction == 1.0 {
            interrupter.interrupt();
        }
    });
    let first = request.run(&Context::with_control(&CPU, control)).unwrap();
    assert_eq!(first.report.stop, Stop::Interrupted);
    assert_eq!(first.report.settings.epsilon, Some(vec![0.3]));

    let resume = || {
        let checkpoint = Checkpoint::read(&saved).unwrap();
        let rest = Request::<Job>::resume(&saved, checkpoint, Changes::default()).unwrap();
        rest.run(&Context::new(&CPU))
    };
    assert_eq!(timeless(&resume().unwrap().report), timeless(&unbroken));

    folder.write("a.nfg", DILEMMA.replace("1/3 1/3", "1/3 1/4"));
    let error = resume().err().unwrap().to_string();
    assert!(error.contains("an input has changed"), "{error}");
}
