//! Data sets, in memory and in files.

use super::{ferromagnet, job, precise_job, scanned, warning_kinds};
use crate::support::*;
use heatbath::lattice::scan::{Event, Job};
use heatbath::{Context, Control, Error, Job as _, Observer, Stop, Wants, WarningKind};
use std::io::Read;

fn read_npy<T: npyz::Deserialize>(file: impl Read) -> Vec<T> {
    npyz::NpyFile::new(file).unwrap().into_vec().unwrap()
}

fn mean(numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = numbers.len() as f64;
    numbers.sum::<f64>() / count
}

/// The covariance of numbers that lie `lag` apart, going round at the end.
fn autocovariance(numbers: &[f64], lag: usize) -> f64 {
    let centre = mean(numbers.iter().copied());
    let deviation = |index: usize| numbers[index % numbers.len()] - centre;
    mean((0..numbers.len()).map(|index| deviation(index) * deviation(index + lag)))
}

fn magnetization(spins: &[i8]) -> f64 {
    mean(spins.iter().map(|&spin| f64::from(spin)))
}

/// The job that [`SMALL_SCAN`] stands for.
fn small_job() -> Job {
    let mut job = job(&["6x4"], &[2.0, 3.0]);
    job.run = run_options(1, 4, 300);
    job.samples = Some(7);
    job
}

const SMALL_SCAN: &str =
    "scan --sizes 6x4 --temperatures 2,3 --seed 1 --chains 4 --sweeps 300 --samples 7";

#[test]
fn a_data_set_has_independent_configurations_of_both_signs() {
    const SAMPLES: usize = 4000;
    const SITES: usize = 16 * 16;
    let mut job = precise_job(&["16"], &[1.5, 2.27], 0.02);
    job.samples = Some(SAMPLES as u64);
    let report = scanned(&job, &ferromagnet(&job));
    let states = report.states.as_ref().unwrap();
    assert_eq!(states.shape(), [2 * SAMPLES, 16, 16]);
    let labels = [[1.5; SAMPLES], [2.27; SAMPLES]].concat();
    assert_eq!(report.state_temperatures, Some(labels));

    let limit = SIGMAS / (SAMPLES as f64).sqrt();
    for (point, spins) in report
        .points
        .iter()
        .zip(states.values().chunks(SAMPLES * SITES))
    {
        let orders: Vec<f64> = spins.chunks(SITES).map(magnetization).collect();
        assert!(mean(orders.iter().map(|order| order.signum())).abs() < limit);

        let magnitudes: Vec<f64> = orders.iter().map(|order| order.abs()).collect();
        let variance = autocovariance(&magnitudes, 0);
        let expected = point.observables.abs_magnetization;
        let tolerance = limit * variance.sqrt() + SIGMAS * expected.error.unwrap();
        assert!((mean(magnitudes.iter().copied()) - expected.mean).abs() < tolerance);

        // A chain's next configuration comes after one of every other chain.
        let correlation = autocovariance(&magnitudes, point.chains as usize) / variance;
        assert!(correlation.abs() < limit);
    }
}

#[test]
fn both_kinds_of_file_hold_what_memory_does() {
    let job = small_job();
    let report = scanned(&job, &ferromagnet(&job));
    let spins = report.states.as_ref().unwrap().values();
    let labels = report.state_temperatures.as_deref().unwrap();
    let folder = Folder::new();

    run_json(&folder, &format!("{SMALL_SCAN} --dataset a.npy"));
    assert_eq!(read_npy::<i8>(&*folder.read("a.npy")), spins);
    assert_eq!(read_npy::<f64>(&*folder.read("a-temperatures.npy")), labels);

    run_json(&folder, &format!("{SMALL_SCAN} --dataset a.npz"));
    let file = std::fs::File::open(folder.path("a.npz")).unwrap();
    let mut archive = zip::ZipArchive::new(file).unwrap();
    assert_eq!(
        read_npy::<i8>(archive.by_name("configurations.npy").unwrap()),
        spins
    );
    assert_eq!(
        read_npy::<f64>(archive.by_name("temperatures.npy").unwrap()),
        labels
    );
}

/// Counts the rows that it is shown, and wants none kept.
#[derive(Default)]
struct RowCounter {
    rows: usize,
    has_ended: bool,
}

impl Observer<Job> for RowCounter {
    fn wants(&self) -> Wants {
        Wants::default()
    }

    fn next_look(&self, done: u64) -> Option<u64> {
        Some(done + 1)
    }

    fn observe(&mut self, event: Event) -> heatbath::Result<()> {
        match event {
            Event::Row(_) => self.rows += 1,
            Event::End => self.has_ended = true,
            _ => {}
        }
        Ok(())
    }
}

#[test]
fn a_streamed_data_set_is_not_kept() {
    let job = small_job();
    let mut counter = RowCounter::default();
    let report = job.run_observed(&ferromagnet(&job), &Context::new(&CPU), &mut counter);
    assert!(report.unwrap().states.is_none());
    assert_eq!(counter.rows, 2 * 7 * 4);
    assert!(counter.has_ended);
}

#[test]
fn an_interrupted_drawing_gives_the_points_and_no_data_set() {
    let control = Control::new();
    let control = control.clone().on_progress(move |progress| {
        if progress.phase == "drawing" {
            control.interrupt();
        }
    });
    let job = small_job();
    let context = Context::with_control(&CPU, control);
    let report = job.run(&ferromagnet(&job), &context).unwrap();
    assert_eq!(report.stop, Stop::Interrupted);
    assert_eq!(report.points.len(), 2);
    assert!(report.states.is_none());
    assert!(warning_kinds(&report).contains(&WarningKind::Incomplete));
}

#[test]
fn a_data_set_beyond_memory_is_refused() {
    let mut job = job(&["1024"], &[2.0]);
    job.samples = Some(1 << 32);
    let outcome = job.run(&ferromagnet(&job), &Context::new(&CPU));
    assert!(matches!(outcome, Err(Error::Memory(_))));
}

#[test]
fn samples_with_nowhere_to_go_are_warned_of() {
    let report = run_json(&Folder::new(), SMALL_SCAN);
    assert!(report["warnings"].to_string().contains("give --dataset"));
}
