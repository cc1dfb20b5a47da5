//! Scans, their critical temperatures and their data sets.

use crate::support::*;
use heatbath::lattice::scan::{self, Job, Report};
use heatbath::lattice::{Geometry, Model};
use heatbath::{Control, Engine, RunOptions};

fn job(sizes: &[&str], temperatures: &[f64], precision: f64, seed: u64) -> Job {
    let (sizes, run) = (
        Vec::from_iter(sizes.iter().map(|size| size.parse().unwrap())),
        RunOptions {
            seed: Some(seed),
            ..Default::default()
        },
    );
    Job {
        temperatures: temperatures.into(),
        precision: Some(precision),
        run,
        sizes: sizes.clone(),
        ..Job::new(Model::new(sizes[0]))
    }
}

fn scanned(job: &Job, engine: &Engine) -> Report {
    scan::run(job, engine, &Control::new()).unwrap()
}

#[test]
fn a_wide_window_gives_each_lattice_its_critical_temperature() {
    let flat = ["8", "12", "20"];
    for (geometry, sizes, coupling, exact) in [
        (Geometry::Square, flat, 1.0, 2.0 / (1.0 + 2f64.sqrt()).ln()),
        (Geometry::Square, flat, -2.0, 4.0 / (1.0 + 2f64.sqrt()).ln()),
        (Geometry::Triangular, flat, 1.0, 4.0 / 3f64.ln()),
        (
            Geometry::Honeycomb,
            flat,
            1.0,
            2.0 / (2.0 + 3f64.sqrt()).ln(),
        ),
        (
            Geometry::Square,
            ["4x4x4", "6x6x6", "10x10x10"],
            1.0,
            1.0 / 0.221654626,
        ),
    ] {
        let mut job = job(&sizes, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 0.15, 1);
        (job.model.geometry, job.model.coupling) = (geometry, coupling);
        let critical = scanned(&job, &CPU).critical_temperature.unwrap();
        assert_agrees(critical, exact, &format!("{geometry:?}, {sizes:?}"));
        assert!(
            critical.error.unwrap() < 0.01 * exact,
            "{geometry:?}: {critical}"
        );
    }
}

#[test]
fn a_window_on_one_side_gives_no_critical_temperature() {
    for temperatures in [[1.6, 1.8, 2.0], [2.6, 3.0, 5.0]] {
        let report = scanned(&job(&["8", "16"], &temperatures, 0.05, 1), &CPU);
        assert!(
            report.critical_temperature.is_none()
                && report
                    .warnings
                    .iter()
                    .any(|warning| warning.contains("cross"))
        );
    }
}

#[test]
fn points_meet_their_precision_and_match_kaufman() {
    let Some(data) = public_data() else { return };
    let folder = Folder::new();
    for row in csv_rows(&data.join("ising-torus.csv"))
        .iter()
        .filter(|row| row[0].len() <= 2)
    {
        let job = job(
            &[&format!("{}x{}", row[0], row[1])],
            &[row[2].parse().unwrap()],
            0.02,
            1,
        );
        let point = &scanned(
            &Job {
                output: Some(folder.path("a.csv")),
                ..job
            },
            &CPU,
        )
        .points[0];
        assert_agrees(
            point.observables.energy,
            row[3].parse().unwrap(),
            &format!("energy of {row:?}"),
        );
        assert_agrees(
            point.observables.specific_heat,
            row[4].parse().unwrap(),
            &format!("specific heat of {row:?}"),
        );
        assert!(
            point
                .observables
                .usual()
                .iter()
                .all(|(_, x)| x.error.unwrap() <= 0.02 * x.mean.abs().max(1.0)),
            "{point:?}"
        );
        assert_eq!(
            csv_rows(&folder.path("a.csv"))[0][2],
            point.observables.energy.mean.to_string()
        );
    }
}

