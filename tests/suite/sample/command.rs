//! The command: its settings as flags, and the checkpoints and parts of format 1.

use crate::support::*;
use serde_json::Value;

const FIXTURES: &str = "tests/format1/sample";
const RESULTS: [&str; 5] = ["energy", "log_z", "marginals", "tempering", "variables"];

fn read_json(folder: &Folder, name: &str) -> Value {
    serde_json::from_slice(&folder.read(name)).unwrap()
}

#[track_caller]
fn assert_same_results(found: &Value, expected: &Value) {
    for key in RESULTS {
        assert_eq!(found[key], expected[key], "{key}");
    }
}

#[test]
fn settings_given_back_as_flags_repeat_the_run() {
    let folder = Folder::copy_of(FIXTURES);
    for options in [
        "--schedule file:heat.csv --sweeps 500 --no-log-z",
        "--temperature 0.2 --maximize --ladder always",
        "--temperature 0.2 --time-limit 0.001",
        "--temperature 0.2 --ladder none --time-limit 0.1",
        "--samples 100000000 --time-limit 0.1",
    ] {
        let first = run_json(&folder, &format!("sample wells.coo {options}"));
        let mut again = command(&folder, "sample wells.coo --json");
        again.args(flags_of(&first["settings"]));
        let again = json(&again.output().unwrap());
        assert_eq!(again["settings"], first["settings"], "{options}");
        assert_same_results(&again, &first);
    }
}

#[test]
fn a_changing_temperature_is_refused() {
    let folder = Folder::copy_of(FIXTURES);
    let arguments = "sample wells.coo --schedule linear:from=2,to=1";
    assert_refused(
        &folder,
        arguments,
        "--schedule: sampling needs one temperature",
    );
}

#[test]
fn a_checkpoint_of_format_1_resumes_with_its_samples_and_trace() {
    let folder = Folder::copy_of(FIXTURES);
    let resumed = run_json(&folder, "resume saved");
    let whole = read_json(&folder, "whole.json");
    assert_same_results(&resumed, &whole);
    for (name, value) in whole["settings"].as_object().unwrap() {
        assert_eq!(&resumed["settings"][name], value, "{name}");
    }
    assert_eq!(folder.read("draws.csv"), folder.read("whole-draws.csv"));
    assert_eq!(folder.read("trace.csv"), folder.read("whole-trace.csv"));
}

#[test]
fn the_released_fixture_gives_its_expected_results() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    let resumed = run_json(&folder, "resume sample");
    let expected = read_json(&folder, "expected.json");
    for (key, value) in expected["sample"].as_object().unwrap() {
        assert_eq!(&resumed[key], value, "{key}");
    }
}

#[test]
fn parts_of_format_1_merge() {
    let folder = Folder::copy_of(FIXTURES);
    let merged = run_json(&folder, "combine part-32.json part-0.json");
    let arguments = "sample wells.coo --temperature 1.5 --chains 64 --samples 640 --seed 3";
    let whole = run_json(&folder, arguments);
    assert_eq!(merged["settings"]["samples"], 640);
    assert_eq!(merged["log_z"], whole["log_z"]);
    let energy = |report: &Value| report["energy"]["mean"].as_f64().unwrap();
    assert!((energy(&merged) - energy(&whole)).abs() < 1e-12);
}
