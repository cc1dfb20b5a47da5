//! TSPLIB's instances against their published optima.

use super::common::*;
use crate::support::*;
use heatbath::files::Request;
use heatbath::files::tsp::ReadOptions;
use heatbath::tsp::Instance;
use heatbath::{Context, Input};
use std::path::PathBuf;

struct Entry {
    path: PathBuf,
    cities: usize,
    optimum: f64,
}

impl Entry {
    fn instance(&self) -> Instance {
        Instance::read(&self.path, &ReadOptions::default()).unwrap()
    }
}

fn library() -> Vec<Entry> {
    let Some(data) = public_data() else {
        return Vec::new();
    };
    let folder = data.join("tsplib");
    let entry = |row: &Vec<String>| Entry {
        path: folder.join(&row[0]),
        cities: row[1].parse().unwrap(),
        optimum: row[3].parse().unwrap(),
    };
    csv_rows(&folder.join("optima.csv"))
        .iter()
        .map(entry)
        .collect()
}

#[test]
fn every_file_is_read_and_every_optimal_tour_has_its_length() {
    for entry in library() {
        assert_eq!(entry.instance().cities(), entry.cities);
        let tour = entry.path.with_extension("opt.tour");
        if tour.exists() {
            let mut job = search();
            job.evaluate = Some(Input::named(tour.to_str().unwrap()));
            let request = Request::new(file_source(entry.path), job);
            let report = request.run(&Context::new(&CPU)).unwrap().report;
            assert_eq!(report.length, entry.optimum, "{tour:?}");
        }
    }
}

#[test]
fn defaults_come_within_a_thousandth_of_each_optimum_and_never_below() {
    for entry in library().iter().filter(|entry| entry.cities <= 330) {
        let Entry { path, optimum, .. } = entry;
        let length = solve(&entry.instance(), &search(), &CPU).length;
        let is_close = (*optimum..=1.001 * optimum).contains(&length);
        assert!(is_close, "{path:?}: {length} against {optimum}");
    }
}

#[test]
fn annealing_alone_comes_within_one_and_a_half_percent() {
    let is_wanted = |entry: &Entry| entry.path.ends_with("pr1002.tsp");
    let Some(entry) = library().into_iter().find(is_wanted) else {
        return;
    };
    let mut job = search();
    job.no_merge = true;
    assert!(solve(&entry.instance(), &job, &CPU).length <= 1.015 * entry.optimum);
}
