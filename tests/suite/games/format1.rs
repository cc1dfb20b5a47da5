//! Checkpoints and parts that heatbath 0.1.0 wrote.

use crate::support::*;
use serde_json::Value;

const FIXTURES: &str = "tests/format1/game";

fn read_json(folder: &Folder, name: &str) -> Value {
    serde_json::from_slice(&folder.read(name)).unwrap()
}

/// Asserts that a value has all that the release gave, and perhaps more keys.
#[track_caller]
fn assert_includes(found: &Value, released: &Value) {
    match released {
        Value::Object(fields) => {
            // A diagnosis of that release ends with its remedies.
            for (key, value) in fields.iter().filter(|(key, _)| *key != "doubt") {
                assert_includes(&found[key], value);
            }
        }
        Value::Array(items) => {
            assert_eq!(found.as_array().unwrap().len(), items.len());
            for (index, item) in items.iter().enumerate() {
                assert_includes(&found[index], item);
            }
        }
        _ => assert_eq!(found, released),
    }
}

#[test]
fn the_released_checkpoint_ends_as_it_did() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    let expected = read_json(&folder, "expected.json");
    assert_includes(&run_json(&folder, "resume learn"), &expected["learn"]);
}

/// `list` was interrupted in its second epsilon, and `cooling` halfway along a schedule from a file.
#[test]
fn checkpoints_bring_their_outcomes_traces_and_settings() {
    let folder = Folder::copy_of(FIXTURES);
    for name in ["list", "cooling"] {
        let mut expected = timeless(&read_json(&folder, &format!("{name}.json")));
        let fields = expected.as_object_mut().unwrap();
        fields.retain(|key, _| key != "version" && key != "input_hash");
        assert_includes(
            &run_json(&folder, &format!("resume {name}.ckpt")),
            &expected,
        );
        for ending in [".csv", "-trace.csv"] {
            let written = folder.read(&format!("{name}{ending}"));
            let released = folder.read(&format!("{name}-expected{ending}"));
            assert!(written == released, "{name}{ending}");
        }
    }

    let mut unbroken = command(&folder, "learn dilemma.nfg --plot unbroken.svg");
    let settings = flags_of(&read_json(&folder, "cooling.json")["settings"]);
    assert!(unbroken.args(settings).output().unwrap().status.success());
    assert!(folder.read("cooling.svg") == folder.read("unbroken.svg"));
}

#[test]
fn parts_merge() {
    let folder = Folder::copy_of(FIXTURES);
    let whole = run_json(&folder, "combine part-0.json part-1.json");
    assert_eq!(whole["settings"]["chains"], 32);
    assert_eq!(whole["best"]["reached_by"], 32);
    let welfare = |document: &Value| document["earlier"][0]["welfare"]["mean"].as_f64().unwrap();
    let first = welfare(&read_json(&folder, "part-0.json"));
    let second = welfare(&read_json(&folder, "part-1.json"));
    assert!((welfare(&whole) - first.midpoint(second)).abs() < 1e-12);
    assert!(whole["welfare"]["error"].is_number());

    let short = command(&folder, "combine short-0.json short-1.json")
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&short.stdout).contains("at (0, 0), by 4 runs"),
        "{short:?}"
    );
    assert!(String::from_utf8_lossy(&short.stderr).contains("no errors"));
}
