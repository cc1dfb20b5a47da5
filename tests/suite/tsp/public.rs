//! TSPLIB's instances against their published optima.

use crate::support::*;
use crate::tsp_search::{seeded, solve};
use heatbath::tsp::{Instance, Job};
use std::path::PathBuf;

/// Each file with its cities and optimum.
fn library() -> Vec<(PathBuf, usize, f64)> {
    let Some(folder) = public_data().map(|data| data.join("tsplib")) else {
        return Vec::new();
    };
    let entry = |row: Vec<String>| {
        (
            folder.join(&row[0]),
            row[1].parse().unwrap(),
            row[3].parse().unwrap(),
        )
    };
    csv_rows(&folder.join("optima.csv"))
        .into_iter()
        .map(entry)
        .collect()
}

#[test]
fn every_file_is_read_and_every_optimal_tour_has_its_length() {
    for (path, cities, optimum) in library() {
        let instance = Instance::read(&path, &Default::default()).unwrap();
        assert_eq!(instance.cities(), cities);
        let tour = path.with_extension("opt.tour");
        if tour.exists() {
            assert_eq!(
                solve(
                    &instance,
                    &Job {
                        evaluate: Some(tour),
                        ..seeded()
                    },
                    &CPU
                )
                .length,
                optimum,
                "{path:?}"
            );
        }
    }
}

#[test]
fn defaults_come_within_a_thousandth_of_each_optimum_and_never_below() {
    for (path, _, optimum) in library().into_iter().filter(|entry| entry.1 <= 330) {
        let length = solve(
            &Instance::read(&path, &Default::default()).unwrap(),
            &seeded(),
            &CPU,
        )
        .length;
        assert!(
            (optimum..=1.001 * optimum).contains(&length),
            "{path:?}: {length} against {optimum}"
        );
    }
}

#[test]
fn annealing_alone_comes_within_one_and_a_half_percent() {
    for (path, _, optimum) in library()
        .into_iter()
        .filter(|entry| entry.0.ends_with("pr1002.tsp"))
    {
        let instance = Instance::read(&path, &Default::default()).unwrap();
        assert!(
            solve(
                &instance,
                &Job {
                    no_merge: true,
                    ..seeded()
                },
                &CPU
            )
            .length
                <= 1.015 * optimum
        );
    }
}
