//! Interrupted runs go on as if they had never stopped.

use super::*;
use heatbath::density::{Column, Data};
use heatbath::files::Request;
use heatbath::files::density::{DataSource, ModelSource, Source};
use heatbath::{Ladder, Schedule};
use serde_json::json;

fn from_text(text: &str) -> Source {
    Source::new(ModelSource::Text(text.into()), None)
}

#[test]
fn a_tempered_density_resumes_with_its_files() {
    let folder = Folder::new();
    let draws = folder.path("draws.csv");
    let trace = folder.path("trace.csv");
    let mut job = sampling();
    job.ladder = Ladder::Always;
    job.samples = Some(100);
    let mut request = Request::new(from_text(DOUBLE_WELL), job);
    request.outputs.output = Some(draws.clone());
    request.outputs.trace = Some(trace.clone());
    assert_resumes(request, &[&draws, &trace], &CPU);
}

#[test]
fn a_model_and_data_in_memory_resume_from_the_checkpoint_alone() {
    let keys = json!({
        "log_likelihood": "-(y - w @ x)^2",
        "log_density": "-sum(x^2)",
        "variables": { "x": { "size": 2, "min": [-9, -8], "max": 9 } },
        "define": { "w": [1, "1/2"] },
    });
    let data = Data::from_iter([("y", Column::Numbers(vec![1.0, 2.0]))]);
    let source = Source::new(
        ModelSource::Description(serde_json::from_value(keys).unwrap()),
        Some(DataSource::Columns(data)),
    );
    let mut job = sampling();
    // More draws are made than are kept, so the kept ones are halved on the way.
    job.run = run_options(1, 3, 1500);
    job.burn_in = Some(200);
    job.thin = Some(1);
    job.samples = Some(100);
    assert_resumes(Request::new(source, job), &[], &CPU);
}

#[test]
fn rounds_resume_with_their_trace_and_plot() {
    let folder = Folder::new();
    let trace = folder.path("trace.csv");
    let plot = folder.path("plot.svg");
    let source = from_text("cost = 'abs(x - 1)'\nvariables.x = {}");
    let mut request = Request::new(source, minimizing());
    request.outputs.trace = Some(trace.clone());
    request.outputs.plot = Some(plot.clone());
    assert_resumes(request, &[&trace, &plot], &CPU);
}

#[test]
fn a_schedule_and_the_polish_after_it_resume() {
    let mut job = minimizing();
    job.schedule = Some(Schedule::geometric(3.0, 0.1).unwrap());
    // The polish is longer than this, so the later interruptions fall within it.
    job.run = run_options(1, 128, 60);
    assert_resumes(Request::new(from_text(RIPPLED_COST), job), &[], &CPU);
}
