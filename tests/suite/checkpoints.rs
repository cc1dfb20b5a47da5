//! Checkpoints as files: killed runs, earlier formats, and damage. Each family tests that its own runs resume.

use crate::support::*;
use heatbath::Checkpoint;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::Value;
use std::process::{Child, Output, Stdio};
use std::time::{Duration, Instant};

/// Each folder has runs that were saved midway in one format, and `expected.json` has what they end with.
const FIXTURES: [&str; 2] = ["tests/checkpoints/1", "tests/checkpoints/2"];
const CHECKSUM_BYTES: usize = 16;
const RING: &str = "3 3\n1 2 1\n2 3 1\n3 1 1\n";

#[test]
fn a_killed_command_resumes_to_the_same_end() {
    let folder = Folder::new();
    let arguments =
        "lattice --size 128 --schedule linear:from=3,to=2 --sweeps 300000 --backend cpu --json";
    let mut child = command(
        &folder,
        &format!("{arguments} --checkpoint saved --checkpoint-every 0"),
    )
    .spawn()
    .unwrap();
    // A checkpoint that holds the spins is at least as large as they are.
    let spin_bytes = 128 * 128 / 8;
    while folder.path("saved").metadata().map_or(0, |file| file.len()) < spin_bytes {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let resumed = json(
        &command(&folder, "resume saved --threads 1 --checkpoint-every 9")
            .output()
            .unwrap(),
    );
    let whole = command(&folder, &format!("{arguments} --seed {}", resumed["seed"]))
        .output()
        .unwrap();
    assert_eq!(timeless(&resumed), timeless(&json(&whole)));
}

#[test]
fn a_run_resumes_from_another_folder_and_writes_its_files_in_its_own() {
    let own = Folder::new();
    own.write("ring", RING);
    let first = run_json(&own, "solve ring --output best.csv --checkpoint saved");
    std::fs::remove_file(own.path("best.csv")).unwrap();

    let elsewhere = Folder::new();
    let resumed = run_json(
        &elsewhere,
        &format!("resume {} --trace trace.csv", own.path("saved").display()),
    );
    assert_eq!(resumed["assignment"], first["assignment"]);
    assert_eq!(own.names(), ["best.csv", "ring", "saved"]);
    assert_eq!(elsewhere.names(), ["trace.csv"]);
    assert_refused(&own, "resume saved --snapshot a.png", "--snapshot");
    assert_refused(
        &own,
        "resume saved --checkpoint other.csv --output other.csv",
        "two outputs",
    );
}

#[test]
fn a_fresh_run_sets_a_checkpoint_aside_and_a_refused_run_touches_nothing() {
    let folder = Folder::new();
    folder.write("ring", RING);
    run_json(&folder, "lattice --size 4 --sweeps 9 --checkpoint saved");
    let of_lattice = folder.read("saved");
    for _ in 0..2 {
        assert_refused(
            &folder,
            "lattice --size 4 --start absent.npy --checkpoint saved",
            "absent.npy",
        );
        assert_refused(
            &folder,
            "lattice --size 10000000 --checkpoint saved",
            "not enough memory",
        );
    }
    assert_eq!(folder.names(), ["ring", "saved"]);

    run_json(&folder, "solve ring --checkpoint saved");
    assert_eq!(folder.read("saved.old"), of_lattice);
    assert_eq!(
        Checkpoint::read(&folder.path("saved")).unwrap().job(),
        "solve"
    );
}

#[test]
fn a_changed_input_is_refused_in_every_format() {
    let folder = Folder::new();
    folder.write("ring", RING);
    run_json(&folder, "solve ring --checkpoint saved");
    folder.write("ring", "3 3\n1 2 1\n2 3 1\n3 1 2\n");
    assert_refused(&folder, "resume saved", "an input has changed");

    for fixtures in FIXTURES {
        let folder = Folder::copy_of(fixtures);
        for (input, added, checkpoint) in [
            ("cities.txt", "5 5\n", "tsp"),
            ("glass.coo", "0 1 0.5\n", "solve"),
        ] {
            folder.write(input, [folder.read(input), added.into()].concat());
            assert_refused(
                &folder,
                &format!("resume {checkpoint}"),
                "an input has changed",
            );
        }
    }
}

#[test]
fn checkpoints_of_every_format_still_resume() {
    for fixtures in FIXTURES {
        let folder = Folder::copy_of(fixtures);
        let expected: Value = serde_json::from_slice(&folder.read("expected.json")).unwrap();
        let runs = expected.as_object().unwrap();
        assert_eq!(runs.len(), checkpoint_names(&folder).len());
        for (name, results) in runs {
            let report = run_json(&folder, &format!("resume {name} --checkpoint-every 99"));
            for (key, value) in results.as_object().unwrap() {
                assert_eq!(&report[key], value, "{fixtures}/{name}: {key}");
            }
        }
    }
}

#[test]
fn a_file_that_fails_its_checksum_or_has_a_later_format_is_refused() {
    let folder = Folder::copy_of(FIXTURES[1]);
    let saved = folder.read("lattice");
    for at in [3, 22, saved.len() / 2, saved.len() - 1] {
        let mut flipped = saved.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &saved[..at]] {
            folder.write("damaged", damaged);
            assert_refused(&folder, "resume damaged", "is damaged");
        }
    }
    let format_at = "heatbath checkpoint\n".len();
    write_damaged(&folder, &saved, format_at, 99);
    assert_refused(&folder, "resume damaged", "needs a later heatbath");
}

