//! Properties over seeded cases, and damaged inputs. FUZZ_CASES multiplies the number of cases.

use super::files::Folder;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};
use std::path::Path;

/// Text that readers treat specially, separated by spaces.
const PIECES: &str = "0 1 -1 2 7 99999 4294967296 18446744073709551616 1e308 -1e308 1e-320 nan inf \
    - . , ; : \" ' # % = ( ) [ ] { } / \\ ^ @ \n \t \r \0 é \u{feff} EOF x sum for";
/// The most bytes that a mutation copies from elsewhere in the file.
const COPIED_BYTES: usize = 30;
const CASES_PER_SAMPLE: u32 = 300;

/// Checks a property on so many cases, which are the same on every run. A case that fails is shrunk.
#[track_caller]
pub fn check_property<S: Strategy>(
    cases: u32,
    strategy: S,
    property: impl Fn(S::Value) -> TestCaseResult,
) {
    let factor = std::env::var("FUZZ_CASES").map_or(1, |factor| factor.parse().unwrap());
    let config = Config {
        cases: cases * factor,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift));
    if let Err(failure) = runner.run(&strategy, property) {
        panic!("{failure}");
    }
}

/// Replaces some bytes of a file.
#[derive(Clone, Debug)]
struct Mutation {
    start: Index,
    removed: usize,
    inserted: Insertion,
}

#[derive(Clone, Debug)]
enum Insertion {
    Piece(&'static str),
    Byte(u8),
    /// A copy of the bytes from this place on.
    Copy(Index),
}

fn mutation() -> impl Strategy<Value = Mutation> {
    let pieces: Vec<&str> = PIECES.split(' ').chain([" ", ""]).collect();
    let insertion = prop_oneof![
        4 => select(pieces).prop_map(Insertion::Piece),
        1 => any::<u8>().prop_map(Insertion::Byte),
        1 => any::<Index>().prop_map(Insertion::Copy),
    ];
    let removed = select(vec![0, 1, 1, 3, 20, 1000]);
    (any::<Index>(), removed, insertion).prop_map(|(start, removed, inserted)| Mutation {
        start,
        removed,
        inserted,
    })
}

fn mutated(original: &[u8], mutations: &[Mutation]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for mutation in mutations {
        let start = mutation.start.index(bytes.len() + 1);
        let end = bytes.len().min(start + mutation.removed);
        let inserted = match &mutation.inserted {
            Insertion::Piece(piece) => piece.as_bytes(),
            Insertion::Byte(byte) => std::slice::from_ref(byte),
            Insertion::Copy(place) => {
                let from = place.index(original.len());
                &original[from..original.len().min(from + COPIED_BYTES)]
            }
        };
        bytes.splice(start..end, inserted.iter().copied());
    }
    bytes
}

/// Asserts that `read` takes each named sample, and that for damaged copies it gives a result or an error that
/// blames the input, and never a panic.
#[track_caller]
pub fn fuzz(samples: &[(&str, &[u8])], read: impl Fn(&Path) -> heatbath::Result<()>) {
    let folder = Folder::new();
    for (name, original) in samples {
        read(&folder.write(name, original)).unwrap();
        check_property(
            CASES_PER_SAMPLE,
            prop::collection::vec(mutation(), 1..4),
            |mutations| {
                let bytes = mutated(original, &mutations);
                if let Err(error) = read(&folder.write(name, &bytes)) {
                    prop_assert!(
                        error.is_bad_input(),
                        "{name}: {error} for {}",
                        bytes.escape_ascii()
                    );
                }
                Ok(())
            },
        );
    }
}

/// A .npy file of a 4 x 4 matrix, which serves as distances, as a transition matrix and as fields.
pub fn npy_matrix() -> Vec<u8> {
    let rows = [
        [0.0, 0.5, 0.25, 0.25],
        [0.5, 0.0, 0.25, 0.25],
        [0.25, 0.25, 0.0, 0.5],
        [0.25, 0.25, 0.5, 0.0f64],
    ];
    let folder = Folder::new();
    folder.write_npy("a.npy", &[4, 4], npyz::Order::C, rows.as_flattened());
    folder.read("a.npy")
}
