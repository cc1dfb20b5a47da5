//! `heatbath lattice --ground-state`, and its checkpoints of format 1.

use crate::support::*;
use serde_json::Value;

const FIXTURES: &str = "tests/format1/ground";
const SEARCH: &str = "lattice --size 12 --bonds gaussian --disorder-samples 3 --ground-state";

#[test]
fn settings_given_back_as_flags_repeat_the_search() {
    let folder = Folder::copy_of(FIXTURES);
    for options in [
        "--sweeps 20 --rule metropolis --start random --first-chain 4",
        "--time-limit 0.1",
        "--time-limit 0.1 --schedule file:cooling.csv",
    ] {
        let first = run_json(&folder, &format!("{SEARCH} {options}"));
        assert_eq!(first["settings"]["ground_state"], true);
        let mut again = command(&folder, "lattice --json");
        again.args(flags_of(&first["settings"]));
        let again = json(&again.output().unwrap());
        assert_eq!(repeatable(&again), repeatable(&first), "{options}");
    }
}

#[test]
fn files_of_a_history_are_refused_before_any_is_written() {
    let folder = Folder::new();
    let arguments = format!("{SEARCH} --output states.npy --trace trace.csv");
    assert_refused(&folder, &arguments, "--trace and --ground-state");
    assert!(folder.names().is_empty());
}

#[test]
fn searches_are_not_combined() {
    let folder = Folder::copy_of(FIXTURES);
    let search = run_json(&folder, &format!("{SEARCH} --sweeps 10"));
    folder.write("new.json", search.to_string());
    for part in ["new.json", "whole.json"] {
        let cause = "ground states cannot be combined";
        assert_refused(&folder, &format!("combine {part}"), cause);
    }
}

#[test]
fn a_checkpoint_of_format_1_resumes_with_its_states() {
    let folder = Folder::copy_of(FIXTURES);
    let resumed = run_json(&folder, "resume saved");
    let whole: Value = serde_json::from_slice(&folder.read("whole.json")).unwrap();
    assert_eq!(resumed["ground_energies"], whole["ground_energies"]);
    for (name, value) in whole["settings"].as_object().unwrap() {
        // That release reported a rule that its search did not use.
        if name != "rule" {
            assert_eq!(&resumed["settings"][name], value, "{name}");
        }
    }
    assert_eq!(folder.read("spins.npy"), folder.read("whole-spins.npy"));
}

#[test]
fn options_that_would_have_no_effect_are_refused() {
    let folder = Folder::new();
    for option in [
        "--start up",
        "--start spins.npy",
        "--rule cluster",
        "--chains 4",
        "--first-chain 3",
        "--replicas 3",
        "--replicas 4 --disorder-samples 2",
        "--temperature critical",
        "--field-scale 2",
    ] {
        let flag = option.split(' ').next().unwrap();
        let arguments = format!("lattice --size 4 --bonds pm --ground-state {option}");
        assert_refused(&folder, &arguments, &format!("{flag} and --ground-state"));
    }
    let arguments = "lattice --size 4 --ground-state --disorder-seed 1";
    assert_refused(&folder, arguments, "--disorder-seed and --ground-state");
}

#[test]
fn the_rule_in_settings_of_format_1_gets_a_warning() {
    let report = run_json(
        &Folder::new(),
        &format!("{SEARCH} --sweeps 10 --rule gibbs"),
    );
    assert!(report["warnings"].to_string().contains("leave out --rule"));
    assert_eq!(report["settings"]["rule"], "metropolis");
}

#[test]
fn a_checkpoint_of_format_1_resumes_with_options_that_had_no_effect() {
    let folder = Folder::copy_of(FIXTURES);
    let resumed = run_json(&folder, "resume unused-options");
    let search = "lattice --size 6 --bonds gaussian --disorder-samples 3 --ground-state";
    let plain = run_json(&folder, &format!("{search} --sweeps 50 --seed 1"));
    assert_eq!(resumed["ground_energies"], plain["ground_energies"]);
}
