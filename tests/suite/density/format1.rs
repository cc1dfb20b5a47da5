//! Checkpoints and parts of format 1, and checkpoints at odds with themselves.
//!
//! The release made the fixtures. `NAME.ckpt` is an interrupted run, and the files `expected-NAME.*` are
//! what the same command gave unbroken.

use super::*;
use serde_json::Value;

const FIXTURES: &str = "tests/format1/density";
/// A checkpoint ends with a checksum of this many bytes.
const CHECKSUM_BYTES: usize = 16;

fn read_json(folder: &Folder, name: &str) -> Value {
    serde_json::from_slice(&folder.read(name)).unwrap()
}

/// Asserts that every key of the expected JSON has its value in the found JSON, which may have more.
#[track_caller]
fn assert_contains(found: &Value, expected: &Value) {
    match expected.as_object() {
        Some(keys) => {
            for (key, value) in keys {
                assert_contains(&found[key], value);
            }
        }
        None => assert_eq!(found, expected),
    }
}

#[test]
fn the_first_checkpoints_give_their_results() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    let expected = read_json(&folder, "expected.json");
    for name in ["mcmc", "minimize"] {
        assert_contains(
            &run_json(&folder, &format!("resume {name}")),
            &expected[name],
        );
    }
}

#[test]
fn interrupted_runs_end_with_the_releases_results_and_files() {
    let folder = Folder::copy_of(FIXTURES);
    for name in ["adapting", "tempered", "rounds", "scheduled"] {
        let found = run_json(&folder, &format!("resume {name}.ckpt"));
        assert_contains(
            &found,
            &read_json(&folder, &format!("expected-{name}.json")),
        );
        for file in [format!("{name}.csv"), format!("{name}-trace.csv")] {
            let expected = folder.read(&format!("expected-{file}"));
            assert!(folder.read(&file) == expected, "{file}");
        }
    }
}

#[test]
fn a_checkpoint_whose_data_has_changed_is_refused() {
    let folder = Folder::copy_of(FIXTURES);
    folder.write("rows.csv", "y\n1\n2\n5\n");
    assert_refused(&folder, "resume adapting.ckpt", "an input has changed");
}

#[test]
fn parts_that_agree_are_merged() {
    let folder = Folder::copy_of(FIXTURES);
    let whole = run_json(&folder, "combine fit-0.json fit-1.json");
    assert_eq!(whole["warnings"], Value::Array(Vec::new()));
    assert_eq!(whole["settings"]["chains"], 16);

    // The posterior is normal, and the parts have 20,000 draws.
    let x: mcmc::Summary = serde_json::from_value(whole["variables"]["x"].clone()).unwrap();
    let error = (DRAWS_PER_INDEPENDENT / 20_000.0).sqrt();
    assert_agrees(x.estimate(), 2.0, 2.0 * error, "the mean");
    assert!((x.r_hat - 1.0).abs() < 0.01, "{x:?}");
    // These quantiles of a normal variable have 2.7 times the error of its mean.
    assert!(
        (x.quantiles[0] - 0.040).abs() < SIGMAS * 2.7 * error,
        "{x:?}"
    );
    assert!(
        (x.quantiles[4] - 3.960).abs() < SIGMAS * 2.7 * error,
        "{x:?}"
    );
}

#[test]
fn parts_in_different_modes_give_no_estimates() {
    let folder = Folder::copy_of(FIXTURES);
    let whole = run_json(&folder, "combine mode-0.json mode-1.json");
    let x = &whole["variables"]["x"];
    assert!(x["r_hat"].as_f64().unwrap() > 1.5, "{x}");
    assert!(x["mean"].is_null() && x["quantiles"][2].is_null(), "{x}");
    assert!(
        whole["warnings"][0]
            .as_str()
            .unwrap()
            .contains("disagree about x")
    );
    assert_refused(&folder, "combine mode-0.json fit-1.json", "differ");
}

#[test]
fn parts_of_a_search_give_the_best() {
    let folder = Folder::copy_of(FIXTURES);
    let whole = run_json(&folder, "combine cost-0.json cost-1.json");
    let values =
        ["cost-0.json", "cost-1.json"].map(|name| read_json(&folder, name)["value"].as_f64());
    assert_eq!(whole["value"], values[0].unwrap().min(values[1].unwrap()));
    assert!(whole["hits"].as_u64() <= whole["rounds"].as_u64());
}

/// Changes one byte, and makes the checksum right again so that the damage reaches the job's own checks.
fn damaged(original: &[u8], place: usize, byte: u8) -> Vec<u8> {
    let mut bytes = original[..original.len() - CHECKSUM_BYTES].to_vec();
    bytes[place] = byte;
    bytes.extend(xxhash_rust::xxh3::xxh3_128(&bytes).to_le_bytes());
    bytes
}

/// The place just after the first occurrence of a key.
fn place_after(bytes: &[u8], key: &[u8]) -> Option<usize> {
    let start = bytes.windows(key.len()).position(|window| window == key)?;
    Some(start + key.len())
}

#[test]
fn a_checkpoint_whose_draws_do_not_fit_its_thinning_is_refused() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    let original = folder.read("mcmc");
    // In CBOR, 0x19 starts a number of two bytes.
    let place = place_after(&original, b"thin\x19").unwrap();
    folder.write("damaged", damaged(&original, place, 0));
    assert_refused(&folder, "resume damaged", "does not fit");
}

#[test]
fn a_count_that_would_make_a_run_endless_is_refused() {
    let folder = Folder::copy_of(FIXTURES);
    let assert_inflated_is_refused = |name: &str, key: &str| {
        let original = folder.read(name);
        let place = place_after(&original, format!("{key}\x19").as_bytes()).unwrap();
        folder.write("damaged", damaged(&original, place, 0xff));
        assert_refused(&folder, "resume damaged", "does not fit");
    };
    assert_inflated_is_refused("tempered.ckpt", "burn_in");
    assert_inflated_is_refused("rounds.ckpt", "stage_end");
}
