//! The command's flags: those that it refuses, and settings given back as flags.

use crate::support::*;

#[test]
fn bad_options_are_refused_by_name() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--sizes 8,8x8x8", "mixes"),
        ("--temperatures 0:2:3", "--temperatures must be above 0"),
        ("--temperatures 1:2:5000", "at most 10000 points"),
        ("--coupling 0", "give --temperatures"),
        ("--precision 0", "--precision must be above 0"),
        ("--turns 0", "--turns must be at least 1"),
        ("--burn-in 5", "--burn-in needs --sweeps"),
        ("--burn-in 5 --sweeps 5", "--burn-in must be less"),
        ("--ladder 3,4", "give --ladder always"),
        ("--ladder none --tempering true", "cannot be given together"),
        ("--sizes 8,16 --dataset a.npz", "one size"),
        ("--dataset a.npz --samples 0", "--samples must be"),
        ("--dataset a.csv", "--dataset must be a .npz or .npy file"),
        (
            "--dataset a.npy --checkpoint a-temperatures.npy",
            "two outputs",
        ),
    ] {
        assert_refused(&folder, &format!("scan {flags}"), cause);
    }
    assert!(folder.names().is_empty());
}

#[test]
fn settings_given_back_as_flags_repeat_a_scan() {
    let folder = Folder::copy_of("tests/format1/scan");
    for flags in [
        "--turns 1",
        "--sizes 8,4 --temperatures 2:2.6:3 --time-limit 0.15",
        "--geometry cubic --sizes 4 --temperatures 1,2 --bonds pm --disorder-samples 16 --sweeps 200",
        "--bonds bonds.npy --start start.npy --temperatures 2,3 --sweeps 200 --rule metropolis",
        "--sizes 4 --temperatures 2,3 --dataset a.npy --samples 3",
    ] {
        let first = run_json(&folder, &format!("scan {flags} --seed 1"));
        let mut again = command(&folder, "scan --json");
        let repeated = json(&again.args(flags_of(&first["settings"])).output().unwrap());
        assert_eq!(repeatable(&repeated), repeatable(&first), "{flags}");
    }
}