#[test]
fn a_glass_is_tempered_and_gets_samples_until_it_is_precise() {
    let mut job = job(
        &["4x4x4"],
        &[1.0, 1.3, 2.0 / (0.75f64 / 0.25).ln()],
        0.02,
        1,
    );
    job.model.disorder.bonds = "pm:p=0.75".parse().ok();
    let report = scanned(&job, &CPU);
    assert!(
        report.warnings.is_empty()
            && report.points[0].swap_rate.is_some()
            && report.points[0].chains > 256,
        "{report:?}"
    );
    assert_agrees(
        report.points[2].observables.energy,
        -1.5,
        "the Nishimori energy",
    );
}

#[test]
fn a_timed_scan_is_repeated_by_its_settings() {
    let mut job = job(&["8", "24"], &[2.0, 2.3, 2.6], 0.0, 1);
    job.run.time_limit = Some(0.3);
    let first = scanned(&job, &CPU);
    (job.run.time_limit, job.turns) = (None, Some(first.settings.turns));
    assert_eq!(
        format!("{:?}", scanned(&job, &cpu_engines()[1].1).points),
        format!("{:?}", first.points)
    );
}

#[test]
fn a_data_set_has_independent_configurations_of_both_signs() {
    const SAMPLES: usize = 4000;
    let folder = Folder::new();
    let job = Job {
        dataset: Some(folder.path("a.npz")),
        samples: SAMPLES as u64,
        ..job(&["16"], &[1.5, 2.27], 0.02, 1)
    };
    let report = scanned(&job, &CPU);
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(folder.path("a.npz")).unwrap()).unwrap();
    let labels: Vec<f64> = npyz::NpyFile::new(archive.by_name("temperatures.npy").unwrap())
        .unwrap()
        .into_vec()
        .unwrap();
    let spins: Vec<i8> = npyz::NpyFile::new(archive.by_name("configurations.npy").unwrap())
        .unwrap()
        .into_vec()
        .unwrap();
    assert_eq!(
        (labels, spins.len()),
        (
            [[1.5; SAMPLES], [2.27; SAMPLES]].concat(),
            2 * SAMPLES * 256
        )
    );
    for (point, spins) in report.points.iter().zip(spins.chunks(SAMPLES * 256)) {
        let orders = Vec::from_iter(
            spins
                .chunks(256)
                .map(|one| one.iter().map(|&spin| f64::from(spin) / 256.0).sum::<f64>()),
        );
        let (mean, limit) = (
            |of: &dyn Fn(usize) -> f64| (0..SAMPLES).map(of).sum::<f64>() / SAMPLES as f64,
            SIGMAS / (SAMPLES as f64).sqrt(),
        );
        let (size, expected) = (
            mean(&|at| orders[at].abs()),
            point.observables.abs_magnetization,
        );
        let covariance = |lag: usize| {
            mean(&|at| (orders[at].abs() - size) * (orders[(at + lag) % SAMPLES].abs() - size))
        };
        assert!(mean(&|at| orders[at].signum()).abs() < limit);
        assert!(
            (size - expected.mean).abs()
                < limit * covariance(0).sqrt() + SIGMAS * expected.error.unwrap()
        );
        // A chain's next configuration comes after one of every other chain.
        assert!((covariance(point.chains as usize) / covariance(0)).abs() < limit);
    }
}

#[test]
fn a_coarse_grid_widens_the_error_of_the_critical_temperature() {
    for temperatures in [vec![1.5, 2.0, 2.5, 3.0], vec![2.1, 2.4]] {
        let mut job = scan::Job {
            temperatures,
            refines: false,
            ..scan::Job::new(Model::new("8".parse().unwrap()))
        };
        (job.sizes, job.run) = (
            vec![job.model.size, "16".parse().unwrap()],
            run_options(1, 64, 2000),
        );
        assert_agrees(
            scan::run(&job, &CPU, &Control::new())
                .unwrap()
                .critical_temperature
                .unwrap(),
            2.269_185,
            "Tc",
        );
    }
}
