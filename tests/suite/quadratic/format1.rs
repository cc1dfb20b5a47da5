//! Checkpoints and parts of heatbath 0.1.0. `expected.json` and the traces are from its unbroken runs.

use crate::support::{Folder, assert_refused, command, flags_of, json, run_json};
use serde_json::Value;

const FIXTURES: &str = "tests/format1/quadratic";

fn expected(folder: &Folder, name: &str) -> Value {
    let mut all: Value = serde_json::from_slice(&folder.read("expected.json")).unwrap();
    all[name].take()
}

/// Asserts that a document has all of `expected`. Its objects may have more keys.
#[track_caller]
fn assert_has(document: &Value, expected: &Value, name: &str) {
    let Some(fields) = expected.as_object() else {
        return assert_eq!(document, expected, "{name}");
    };
    for (key, value) in fields {
        assert_has(&document[key], value, &format!("{name}.{key}"));
    }
}

fn resume(folder: &Folder, name: &str) -> Value {
    json(&command(folder, &format!("resume {name}")).output().unwrap())
}

#[test]
fn searches_resume_with_their_traces() {
    let folder = Folder::copy_of(FIXTURES);
    let text = |name: String| String::from_utf8(folder.read(&name)).unwrap();
    for name in ["rounds", "listed", "planned"] {
        assert_has(&resume(&folder, name), &expected(&folder, name), name);
        let trace = text(format!("{name}.csv"));
        let without_seconds = trace.lines().map(|line| {
            let (_seconds, rest) = line.split_once(',').unwrap();
            rest
        });
        let is_same = without_seconds.eq(text(format!("{name}-trace.txt")).lines());
        assert!(is_same, "{name}");
    }
}

#[test]
fn the_fixture_of_all_commands_resumes() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    let expected = expected(&folder, "solve");
    assert_has(&resume(&folder, "solve"), &expected, "solve");
}

#[test]
fn a_timed_search_resumes_and_reports_all_its_rounds() {
    let folder = Folder::copy_of(FIXTURES);
    let resumed = resume(&folder, "timed");
    assert_eq!(resumed["stop"], "done");
    let flags = flags_of(&resumed["settings"]).join(" ");
    let repeated = run_json(&folder, &format!("solve glass.coo {flags}"));
    assert_eq!(repeated["assignment"], resumed["assignment"]);
    assert_eq!(repeated["hits"], resumed["hits"]);
}

#[test]
fn a_changed_input_is_noticed() {
    for (checkpoint, file, contents) in [
        ("rounds", "clamp.csv", "variable,value\n20,1\n21,1\n"),
        ("listed", "cooling.txt", "4\n3\n2.5\n2\n1\n0.25\n"),
    ] {
        let folder = Folder::copy_of(FIXTURES);
        folder.write(file, contents);
        assert_refused(&folder, &format!("resume {checkpoint}"), "has changed");
    }
}

#[test]
fn parts_combine() {
    let folder = Folder::copy_of(FIXTURES);
    let combined = run_json(&folder, "combine part-64.json part-0.json part-32.json");
    assert_has(&combined, &expected(&folder, "combined"), "combined");
    assert_eq!(combined["chains_run"], 96);
    assert_refused(&folder, "combine part-0.json part-0.json", "same chains");
}