/// The fixtures that are checkpoints, whose names have no extension.
fn checkpoint_names(folder: &Folder) -> Vec<String> {
    folder
        .names()
        .into_iter()
        .filter(|name| !name.contains('.'))
        .collect()
}

/// Changes one byte and makes the checksum right again, so that the damage reaches each family's own checks.
fn write_damaged(folder: &Folder, original: &[u8], at: usize, byte: u8) {
    let mut bytes = original[..original.len() - CHECKSUM_BYTES].to_vec();
    bytes[at] = byte;
    bytes.extend(xxhash_rust::xxh3::xxh3_128(&bytes).to_le_bytes());
    folder.write("damaged", &bytes);
}

/// The place just after the first occurrence of a key.
fn end_of(key: &[u8], bytes: &[u8]) -> usize {
    bytes
        .windows(key.len())
        .position(|window| window == key)
        .unwrap()
        + key.len()
}

#[test]
fn a_checkpoint_at_odds_with_itself_is_refused() {
    let folder = Folder::copy_of(FIXTURES[0]);
    // In CBOR, 0x80 is an empty list and 0x19 starts a number of two bytes.
    for (name, key, byte) in [
        ("glass", &b"pooled"[..], 0),
        ("scan", b"tracks", 0x80),
        ("mcmc", b"thin\x19", 0),
    ] {
        let original = folder.read(name);
        write_damaged(&folder, &original, end_of(key, &original), byte);
        assert_refused(&folder, "resume damaged", "damaged");
    }
}

/// The places in a checkpoint's state where a value begins. Keys are text, and the byte after one heads its value.
fn value_heads(bytes: &[u8]) -> Vec<usize> {
    // In CBOR, 0x65 starts a text of five bytes. The head of the state's own bytes takes up to five more.
    let state = end_of(b"\x65state", bytes) + 5;
    let follows_key = |&at: &usize| {
        bytes[at - 3..at].iter().all(u8::is_ascii_lowercase) && !bytes[at].is_ascii_lowercase()
    };
    (state..bytes.len() - CHECKSUM_BYTES - 8)
        .filter(follows_key)
        .collect()
}

fn ends_within(child: &mut Child, patience: Duration) -> bool {
    let started = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if started.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

/// Resumes the damaged file, and interrupts it if it is still running after `patience`. Damage can make a run as long
/// as it likes, but a run that does not answer the interruption hangs, and is killed.
#[cfg(unix)]
fn resume_damaged(folder: &Folder, patience: Duration) -> Output {
    /// This is no measure of speed: only a hang outlasts it.
    const HANG: Duration = Duration::from_secs(30);
    let mut resume = command(folder, "resume damaged --checkpoint-every 99 --threads 1");
    let mut child = resume.stdout(Stdio::null()).spawn().unwrap();
    if !ends_within(&mut child, patience) {
        send_signal(&child, "TERM");
        if !ends_within(&mut child, HANG) {
            child.kill().unwrap();
        }
    }
    child.wait_with_output().unwrap()
}

#[cfg(unix)]
#[test]
fn a_damaged_state_is_refused_or_run_and_neither_panics_nor_hangs() {
    use std::os::unix::process::ExitStatusExt;
    const SIGTERM: i32 = 15;
    for fixtures in FIXTURES {
        let folder = Folder::copy_of(fixtures);
        for name in checkpoint_names(&folder) {
            let original = folder.read(&name);
            let heads = value_heads(&original);
            let new_byte = prop_oneof![0..3u8, Just(23), any::<u8>()];
            check_property(
                4,
                (any::<Index>(), 0..3usize, new_byte),
                |(head, offset, byte)| {
                    let at = head.get(&heads) + offset;
                    write_damaged(&folder, &original, at, byte);
                    let mut output = resume_damaged(&folder, Duration::from_millis(100));
                    // On a busy machine the signal can come before its handler is in place.
                    if output.status.signal() == Some(SIGTERM) {
                        output = resume_damaged(&folder, Duration::from_secs(5));
                    }
                    let around = original[at - 12..at + 3].escape_ascii();
                    let has_answered = matches!(output.status.code(), Some(0 | 2 | 130));
                    prop_assert!(
                        has_answered,
                        "{fixtures}/{name}, {byte} at {at} in {around}: {output:?}"
                    );
                    Ok(())
                },
            );
        }
    }
}
