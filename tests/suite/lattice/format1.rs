//! Checkpoints and parts of format 1. The expected results are those of the release that wrote them.

use crate::support::*;
use serde_json::Value;

const FIXTURES: &str = "tests/format1/lattice";
const CHECKSUM_BYTES: usize = 16;

#[track_caller]
fn assert_expected(report: &Value, folder: &Folder, name: &str) {
    let expected: Value = serde_json::from_slice(&folder.read("expected.json")).unwrap();
    assert_includes(report, &expected[name], name);
}

/// Asserts that `found` has every key of `expected` with the same value. It may have more.
#[track_caller]
fn assert_includes(found: &Value, expected: &Value, path: &str) {
    let Some(fields) = expected.as_object() else {
        assert_eq!(found, expected, "{path}");
        return;
    };
    for (key, value) in fields {
        let path = format!("{path}.{key}");
        assert_includes(found.get(key).expect(&path), value, &path);
    }
}

#[test]
fn the_first_fixtures_resume() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    for name in ["lattice", "glass"] {
        let report = run_json(&folder, &format!("resume {name} --checkpoint-every 99"));
        assert_expected(&report, &folder, name);
    }
}

#[test]
fn runs_resume_with_their_inputs_traces_and_movies() {
    let folder = Folder::copy_of(FIXTURES);
    for name in ["cooling", "tempered", "correlated"] {
        let report = run_json(&folder, &format!("resume {name} --checkpoint-every 99"));
        assert_expected(&report, &folder, name);
    }
    for name in [
        "cooling.csv",
        "cooling.gif",
        "domains.csv",
        "tempered.csv",
        "correlation.csv",
    ] {
        assert!(
            folder.read(name) == folder.read(&format!("expected-{name}")),
            "{name}"
        );
    }
}

#[test]
fn a_resumed_run_saves_a_checkpoint_that_resumes_too() {
    let folder = Folder::copy_of(FIXTURES);
    run_json(
        &folder,
        "resume tempered --checkpoint later --checkpoint-every 0 --batch-sweeps 4000",
    );
    let report = run_json(&folder, "resume later");
    assert_expected(&report, &folder, "tempered");
    assert!(folder.read("tempered.csv") == folder.read("expected-tempered.csv"));
}

#[test]
fn a_changed_input_is_refused() {
    let folder = Folder::copy_of(FIXTURES);
    folder.write_npy("bonds.npy", &[2, 6, 10], npyz::Order::C, &[0.5; 120]);
    assert_refused(&folder, "resume tempered", "an input has changed");
}

#[test]
fn parts_combine() {
    let folder = Folder::copy_of(FIXTURES);
    let report = run_json(&folder, "combine part-0.json part-1.json");
    assert_expected(&report, &folder, "parts");
}

/// Changes the byte at `offset` after the first `key`, and makes the checksum right again.
fn damaged(original: &[u8], key: &[u8], offset: usize) -> Vec<u8> {
    let mut bytes = original[..original.len() - CHECKSUM_BYTES].to_vec();
    let start = bytes
        .windows(key.len())
        .position(|window| window == key)
        .unwrap();
    bytes[start + key.len() + offset] ^= 1;
    bytes.extend(xxhash_rust::xxh3::xxh3_128(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_state_at_odds_with_itself_is_refused() {
    let folder = Folder::copy_of(FIXTURES);
    let original = folder.read("tempered");
    // In CBOR a number below 24 is one byte, and a larger one follows a byte that gives its length.
    for (key, offset) in [(&b"pooled"[..], 0), (b"sites", 1), (b"done", 1)] {
        folder.write("damaged", damaged(&original, key, offset));
        assert_refused(&folder, "resume damaged", "does not fit this job");
    }
}
