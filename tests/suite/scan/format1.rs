//! Checkpoints and parts of the first release, and what that release made of them.

use crate::support::*;
use serde_json::Value;

const FIXTURES: &str = "tests/format1/scan";
/// A checkpoint ends with an XXH3-128 of all before.
const CHECKSUM_BYTES: usize = 16;

#[track_caller]
fn assert_as_released(folder: &Folder, arguments: &str, name: &str) {
    let expected: Value = serde_json::from_slice(&folder.read("expected.json")).unwrap();
    let report = run_json(folder, arguments);
    for (key, value) in expected[name].as_object().unwrap() {
        assert_eq!(&report[key], value, "{name}: {key}");
    }
}

#[test]
fn released_checkpoints_resume() {
    assert_as_released(
        &Folder::copy_of("tests/checkpoints/1"),
        "resume scan",
        "scan",
    );
    assert_as_released(&Folder::copy_of(FIXTURES), "resume clusters", "clusters");
}

#[test]
fn a_released_checkpoint_reads_its_inputs_and_writes_its_files() {
    let folder = Folder::copy_of(FIXTURES);
    assert_as_released(&folder, "resume glass", "glass");
    assert_eq!(folder.read("glass.csv"), folder.read("expected-glass.csv"));
    assert_eq!(folder.read("glass.npy"), folder.read("expected-glass.npy"));
}

#[test]
fn a_released_checkpoint_refuses_other_bonds() {
    let folder = Folder::copy_of(FIXTURES);
    folder.write_npy("bonds.npy", &[2, 4, 4], npyz::Order::C, &[1i8; 32]);
    assert_refused(&folder, "resume glass", "an input has changed");
}

#[test]
fn released_parts_combine() {
    let folder = Folder::copy_of(FIXTURES);
    assert_as_released(&folder, "combine part-1.json part-0.json", "combined");
}

/// Overwrites the bytes after the first `key`, and makes the checksum right again.
fn damaged(checkpoint: &[u8], key: &[u8], replacement: &[u8]) -> Vec<u8> {
    let mut bytes = checkpoint[..checkpoint.len() - CHECKSUM_BYTES].to_vec();
    let key_start = bytes.windows(key.len()).position(|window| window == key);
    let start = key_start.unwrap() + key.len();
    bytes[start..start + replacement.len()].copy_from_slice(replacement);
    let checksum = xxhash_rust::xxh3::xxh3_128(&bytes);
    bytes.extend(checksum.to_le_bytes());
    bytes
}

#[test]
fn a_checkpoint_at_odds_with_itself_is_refused() {
    let folder = Folder::copy_of("tests/checkpoints/1");
    let original = folder.read("scan");
    // In CBOR, 0x80 is an empty list, and 0x1a, 0xf9 and 0xfb start a u32, an f16 and an f64.
    let damages: [(&[u8], &[u8]); 6] = [
        (b"tracks", &[0x80]),
        (b"allowance\xfb", &[0; 8]),
        (b"dsize", &[1]),
        (b"ltemperatures\x81\xf9", &[0xc1]),
        (b"goal\x1a", &[0x7f]),
        (b"burn_in\x1a", &[0x7f]),
    ];
    for (key, replacement) in damages {
        folder.write("damaged", damaged(&original, key, replacement));
        assert_refused(&folder, "resume damaged", "damaged");
    }
}
