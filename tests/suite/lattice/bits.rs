//! Whole jobs give the same results, wherever and however they run.

use super::models::*;
use crate::support::*;
use heatbath::gpu::GpuOptions;
use heatbath::{Context, Control, Error, Job as _, Ladder, Stop};

const SIZE: &str = "520x130";

#[test]
fn whole_jobs_agree_at_any_batch_size() {
    let model = plain(SIZE);
    let mut job = job_at(3.0, run_options(SEED, 3, 500));
    job.measure_every = Some(3);
    let expected = run(&job, &model);
    assert!(expected.observables.energy.error.is_some());

    let mut engines = cpu_engines();
    engines.push(("GPU".into(), GPU.clone()));
    engines.push(("GPU in batches".into(), gpu(GpuOptions::default(), Some(7))));
    for (name, engine) in engines {
        let report = run_on(&engine, &job, &model);
        assert_eq!(timeless(&report), timeless(&expected), "{name}");
    }
}

#[test]
fn tempered_jobs_agree_on_both_backends() {
    for bonds in ["pm", "gaussian"] {
        let model = glass("4x4", bonds);
        let mut job = job_at(0.4, run_options(1, 16, 100));
        job.ladder = Ladder::above(vec![0.5, 0.7, 1.0, 1.4, 2.0]);
        let on_gpu = run_on(&GPU, &job, &model);
        assert_eq!(timeless(&on_gpu), timeless(&run(&job, &model)), "{bonds}");
    }
}

#[test]
fn a_target_stops_every_backend_at_the_same_sweep() {
    let model = plain(SIZE);
    let mut job = job_along("linear:from=4,to=1", run_options(1, 1, 1000));
    job.target = Some(-1.0);
    let report = run(&job, &model);
    assert_eq!(report.stop, Stop::Target);
    assert!(report.sweeps_done < 1000 && report.lowest.energy <= -1.0);
    assert_eq!(timeless(&run_on(&GPU, &job, &model)), timeless(&report));
}

#[test]
fn a_lost_device_is_an_error() {
    let engine = gpu(GpuOptions::default(), Some(5));
    let saboteur = engine.clone();
    let control = Control::new().on_progress(move |_| saboteur.destroy_device());
    let context = Context::with_control(&engine, control);
    for _ in 0..2 {
        let outcome = job_at(3.0, run_options(1, 1, 100)).run(&plain(SIZE), &context);
        assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
    }
}
