//! Checkpoints and parts that the first release wrote.

use crate::support::*;
use serde_json::Value;

const FIXTURES: &str = "tests/format1/tsp";

fn expected(folder: &Folder, name: &str) -> Value {
    let all: Value = serde_json::from_slice(&folder.read("expected.json")).unwrap();
    all[name].clone()
}

/// Asserts that a document has all that the release's had. It may have more.
#[track_caller]
fn assert_has(document: &Value, expected: &Value) {
    for (key, value) in expected.as_object().unwrap() {
        if value.is_object() {
            assert_has(&document[key], value);
        } else {
            assert_eq!(&document[key], value, "{key}");
        }
    }
}

/// The lines of a trace without their first column, which is the seconds.
fn without_seconds(trace: &[u8]) -> String {
    let mut rest = String::new();
    for line in str::from_utf8(trace).unwrap().split_inclusive('\n') {
        let (_seconds, others) = line.split_once(',').unwrap();
        rest.push_str(others);
    }
    rest
}

#[test]
fn checkpoints_in_every_stage_end_as_they_did_with_their_traces() {
    for name in ["annealing", "merging", "pieces", "windows"] {
        let folder = Folder::copy_of(FIXTURES);
        // The first resumption leaves a checkpoint of the present format.
        for _ in 0..2 {
            let report = run_json(&folder, &format!("resume {name} --checkpoint-every 0"));
            assert_has(&report, &expected(&folder, name));
            let trace = without_seconds(&folder.read(&format!("{name}.csv")));
            assert_eq!(
                trace.as_bytes(),
                folder.read(&format!("{name}.trace")),
                "{name}"
            );
        }
    }
}

#[test]
fn the_common_fixture_ends_as_it_did() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    assert_has(&run_json(&folder, "resume tsp"), &expected(&folder, "tsp"));
}

#[test]
fn a_timed_checkpoint_fills_its_time_and_can_be_repeated() {
    let folder = Folder::copy_of(FIXTURES);
    let resumed = run_json(&folder, "resume timed --checkpoint-every 99");
    assert!(resumed["seconds"].as_f64().unwrap() > 0.5);
    let mut again = command(&folder, "tsp stops.csv --json");
    let repeated = json(&again.args(flags_of(&resumed["settings"])).output().unwrap());
    assert_eq!(repeated["tour"], resumed["tour"]);
}

#[test]
fn a_checkpoint_is_refused_once_its_input_has_changed() {
    let folder = Folder::copy_of(FIXTURES);
    folder.write("cooling.txt", "40\n2\n");
    assert_refused(&folder, "resume annealing", "an input has changed");
    folder.write("times.txt", format!("{}\n", "1 ".repeat(24)).repeat(24));
    assert_refused(&folder, "resume merging", "an input has changed");
}

#[test]
fn parts_combine_to_one_run_of_all_their_chains() {
    let folder = Folder::copy_of(FIXTURES);
    let combined = run_json(&folder, "combine part-3.json part-0.json");
    let whole = run_json(
        &folder,
        "tsp stops.csv --no-merge --chains 6 --sweeps 50 --seed 1",
    );
    for key in ["length", "tour", "settings", "name", "input"] {
        assert_eq!(combined[key], whole[key], "{key}");
    }
    assert_refused(&folder, "combine part-0.json part-0.json", "same chains");
}
