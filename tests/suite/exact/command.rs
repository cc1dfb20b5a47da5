//! `heatbath exact` as a process, and the report that it prints.

use super::models::ring;
use crate::games::examples::{DILEMMA, TWO_PAIRS};
use crate::support::*;
use heatbath::exact::{Job, Subject};
use heatbath::{Context, Job as _};

fn folder_with_subjects() -> Folder {
    let folder = Folder::new();
    folder.write(
        "ring.coo",
        include_str!("../../../examples/models/ring.coo"),
    );
    folder.write("cut.txt", "3 2\n1 2 1\n2 3 1\n");
    folder.write("chain.txt", "0.9 0.1\n0.3 0.7\n");
    folder.write("chain.npy", npy_matrix());
    folder.write("dilemma.nfg", DILEMMA);
    folder.write("pairs.toml", TWO_PAIRS);
    folder
}

#[test]
fn each_kind_of_file_is_recognised_and_its_settings_repeat_the_run() {
    let folder = folder_with_subjects();
    for (file, options, key) in [
        ("cut.txt", "--temperature 0.5", "log_z"),
        (
            "cut.txt",
            "--minimize --mixing --rule metropolis --lazy",
            "barrier",
        ),
        (
            "cut.txt",
            "--mixing --scan systematic --eps 0.1",
            "mixing_time",
        ),
        ("chain.txt", "--lazy", "stationary"),
        ("chain.npy", "", "stationary"),
        ("dilemma.nfg", "--c 2", "stable_profiles"),
        ("pairs.toml", "--epsilon 0.2", "classes"),
    ] {
        let first = run_json(&folder, &format!("exact {file} {options}"));
        assert!(!first[key].is_null(), "{file}: {first}");
        let mut again = command(&folder, &format!("exact {file} --json"));
        let second = json(&again.args(flags_of(&first["settings"])).output().unwrap());
        assert_eq!(timeless(&second), timeless(&first), "{file} {options}");
    }
}

#[test]
fn a_games_warning_reaches_the_json() {
    let report = run_json(&folder_with_subjects(), "exact pairs.toml");
    let warning = report["warnings"][0].as_str().unwrap();
    assert!(warning.contains("no action of {0, 1}"), "{warning}");
}

#[test]
fn ground_states_and_resistances_are_written() {
    let folder = folder_with_subjects();
    run_json(&folder, "exact cut.txt --output ground.csv");
    assert_eq!(folder.read("ground.csv"), b"1,2,3\n-1,1,-1\n1,-1,1\n");
    run_json(&folder, "exact dilemma.nfg --output graph.dot");
    let graph = String::from_utf8(folder.read("graph.dot")).unwrap();
    let stable: Vec<&str> = graph
        .lines()
        .filter(|line| line.contains("peripheries=2"))
        .collect();
    assert!(
        matches!(stable[..], [line] if line.contains("cooperate, cooperate")),
        "{graph}"
    );
}

#[test]
fn mistakes_are_named() {
    let folder = folder_with_subjects();
    folder.write("columns.csv", "0.9,0.3\n0.1,0.7\n");
    folder.write("clamps.csv", "1,1\n");
    for (arguments, cause) in [
        ("columns.csv", "transpose"),
        (
            "chain.txt --output a.csv",
            "--output: it is for a model or a game",
        ),
        ("dilemma.nfg --output a.csv", "--output must be a .dot"),
        (
            "cut.txt --clamp clamps.csv --output clamps.csv",
            "is an input",
        ),
        ("ring.coo --temperature 0", "--temperature must be above 0"),
        (
            "cut.txt --mixing --temperature 0.001",
            "--temperature must be higher",
        ),
        ("dilemma.nfg --epsilon 1e-200", "--epsilon must be greater"),
        ("dilemma.nfg --c 1", "--c must be at least"),
    ] {
        assert_refused(&folder, &format!("exact {arguments}"), cause);
    }
}

#[test]
fn options_that_would_have_no_effect_are_refused() {
    let folder = folder_with_subjects();
    folder.write("clamps.csv", "1,1\n");
    folder.write("groups.txt", "one-hot 0 1\n");
    let assert_blames = |file: &str, options: &[&str], cause: &str| {
        for option in options {
            let flag = option.split(' ').next().unwrap();
            let arguments = format!("exact {file} {option}");
            assert_refused(&folder, &arguments, &format!("{flag}{cause}"));
        }
    };
    let of_mixing = [
        "--rule metropolis",
        "--scan systematic",
        "--lazy",
        "--epsilon 0.1",
    ];
    assert_blames("ring.coo", &of_mixing, " needs --mixing");
    for file in ["ring.coo", "ring.coo --mixing", "chain.txt"] {
        assert_blames(file, &["--c 3"], ": it is for a game");
    }
    let of_models = [
        "--temperature 1",
        "--rule gibbs",
        "--scan systematic",
        "--problem 1",
        "--maximize",
        "--minimize",
        "--clamp clamps.csv",
        "--constraints groups.txt",
    ];
    assert_blames(
        "chain.txt",
        &of_models,
        ": it is for a model, and this is a chain",
    );
    assert_blames(
        "dilemma.nfg",
        &of_models,
        ": it is for a model, and this is a game",
    );
    let others = ["--mixing", "--lazy", "--as qubo", "--format coo"];
    assert_blames("dilemma.nfg", &others, ": it is for a model");
}

#[test]
fn the_summary_takes_the_callers_labels() {
    let report = Job::default()
        .run(&Subject::Model(ring(3)), &Context::new(&CPU))
        .unwrap();
    let labelled = report.labelled_summary(|index| ["ant", "bee", "cat"][index].into());
    assert!(labelled.contains("\nbee "), "{labelled}");
    assert!(report.to_string().contains("\n1 "));
}
